#include "support/fields.hpp"

namespace halograph::test {
namespace {

constexpr std::array<SchurOptions, 4> four_forms{
    {{Parity::even, true}, {Parity::odd, true}, {Parity::even, false}, {Parity::odd, false}}};

reference::SchurForm form_of(const SchurOptions& options, bool dagger = false) {
  return {options.parity == Parity::even ? 0 : 1, options.symmetric, dagger};
}

Values applied(const SchurOperator& schur, bool dagger = false) {
  const auto v = random_vectors(schur.lattice(), schur.shape(), 2, a_seed);
  dagger ? schur.apply_adjoint(v[1], v[0]) : schur.apply(v[1], v[0]);
  return gathered(v[1]);
}

double schur_error(const Twins& m, const SchurOperator& schur, const reference::SchurForm& form) {
  return reference::relative_error(
      applied(schur, form.dagger),
      reference::schur(m.plain, reference::random_field(a_seed), form));
}

class Schur : public OnTarget {
protected:
  static Lattice split() {
    return {context(), {2, 2, 6, 2 * ranks()}, {.grid = Extents{2, 1, 2, ranks()}}};
  }
};

INSTANTIATE_TEST_SUITE_P(, Schur, every_target(), testing::PrintToStringParamName());

TEST_P(Schur, FourFormsAndTheirAdjointsAgreeWithTheReferenceInEveryPrecisionAndForm) {
  int i = 0;
  for (CoarseOptions options : offered_precisions(6)) {
    options.form = forms[i % 3];
    options.kappa = -0.9;
    options.twisted_mass = 0.4;
    const Lattice lattice =
        i++ % 2 == 0 ? split()
                     : Lattice(context(), {4, 2, 2, 2 * ranks()}, {.self_halo = i % 4 == 0});
    const Twins m = shifted_twins(lattice, options, 1.5);
    EXPECT_LE(application_error(m, {.dagger = i % 3 == 0}), tolerance_of(options));
    for (const SchurOptions& form : four_forms) {
      const SchurOperator schur(m.ours, form);
      for (const bool dagger : {false, true}) {
        EXPECT_LE(schur_error(m, schur, form_of(form, dagger)), tolerance_of(options))
            << "case " << i << ", symmetric " << form.symmetric << ", dagger " << dagger;
      }
    }
  }
}

TEST_P(Schur, TunedAndLargeSizesAgree) {
  for (const int n : {2, 12, 48, 128}) {
    const CoarseOptions options{.n = n, .precision = Precision::f32, .twisted_mass = -0.3};
    const Twins m = shifted_twins({context(), {2, 2, 2, ranks() == 3 ? 6 : 2}}, options, 1.5);
    for (const SchurOptions& form : {four_forms[0], four_forms[3]}) {
      EXPECT_LE(schur_error(m, SchurOperator(m.ours, form), form_of(form, n == 12)), 2e-6) << n;
    }
  }
}

TEST_P(Schur, EachAdjointAgreesWithADenseMatrix) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()}, {.grid = Extents{2, 1, 1, ranks()}});
  const Twins m = shifted_twins(lattice, {.n = 2, .twisted_mass = 0.2}, 1);
  const auto size = static_cast<std::size_t>(volume(lattice.extents()) * 2);
  for (const SchurOptions& form : four_forms) {
    const SchurOperator schur(m.ours, form);
    const Values in = gathered(random_vectors(lattice, schur.shape(), 1, a_seed)[0]);
    const Values matrix = reference::dense_matrix(
        [&](const Values& v) {
          return reference::schur(m.plain, reference::field_of(v), form_of(form));
        },
        size);
    Values expected(size);
    for (std::size_t k = 0; k < size * size; ++k) {
      expected[k % size] += std::conj(matrix[k]) * in[k / size];
    }
    EXPECT_LE(reference::relative_error(applied(schur, true), expected), 1e-14);
  }
}

