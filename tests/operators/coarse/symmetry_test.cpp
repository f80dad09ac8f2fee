#include "support/systems.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

namespace halograph::test {
namespace {

class Symmetric : public SolverTest {
protected:
  static constexpr int n = 6;

  /// The entry (1, 4) of a link or clover term of the last site, which the last rank holds.
  static reference::Field nudged(const reference::Field& field, const Lattice& lattice,
                                 int matrices, int matrix, double by) {
    const std::int64_t place =
        ((volume(lattice.extents()) - 1) * matrices + matrix) * n * n + n + 4;
    return [=](std::int64_t i) { return field(i) + (i == place ? by : 0.0); };
  }

  static void set_links(Twins& m, const reference::Field& links, const reference::Field& clover) {
    m.ours.set_links(source_of(links, m.plain.lattice), source_of(clover, m.plain.lattice));
    m.plain.links = links;
    m.plain.clover = clover;
  }

  /// One where the large operators of `make` read each link once. A GPU's rule does so, and a CPU
  /// is told by its cache.
  static Context reading_once(const std::filesystem::path& cache,
                              const std::function<CoarseOperator(const Context&)>& make) {
    if (context().backend() == Backend::cuda) {
      return context_with({.tuning = {.measure = false}});
    }
    const ContextOptions options{.tuning = {.measure = true, .cache = cache}};
    std::ignore = SchurOperator(make(context_with(options))).uses_symmetry();
    for (const auto& file : std::filesystem::directory_iterator(cache)) {
      nlohmann::json entry = nlohmann::json::parse(std::ifstream(file.path()));
      entry["choice"] = "each link once";
      std::ofstream(file.path()) << entry;
    }
    return context_with(options);
  }
};

INSTANTIATE_TEST_SUITE_P(, Symmetric, every_target(), testing::PrintToStringParamName());

TEST_P(Symmetric, EveryOptionAgreesWithTheReferenceInEveryPrecisionAndForm) {
  int i = 0;
  for (CoarseOptions options : offered_precisions(n)) {
    options.form = forms[i % 3];
    options.kappa = -0.9;
    options.twisted_mass = 0.4;
    const Lattice lattice =
        i++ % 2 == 0
            ? Lattice(context(), {2, 2, 6, 2 * ranks()}, {.grid = Extents{2, 1, 2, ranks()}})
            : Lattice(context(), {4, 2, 2, 2 * ranks()}, {.self_halo = i % 4 == 0});
    const Twins m = symmetric_twins(lattice, options, 0.3);
    ASSERT_TRUE(m.ours.is_symmetric());
    for (int k = 0; k < 18; ++k) {
      const ApplyOptions how{.terms = static_cast<Terms>(k % 3),
                             .dagger = k / 3 % 2 == 1,
                             .comm_dim = {k % 4 != 0, true, k % 5 != 0, true}};
      EXPECT_LE(application_error(m, how, static_cast<Parity>(k / 6)), tolerance_of(options))
          << "case " << i << ", options " << k;
    }
  }
}

TEST_P(Symmetric, EveryKernelSizeAgreesOnOddAndThinLattices) {
  int i = 0;
  for (const int size : {2, 12, 18, 48, 56, 64, 128, 192, 254}) {
    for (const Precision links : {Precision::f64, Precision::f32, Precision::i16, Precision::i8}) {
      const Lattice lattice(context(), {size > 64 ? 1 : 3, 1, 1, 2 * ranks()},
                            {.self_halo = i % 3 == 0});
      const CoarseOptions options{
          .n = size, .precision = links == Precision::f64 ? links : Precision::f32, .links = links};
      Twins m{CoarseOperator(lattice, options),
              {lattice.extents(), size,
               reference::symmetric_links(reference::random_field(1), size),
               reference::symmetric_clover(reference::random_field(2), size)}};
      m.ours.set_links(Source::random_symmetric(1), Source::random_symmetric(2));
      EXPECT_TRUE(m.ours.is_symmetric());
      EXPECT_LE(application_error(m, {.dagger = i++ % 5 < 2}), tolerance_of(options))
          << "n " << size << ", " << to_string(links);
    }
  }
}

TEST_P(Symmetric, TakesFiveNinthsOfTheMemoryUnlessRefused) {
  const Lattice lattice(context(), {4, 4, 4, 2 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const auto bytes_with = [&](Symmetry symmetry) {
    const std::int64_t before = context().counters().device_bytes;
    const Twins m = symmetric_twins(lattice, {.n = n, .symmetry = symmetry});
    const std::int64_t held = context().counters().device_bytes - before;
    EXPECT_EQ(m.ours.is_symmetric(), symmetry != Symmetry::refuse);
    EXPECT_EQ(m.ours.link_bytes(), 128 * (m.ours.is_symmetric() ? 5 : 9) * n * n * 16);
    EXPECT_LE(application_error(m), 1e-14);
    return static_cast<double>(held);
  };
  EXPECT_NEAR(bytes_with(Symmetry::require) / bytes_with(Symmetry::refuse), 5.0 / 9, 0.01);
}

TEST_P(Symmetric, OneWrongEntryKeepsEightLinksOrIsNamed) {
  const Lattice lattice = split();
  const reference::Operator plain = symmetric_twins(lattice, {.n = n}).plain;
  const std::string site = " at the site x,y,z,t = 1,1,1," + std::to_string(2 * ranks() - 1);
  for (const auto& [links, clover, flaw] :
       {std::tuple(nudged(plain.links, lattice, 8, 2, 1e-9), plain.clover, "Y[2] is not G Y[6] G"),
        {nudged(plain.links, lattice, 8, 7, 0.5), plain.clover, "Y[3] is not G Y[7] G"},
        {plain.links, nudged(plain.clover, lattice, 1, 0, 1e-9), "X^+ is not G X G"}}) {
    const Twins general = twins_of(lattice, {.n = n}, links, clover);
    EXPECT_FALSE(general.ours.is_symmetric());
    EXPECT_LE(application_error(general, {.dagger = true}), 1e-14);

    Twins strict = symmetric_twins(lattice, {.n = n, .symmetry = Symmetry::require}, 3);
    EXPECT_THAT(message_of([&] { set_links(strict, general.plain.links, general.plain.clover); }),
                HasSubstr(flaw + site));
    EXPECT_LE(application_error(strict), 1e-14);
  }
}

TEST_P(Symmetric, TheToleranceFollowsThePrecisionOfTheLinks) {
  const Lattice lattice = whole();
  const reference::Field ones = reference::symmetric_links([](std::int64_t) { return 1; }, n);
  const reference::Field zeros = [](std::int64_t) { return 0; };
  for (const auto& [links, tolerance] : {std::pair(Precision::f64, 0x1p-46),
                                         {Precision::f32, 0x1p-20},
                                         {Precision::i16, 0x1p-15},
                                         {Precision::i8, 0x1p-7}}) {
    const CoarseOptions options{
        .n = n, .precision = links == Precision::f64 ? links : Precision::f32, .links = links};
    for (const double share : {0.9, 1.1}) {
      const Twins m =
          twins_of(lattice, options, nudged(ones, lattice, 8, 0, share * tolerance), zeros);
      EXPECT_EQ(m.ours.is_symmetric(), share < 1) << to_string(links);
      EXPECT_LE(application_error(m), tolerance_of(options));
    }
  }
}

TEST_P(Symmetric, WhatWasRecordedFollowsAChangeOfForm) {
  for (const Lattice& lattice : {whole(), split()}) {
    const reference::Operator symmetric = symmetric_twins(lattice, {.n = n}).plain;
    const reference::Operator general = shifted_twins(lattice, {.n = n}, 3).plain;
    Twins m{CoarseOperator(lattice, {.n = n}), general};
    const Solver smoother(m.ours, {.method = Method::mr, .fixed_steps = 2, .domain_local = true});
    const Solver outer(m.ours, {.preconditioner = &smoother});
    const Solver even_odd(m.ours, SchurOperator(m.ours, {.symmetric = false}));
    const Vector b = source(m.ours);
    const Vector x(lattice, b.shape());
    for (const reference::Operator* next : {&general, &symmetric, &general}) {
      set_links(m, next->links, next->clover);
      EXPECT_EQ(m.ours.is_symmetric(), next == &symmetric);
      EXPECT_LE(application_error(m), 1e-14);
      for (const Solver& solver : {outer, even_odd}) {
        EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged);
        EXPECT_LE(plain_residual(m.plain, x, b), 1.001e-10);
      }
      smoother.solve(x, b);
      const Values smoothed = gathered(x);
      Solver(m.ours, {.method = Method::mr, .fixed_steps = 2, .domain_local = true}).solve(x, b);
      EXPECT_TRUE(gathered(x) == smoothed);
    }
  }
}

TEST_P(Symmetric, NewLinksOfTheSameFormNeedNoCapture) {
  Twins m = symmetric_twins(whole(), {.n = n});
  EXPECT_LE(application_error(m), 1e-14);
  const reference::Operator other = symmetric_twins(whole(), {.n = n}, 5).plain;
  const std::int64_t captures = context().counters().captures;
  set_links(m, other.links, other.clover);
  EXPECT_LE(application_error(m), 1e-14);
  EXPECT_EQ(context().counters().captures, captures);
}

TEST_P(Symmetric, TheFourSchurFormsAgreeWithTheReference) {
  const Twins m = symmetric_twins(split(), {.n = n, .kappa = 0.7, .twisted_mass = 0.2});
  for (int i = 0; i < 8; ++i) {
    const reference::SchurForm form{i % 2, i / 2 % 2 == 0, i >= 4};
    const SchurOperator schur(m.ours, {static_cast<Parity>(form.parity), form.symmetric});
    const auto v = random_vectors(schur.lattice(), schur.shape(), 2, a_seed);
    form.dagger ? schur.apply_adjoint(v[1], v[0]) : schur.apply(v[1], v[0]);
    EXPECT_LE(reference::relative_error(
                  gathered(v[1]), reference::schur(m.plain, reference::random_field(a_seed), form)),
              1e-14)
        << i;
  }
}

TEST_P(Symmetric, ALargeSchurOperatorReadsEachLinkOnceAndIsTheSame) {
  if (ranks() > 1) {
    GTEST_SKIP() << "it does so only without halos";
  }
  const ScratchFolder folder(context());
  int i = 0;
  for (const auto& [size, links, length] :
       {std::tuple(18, Precision::f64, 22), {48, Precision::f32, 6}, {56, Precision::i16, 10}}) {
    const auto parity = static_cast<Parity>(i++ % 2);
    const CoarseOptions wanted{.n = size,
                               .precision = links == Precision::f64 ? links : Precision::f32,
                               .links = links,
                               .kappa = 0.8,
                               .twisted_mass = 1};
    const Extents extents{4, 2, 4, length};
    const auto make = [&](const Context& where, Symmetry symmetry = Symmetry::detect) {
      CoarseOptions options = wanted;
      options.symmetry = symmetry;
      CoarseOperator m({where, extents}, options);
      m.set_links(Source::random_symmetric(1, 0.05), Source::random_symmetric(2, 0.02));
      return m;
    };
    const Context once = reading_once(folder.path(), make);
    std::vector<Values> results;
    for (const Symmetry symmetry : {Symmetry::refuse, Symmetry::detect}) {
      const CoarseOperator m = make(once, symmetry);
      const SchurOperator schur(m, {.parity = parity});
      EXPECT_EQ(schur.uses_symmetry(), symmetry == Symmetry::detect);
      const auto v = random_vectors(m.lattice(), schur.shape(), 2, a_seed);
      schur.apply(v[1], v[0]);
      results.push_back(gathered(v[1]));
      const Solver solver(schur, {.method = Method::ca_gcr, .tolerance = 1e-5, .basis = 4});
      EXPECT_EQ(solver.solve(v[0], v[1]).status, SolveStatus::converged);
    }
    EXPECT_LE(reference::relative_error(results[1], results[0]), tolerance_of(wanted)) << size;
  }
}

TEST_P(Symmetric, ItsNoiseIsForLinksOnly) {
  const Vector v(whole(), {.n = n});
  EXPECT_THAT(message_of([&] { fill(v, Source::random_symmetric(1)); }), HasSubstr("no vector"));
  CoarseOperator m(whole(), {.n = n, .symmetry = Symmetry::require});
  EXPECT_THAT(message_of([&] { m.set_links(Source::random_symmetric(1), Source::random(2)); }),
              HasSubstr("X^+ is not G X G"));
}

} // namespace
} // namespace halograph::test
