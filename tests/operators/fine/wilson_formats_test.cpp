// The Wilson operator's ways to move fewer bytes: 16 bits, two rows of a link, and links that serve
// many sources.

#include "operators/fine/wilson_state.hpp"
#include "support/fine.hpp"

namespace halograph::test {
namespace {

using reference::random_field;
using reference::relative_error;

HALOGRAPH_SUITE_ON_TARGETS(WilsonFormats);

constexpr double half_error = 1.5e-3;

bool reads_two_rows(const WilsonOperator& d) {
  return detail::WilsonState::of(d).links_in_su3();
}

/// What `record` makes of two random sources in 16 bits: the second.
template <class Record>
Values half_image(const WilsonOperator& d, Parity in_parity, Parity out_parity, Record record) {
  const HalfWilson half(d);
  const Vector in = half.packed(stack_of(d.lattice(), {12, Precision::f32, in_parity},
                                         std::array{random_field(1), random_field(2)}));
  const Vector out = half.packed(Vector(d.lattice(), {12, Precision::f32, out_parity, 2}));
  Program program(d.lattice().context());
  record(half, program, out, in);
  program.launch();
  return gathered(source_in(half.unpacked(out), 1));
}

double half_error_of(const WilsonTwins& d, const ApplyOptions& options, Parity parity) {
  return relative_error(
      half_image(d.ours, Parity::both, parity,
                 [&](const HalfWilson& half, auto&... given) { half.record(given..., options); }),
      reference::apply(d.plain, random_field(2), flags_of(d.ours.lattice(), options, parity)));
}

double half_schur_error_of(const WilsonTwins& d) {
  return relative_error(
      half_image(d.ours, Parity::even, Parity::even,
                 [](const HalfWilson& half, auto&... given) { half.record_schur(given...); }),
      reference::on_all_sites(d.plain.lattice, [&](const Extents& x) {
        return reference::schur_at(d.plain, random_field(2), x);
      }));
}

TEST_P(WilsonFormats, SixteenBitsAgreeWithTheReferenceInEachForm) {
  for (const Form form : forms) {
    const Lattice lattice(context(), {4, 2, 2, 2 * ranks()},
                          {.grid = Extents{1, 1, 1, ranks()}, .self_halo = form != Form::fused});
    const WilsonTwins d = wilson_twins(lattice, {.mass = 0.1, .form = form});
    for (int i = 0; i < 6; ++i) {
      const ApplyOptions options{.terms = i < 3 ? Terms::hop : Terms::all, .dagger = i % 2 == 1};
      EXPECT_THAT(half_error_of(d, options, static_cast<Parity>(i % 3)),
                  testing::AllOf(testing::Gt(1e-5), testing::Lt(half_error)));
    }
    EXPECT_LT(half_schur_error_of(wilson_twins(lattice, {.mass = 0.1, .csw = 1, .form = form})),
              half_error);
  }
}

TEST_P(WilsonFormats, SixteenBitsFollowTheMassAndTheLinks) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()});
  WilsonTwins d = wilson_twins(lattice, {.mass = 0.1, .csw = 1});
  const HalfWilson half(d.ours);
  d.ours.set_mass(d.plain.mass = 1);
  EXPECT_LT(half_schur_error_of(d), half_error);
  d.plain.links = random_field(3, 0.5);
  d.ours.in_f32().set_links(source_of(d.plain.links, lattice.extents()));
  EXPECT_LT(half_schur_error_of(d), half_error);

  EXPECT_THAT(message_of([&] { half_error_of(d, {}, Parity::both); }), HasSubstr("its inverse"));
  EXPECT_THAT(message_of([&] { std::ignore = half.packed(Vector(lattice, {12})); }),
              HasSubstr("is f64, not f32"));
}

TEST_P(WilsonFormats, SixteenBitsTakeAPhaseAndAnyTwist) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()});
  for (const double csw : {0.0, 1.0}) {
    WilsonTwins d = wilson_twins(lattice, {.mass = 0.1, .csw = csw, .theta = {0, 0, 0, 0.7}});
    for (const double mu : {0.001, 0.02, -1.5, 0.0}) { // of which the first is below their rounding
      d.ours.set_twisted_mass(d.plain.twisted_mass = mu, d.plain.twist_shifts = {0, mu});
      EXPECT_LT(half_schur_error_of(d), half_error) << mu;
    }
  }
}