TEST_P(Schur, AdjointsAreExactEvenOfCoarselyRoundedLinks) {
  const CoarseOptions options{.n = 8, .precision = Precision::f32, .links = Precision::i8};
  const Twins m = shifted_twins(split(), options, 1.5);
  for (const SchurOptions& form : four_forms) {
    const SchurOperator schur(m.ours, form);
    const auto v = random_vectors(m.ours.lattice(), schur.shape(), 4, 1);
    schur.apply(v[2], v[0]);
    schur.apply_adjoint(v[3], v[1]);
    EXPECT_LE(std::abs(dot(v[1], v[2]) - dot(v[3], v[0])), 1e-7 * norm(v[1]) * norm(v[2]));
  }
}

TEST_P(Schur, TheAdjointHoldsWhereAFaceOfLinksTakesSeveralMessages) {
  const Lattice lattice(context(), {12, 8, 2, 12},
                        {.grid = Extents{1, 1, 2, ranks() == 3 ? 3 : 1}});
  CoarseOperator m(lattice, {.n = 32, .twisted_mass = 1}); // 1152 links of 16 KiB a face
  m.set_links(Source::random(links_seed, 0.05), Source::random(clover_seed, 0.02));
  const SchurOperator schur(m);
  const auto v = random_vectors(lattice, schur.shape(), 4, 1);
  schur.apply(v[2], v[0]);
  schur.apply_adjoint(v[3], v[1]);
  EXPECT_LE(std::abs(dot(v[1], v[2]) - dot(v[3], v[0])), 1e-15 * norm(v[1]) * norm(v[2]));
}

TEST_P(Schur, CommDimDropsHopsBetweenDomains) {
  const Twins m = shifted_twins(split(), {.n = 4}, 1.5);
  const SchurOperator schur(m.ours, {.comm_dim = {true, false, false, true}});
  EXPECT_LE(schur_error(m, schur, {.walls = {1, 1, 2, 1}}), 1e-14);
}

TEST_P(Schur, PrepareAndReconstructInvertTheElimination) {
  const Twins m = shifted_twins(split(), {.n = 6, .kappa = 0.7, .twisted_mass = 0.1}, 1.5);
  const auto v = random_vectors(m.ours.lattice(), m.ours.shape(), 3, 1);
  const Vector& x = v[0];
  const Vector& b = v[1];
  m.ours.apply(b, x);
  for (const SchurOptions& form : four_forms) {
    const SchurOperator schur(m.ours, form);
    const auto half = random_vectors(x.lattice(), schur.shape(), 2, 7);
    schur.prepare(half[0], b);
    schur.apply(half[1], x.view(form.parity));
    EXPECT_LE(reference::relative_error(gathered(half[0]), gathered(half[1])), 1e-14);
    zero(v[2]);
    copy(v[2].view(form.parity), x.view(form.parity));
    schur.reconstruct(v[2], b);
    EXPECT_LE(reference::relative_error(gathered(v[2]), gathered(x)), 1e-14);
  }
}

TEST_P(Schur, TheNormalOperatorIsTheAdjointAfterTheOperator) {
  const Twins m = shifted_twins(split(), {.n = 4, .twisted_mass = 0.3}, 1.5);
  const auto v = random_vectors(m.ours.lattice(), m.ours.shape(), 2, a_seed);
  Program program(context());
  NormalOperator(m.ours).record(program, v[1], v[0]);
  program.launch();
  const auto in = reference::random_field(a_seed);
  const auto middle = reference::field_of(reference::apply(m.plain, in, in));
  EXPECT_LE(reference::relative_error(gathered(v[1]),
                                      reference::apply(m.plain, middle, middle, {.dagger = true})),
            1e-14);
}

