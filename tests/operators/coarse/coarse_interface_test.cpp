#include "support/fields.hpp"

#include <algorithm>
#include <limits>

namespace halograph::test {
namespace {

HALOGRAPH_SUITE_ON_TARGETS(CoarseInterface);
HALOGRAPH_SUITE_ON(CapturedCoarse, Target::cuda_captured);

TEST_P(CoarseInterface, OfferedPrecisionsWorkAndTheRestAreRefusedAtConstruction) {
  constexpr std::array all{Precision::f64, Precision::f32, Precision::i16, Precision::i8};
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()}, {.self_halo = true});
  int offered = 0;
  for (int i = 0; i < 64; ++i) {
    const CoarseOptions options{
        .n = 4, .precision = all[i / 16], .links = all[i / 4 % 4], .halo = all[i % 4]};
    if (i != 0 && (i / 16 != 1 || i / 4 % 4 == 0 || i % 4 == 0)) {
      EXPECT_THAT(message_of([&] { return CoarseOperator(lattice, options); }),
                  HasSubstr("precision"));
      continue;
    }
    ++offered;
    const Twins m = random_twins(lattice, options);
    for (int j = 0; j < 18; ++j) {
      const ApplyOptions apply{.terms = static_cast<Terms>(j % 3), .dagger = j / 3 % 2 == 1};
      EXPECT_LE(application_error(m, apply, static_cast<Parity>(j / 6)), tolerance_of(options))
          << "precisions " << i << ", operation " << j;
    }
  }
  EXPECT_EQ(offered, 10);
  for (const int n : {-2, 0, 7, 258}) {
    EXPECT_THAT(message_of([&] { return CoarseOperator(lattice, {.n = n}); }), HasSubstr("even"));
  }
}

TEST_P(CoarseInterface, AHundredFieldsNewLinksAndNewKappaMakeAtMostOneCapture) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()}, {.grid = Extents{1, 2, 1, ranks()}});
  const CoarseOptions options{.n = 4, .precision = Precision::f32, .links = Precision::i16};
  Twins m = random_twins(lattice, options);
  const std::int64_t before = context().counters().captures;
  std::vector<Vector> kept; // so that no address comes round again
  for (std::uint32_t i = 0; i < 100; ++i) {
    if (i % 20 == 5) {
      m.ours.set_links(Source::random(i, i), Source::random(i + 1));
      m.plain.links = reference::random_field(i, i);
      m.plain.clover = reference::random_field(i + 1);
    } else if (i % 20 == 15) {
      m.plain.kappa = 0.01 * i;
      m.ours.set_kappa(m.plain.kappa);
    }
    const auto field = reference::random_field(i);
    const Vector in = kept.emplace_back(vector_of(lattice, m.ours.shape(), field));
    const Vector out = kept.emplace_back(lattice, m.ours.shape());
    m.ours.apply(out, in);
    ASSERT_LE(reference::relative_error(gathered(out), reference::apply(m.plain, field, field)),
              tolerance_of(options));
  }
  EXPECT_EQ(context().counters().captures - before, GetParam() == Target::cuda_captured ? 1 : 0);
}

TEST_P(CoarseInterface, ARecordedApplicationKeepsItsOwnKappaAndFollowsTheLinks) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()}, {.self_halo = true});
  const CoarseOptions options{.n = 4, .precision = Precision::f32, .links = Precision::i16};
  Twins m = symmetric_twins(lattice, options);
  const auto v = random_vectors(lattice, m.ours.shape(), 3, a_seed);
  Program program(context());
  m.ours.record(program, v[1], v[0], v[0], {.kappa = 0.25});
  m.ours.record(program, v[2], v[0], v[0], {.kappa = -3});
  m.ours.set_links(Source::random(7, 10), Source::random(8)); // of another scale, and not symmetric
  m.ours.set_kappa(100);
  program.launch();
  const auto in = reference::random_field(a_seed);
  for (const auto& [i, kappa] : {std::pair(1, 0.25), {2, -3}}) {
    const reference::Operator plain{lattice.extents(), 4, reference::random_field(7, 10),
                                    reference::random_field(8), kappa};
    EXPECT_LE(reference::relative_error(gathered(v[i]), reference::apply(plain, in, in)),
              tolerance_of(options));
  }
}

TEST_P(CoarseInterface, OneParityOfAFieldMayBeComputedFromTheOther) {
  const Lattice lattice(context(), {2, 2, 6, 2 * ranks()}, {.grid = Extents{1, 1, 2, ranks()}});
  const Twins m = random_twins(lattice, {.n = 6});
  const auto field = reference::random_field(a_seed);
  const Vector v = vector_of(lattice, m.ours.shape(), field);
  const Values even = gathered(v.view(Parity::even));
  m.ours.apply(v.view(Parity::odd), v, {.terms = Terms::hop});
  EXPECT_TRUE(gathered(v.view(Parity::even)) == even);
  EXPECT_LE(reference::relative_error(
                gathered(v.view(Parity::odd)),
                reference::apply(m.plain, field, field, {.clover = false, .parity = 1})),
            1e-14);
}