TEST_P(WilsonFormats, OnlyLinksInSu3AreReadAsTwoRows) {
  const Lattice lattice(context(), {2, 2, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, 2 * ranks()}});
  for (const TimeBoundary boundary : {TimeBoundary::antiperiodic, TimeBoundary::periodic}) {
    WilsonTwins d = wilson_twins(lattice, {.mass = 0.1, .time_boundary = boundary});
    const WilsonOperator single = d.ours.in_f32();
    const std::vector<Vector> v = random_vectors(lattice, {12}, 2, 1);
    Program recorded(context());
    d.ours.record(recorded, v[1], v[0]);
    const reference::Field su3 = reference::random_gauge(4, 1);
    const std::int64_t last = 36 * volume(lattice.extents()) - 9;
    // The last link times a phase, rounded, or gone.
    for (const auto& [factor, in_f64, in_f32] : {std::tuple(reference::Complex(1), true, true),
                                                 {std::polar(1.0, 0.1), false, false},
                                                 {1 + 1e-9, false, true},
                                                 {-1, false, false},
                                                 {0, true, true}}) {
      d.plain.links = [&, by = factor](std::int64_t i) { return su3(i) * (i >= last ? by : 1.0); };
      d.ours.set_links(source_of(d.plain.links, lattice.extents()));
      EXPECT_EQ(reads_two_rows(d.ours), in_f64) << factor;
      EXPECT_EQ(reads_two_rows(single), in_f32) << factor;
      recorded.launch();
      EXPECT_LT(relative_error(gathered(v[1]),
                               reference::apply(d.plain, reference::field_of(gathered(v[0])))),
                1e-14);
      EXPECT_LT(error_of(single, d.plain), 1e-6);
    }
  }
}

TEST_P(WilsonFormats, AThreadThatTakesManySourcesGivesEachWhatItGetsAlone) {
  // On a GPU, so many that a thread takes several, and the last thread fewer.
  const int sources = GetParam() == Target::cpu ? 17 : 331;
  // Two domains along y have an odd extent, so a hop that wraps around one keeps its parity.
  for (const auto& [along_y, self_halo, form, twist] : {std::tuple(1, false, Form::fused, 0.0),
                                                        {1, true, Form::fused, 0.0},
                                                        {1, true, Form::split, 0.3},
                                                        {2, false, Form::split, 0.0}}) {
    const Lattice lattice(context(), {16, 6, 4, 6 * ranks()},
                          {.grid = Extents{1, along_y, 1, ranks()}, .self_halo = self_halo});
    const WilsonTwins d = wilson_twins(lattice, {.mass = 0.1,
                                                 .csw = 1,
                                                 .form = form,
                                                 .theta = {0, 0, 0, twist},
                                                 .twisted_mass = twist,
                                                 .twist_shifts = {0, twist}});
    const SchurOperator schur(d.ours.in_f32());
    const HalfWilson half(d.ours);
    const Vector in(lattice, {12, Precision::f32, Parity::even, sources});
    const Vector out(lattice, in.shape());
    const std::vector<Vector> alone = random_vectors(lattice, schur.shape(), 4, 1);
    const std::array chosen{0, sources / 2, sources - 1};
    for (int i = 0; i < 3; ++i) {
      copy_source(in, chosen[i], alone[i], 0);
    }
    schur.apply(out, in);
    const Vector packed = half.packed(out);
    Program program(context());
    half.record_schur(program, packed, half.packed(in));
    program.launch();
    const Vector rough = half.unpacked(packed);
    for (int i = 0; i < 3; ++i) {
      schur.apply(alone[3], alone[i]);
      EXPECT_LT(relative_error(gathered(source_in(out, chosen[i])), gathered(alone[3])), 1e-6);
      EXPECT_LT(relative_error(gathered(source_in(rough, chosen[i])), gathered(alone[3])),
                half_error);
    }
    EXPECT_EQ(norms(out)[1], 0);
    EXPECT_EQ(norms(rough)[1], 0);
  }
}

} // namespace
} // namespace halograph::test