TEST_P(Schur, AfterAHundredUpdatesItEqualsAFreshOneWithNoCaptureAndNoMoreMemory) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()});
  CoarseOptions options{.n = 4, .precision = Precision::f32, .links = Precision::i16};
  CoarseOperator m(lattice, options);
  const SchurOperator schur(m); // of links that are not set yet
  const auto update = [](CoarseOperator& target, std::uint32_t i) {
    target.set_links(Source::random(i, 0.1 * (1 + i % 5)), Source::random(i + 1000, 0.1));
  };
  m.set_twisted_mass(1);
  update(m, 0); // which ends the symmetry of zeros
  applied(schur);
  Counters first;
  for (std::uint32_t i = 1; i <= 100; ++i) {
    update(m, i);
    first = i == 1 ? context().counters() : first;
  }
  const Counters last = context().counters();
  EXPECT_EQ(last.device_bytes, first.device_bytes);
  EXPECT_EQ(last.host_bytes, first.host_bytes);
  options.twisted_mass = 1;
  std::vector<std::pair<CoarseOptions, Values>> states{{options, applied(schur)}};
  m.set_kappa(options.kappa = 0.3);
  states.emplace_back(options, applied(schur));
  m.set_twisted_mass(options.twisted_mass = -2);
  states.emplace_back(options, applied(schur));
  EXPECT_EQ(context().counters().captures, first.captures);
  for (const auto& [state, result] : states) {
    CoarseOperator fresh(lattice, state);
    update(fresh, 100);
    EXPECT_EQ(applied(SchurOperator(fresh)), result);
  }
}

TEST_P(Schur, ASingularCloverTermIsNamedOnEveryRankAndOnlyWhereItIsNeeded) {
  const Lattice lattice = split();
  const Extents site{1, 0, 5, 2 * ranks() - 1}; // odd
  const std::int64_t bad = reference::site_index(lattice.extents(), site);
  const auto noise = reference::random_field(clover_seed, 0.3);
  const std::array<reference::Field, 2> clovers{
      [=](std::int64_t i) { return i / 16 == bad ? 0 : noise(i); },
      [=](std::int64_t i) { // the last row is the sum of two others, but for rounding
        return i / 4 == 4 * bad + 3 ? noise(i - 4) + noise(i - 8) : noise(i);
      }};
  for (int i = 0; i < 4; ++i) {
    Twins m = twins_of(lattice, {.n = 4, .precision = static_cast<Precision>(i / 2)},
                       reference::random_field(links_seed), clovers[i % 2]);
    const SchurOperator schur(m.ours, {.symmetric = false});
    EXPECT_THAT(message_of<SingularClover>([&] { applied(schur); }),
                HasSubstr("x,y,z,t = 1,0,5," + std::to_string(site[3])));
    EXPECT_LE(schur_error(m, SchurOperator(m.ours, four_forms[3]), form_of(four_forms[3])), 1e-4);
    m.ours.set_twisted_mass(m.plain.twisted_mass = 2);
    EXPECT_LE(schur_error(m, schur, form_of(four_forms[2])), 1e-5);
  }
}

TEST_P(Schur, MisuseIsRefused) {
  const CoarseOperator odd(Lattice(context(), {3, 2, 2, 2 * ranks()}), {.n = 2});
  EXPECT_THAT(message_of([&] { return SchurOperator(odd); }), HasSubstr("even extents"));
  CoarseOperator m = shifted_twins(split(), {.n = 2}, 2).ours;
  EXPECT_THAT(message_of([&] { return SchurOperator(m, {Parity::both}); }), HasSubstr("parity"));
  EXPECT_THAT(message_of([&] { m.set_twisted_mass(HUGE_VAL); }), HasSubstr("not finite"));
  const SchurOperator schur(m);
  const Vector full(m.lattice(), m.shape());
  const Vector half = full.view(Parity::even);
  EXPECT_THAT(message_of([&] { schur.apply(half, half); }), HasSubstr("out shares"));
  EXPECT_THAT(message_of([&] { schur.apply(half, full.view(Parity::odd)); }),
              HasSubstr("in holds"));
  EXPECT_THAT(message_of([&] { schur.prepare(half, full); }), HasSubstr("reduced shares"));
  EXPECT_THAT(message_of([&] { schur.reconstruct(half, full); }), HasSubstr("x holds"));
}

} // namespace
} // namespace halograph::test