TEST_P(CoarseInterface, MisuseNamesTheArgumentAndChangesNothing) {
  const Extents extents{2, 2, 2, 2 * ranks()};
  const Lattice lattice(context(), extents);
  CoarseOperator m = random_twins(lattice, {.n = 4}).ours;
  const Vector out = vector_of(lattice, m.shape(), reference::random_field(9));
  const Vector in(lattice, m.shape());
  const Values before = gathered(out);
  const auto refusal = [&](const Vector& result, const Vector& a, const Vector& b) {
    return message_of([&] { m.apply(result, a, b); });
  };
  EXPECT_EQ(refusal(out, out, in), "out shares its values with in_a");
  EXPECT_EQ(refusal(out.view(Parity::odd), in, out), "out shares its values with in_b");
  EXPECT_EQ(refusal(out, Vector(Lattice(context(), extents), m.shape()), in),
            "in_a is on another lattice");
  EXPECT_EQ(refusal(out, in, Vector(lattice, {.n = 6})), "in_b has n = 6, not 4");
  EXPECT_EQ(refusal(Vector(lattice, {4, Precision::f32}), in, in), "out is f32, not f64");
  EXPECT_EQ(refusal(out, in.view(Parity::odd), in), "in_a holds the odd sites, not all sites");
  EXPECT_EQ(refusal(out.view(Parity::odd), in.view(Parity::odd), in),
            "in_a holds the odd sites, not the even sites");
  EXPECT_EQ(message_of([&] { m.set_kappa(std::numeric_limits<double>::infinity()); }),
            "kappa is not finite");
  EXPECT_TRUE(gathered(out) == before);

  const Lattice odd(context(), {3, 2, 2, 2 * ranks()});
  EXPECT_THAT(message_of([&] { return Vector(odd, m.shape()).view(Parity::even); }),
              HasSubstr("even extents"));
}

TEST_P(CoarseInterface, TheLastRanksBadLinksAreRefusedAndTheOldOnesStay) {
  const Lattice lattice(context(), {2, 1, 1, ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  Twins m = random_twins(lattice, {.n = 2, .precision = Precision::f32});
  const auto refusal = [&](double last) {
    const reference::Field clover = [&](std::int64_t i) {
      return i == 8 * ranks() - 1 ? last : 1.0;
    };
    return message_of(
        [&] { m.ours.set_links(Source::random(77), source_of(clover, lattice.extents())); });
  };
  EXPECT_THAT(refusal(std::numeric_limits<double>::quiet_NaN()),
              HasSubstr("x,y,z,t = 1,0,0," + std::to_string(ranks() - 1) + " is not finite"));
  EXPECT_THAT(refusal(1e300), HasSubstr("not finite in f32"));
  EXPECT_LE(application_error(m), 2e-6);
}

/// The counters before and after an operator's second application.
std::pair<Counters, Counters> around_second_application(const Context& context, bool halos) {
  const Lattice lattice(context, {2, 2, 2, 2 * context.size()}, {.self_halo = halos});
  const CoarseOperator m = random_twins(lattice, {.n = 4, .form = Form::split}).ours;
  const Vector in(lattice, m.shape());
  const Vector out(lattice, m.shape());
  m.apply(out, in);
  const Counters before = context.counters();
  m.apply(in, out);
  return {before, context.counters()};
}

TEST_P(CoarseInterface, ASecondApplicationAllocatesNothing) {
  const Context context = context_with({.tuning = {.force = Policy::basic}});
  for (const bool halos : {false, true}) {
    const auto [before, after] = around_second_application(context, halos);
    EXPECT_EQ(after.allocations, before.allocations);
  }
}

TEST_P(CapturedCoarse, AnApplicationIsOneGraphEvenWithMpi) {
  const Context context = context_with({.tuning = {.force = Policy::basic}});
  for (const bool halos : {false, true}) {
    const auto [before, after] = around_second_application(context, halos);
    EXPECT_EQ(after.graph_launches - before.graph_launches, 1);
    EXPECT_EQ(after.tasks, before.tasks);
  }
}

TEST_P(CoarseInterface, MemoryStaysCloseToTheFieldsOwnBytes) {
  const Context fresh({.backend = context().backend(), .executor = context().executor()});
  const Lattice lattice(fresh, {4, 4, 4, 4 * ranks()});
  const Twins m =
      shifted_twins(lattice, {.n = 24, .precision = Precision::f32, .links = Precision::i16}, 2);
  EXPECT_LE(application_error(m), 5e-4);
  EXPECT_EQ(m.ours.link_bytes(), 256 * 9 * 24 * 24 * 4);
  const Counters counters = fresh.counters();
  const bool on_gpu = GetParam() != Target::cpu; // on the host, the staging buffer counts too
  EXPECT_LE(on_gpu ? counters.peak_device_bytes : counters.device_bytes,
            m.ours.link_bytes() * 115 / 100);
  EXPECT_LE(counters.host_bytes, m.ours.link_bytes() / 50);
}

} // namespace
} // namespace halograph::test
