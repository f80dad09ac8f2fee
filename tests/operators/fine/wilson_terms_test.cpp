// What the Wilson operator has beyond a mass and csw.

#include "operators/fine/wilson_state.hpp"
#include "support/arrays.hpp"
#include "support/fine.hpp"

#include <dynamics.hpp>

namespace halograph::test {
namespace {

using reference::random_field;
using reference::relative_error;

HALOGRAPH_SUITE_ON_TARGETS(WilsonTerms);

constexpr WilsonOptions every_term{.mass = 0.1,
                                   .csw = 1.3,
                                   .theta = {0.3, -0.2, 0.5, 1},
                                   .twisted_mass = 0.2,
                                   .twist_shifts = {-0.5, 0.3},
                                   .space_hop = 0.7,
                                   .space_csw = 0.4};

Lattice cut_lattice(const Context& context, int slices = 2) {
  return {context, {4, 2, 2, slices * context.size()}, {.grid = Extents{2, 1, 1, context.size()}}};
}

double schur_error_of(const WilsonOperator& d, const reference::Wilson& plain) {
  const SchurOperator schur(d);
  const Vector out(d.lattice(), schur.shape());
  schur.apply(out, vector_of(d.lattice(), schur.shape(), random_field(2)));
  return relative_error(gathered(out),
                        reference::on_all_sites(plain.lattice, [&](const Extents& x) {
                          return reference::schur_at(plain, random_field(2), x);
                        }));
}

/// Two Hermitian blocks a site.
reference::Field hermitian_blocks(std::uint32_t seed) {
  return [noise = random_field(seed, 0.2)](std::int64_t i) {
    return noise(i) + std::conj(noise(i / 36 * 36 + i % 6 * 6 + i / 6 % 6));
  };
}

TEST_P(WilsonTerms, AllTogetherAgreeWithTheReference) {
  WilsonOptions options = every_term;
  options.form = Form::split;
  expect_all_applications(wilson_twins(cut_lattice(context()), options));
  const Lattice long_rows(context(), {16, 2, 2, 2 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  expect_long_rows(wilson_twins(long_rows, every_term));
}

TEST_P(WilsonTerms, ThePlaquetteIsThatOfTheLinksAsGiven) {
  WilsonOperator d(cut_lattice(context()), every_term);
  const Extents& whole = d.lattice().extents();
  const Values links = reference::values_of(reference::random_gauge(1, 0.3), volume(whole) * 36);
  d.set_links(source_of(reference::field_of(links), whole));
  EXPECT_NEAR(d.plaquette(), reference::Dynamics(whole, links, 6, 1).plaquette(), 1e-14);
  EXPECT_EQ(d.in_f32().plaquette(), d.plaquette());
}

TEST_P(WilsonTerms, ATwistedCloverTermIsInvertedInEverySchurForm) {
  const Lattice lattice = cut_lattice(context());
  const Vector b = vector_of(lattice, {12}, random_field(b_seed));
  const Vector x(lattice, b.shape());
  for (int i = 0; i < 4; ++i) {
    const WilsonTwins d = wilson_twins(
        lattice, i < 2 ? every_term : WilsonOptions{.twisted_mass = -1, .twist_shifts = {0, 3}});
    EXPECT_LT(schur_error_of(d.ours, d.plain), 1e-14);
    EXPECT_LT(schur_error_of(d.ours.in_f32(), d.plain), 1e-6);
    const SchurOperator schur(d.ours, {static_cast<Parity>(i % 2), i % 3 == 0});
    expect_exact_adjoint(schur);
    Solver(d.ours, schur, {.method = Method::bicgstab}).solve(x, b);
    EXPECT_LT(residual_of(d.plain, x, b), 1.01e-10);
  }
}

TEST_P(WilsonTerms, ATwistMakesASingularTermRegularOnItsOwnParity) {
  for (const double csw : {0.0, 1.0}) {
    WilsonOperator d(cut_lattice(context()), {.mass = -4, .csw = csw, .twist_shifts = {0, 2}});
    const std::vector<Vector> v = random_vectors(d.lattice(), SchurOperator(d).shape(), 2, 1);
    SchurOperator(d, {.symmetric = false}).apply(v[0], v[1]);
    EXPECT_THAT(message_of<SingularClover>([&] { SchurOperator(d).apply(v[0], v[1]); }),
                HasSubstr("= 0,0,0,0"));
  }
}

TEST_P(WilsonTerms, ProgramsFollowATwistAndAreRecordedAnewOnlyForTheFirst) {
  WilsonTwins d = wilson_twins(cut_lattice(context()), {.mass = 0.1, .csw = 1});
  const Solver solver(d.ours, SchurOperator(d.ours.in_f32()), {.method = Method::bicgstab});
  const Vector b = vector_of(d.ours.lattice(), {12}, random_field(b_seed));
  const Vector x(b.lattice(), b.shape());
  solver.solve(x, b);
  std::optional<std::int64_t> captures;
  for (const double mu : {0.4, -0.4, 0.0}) {
    d.ours.in_f32().set_twisted_mass(d.plain.twisted_mass = mu, d.plain.twist_shifts = {0, mu});
    solver.solve(x, b);
    EXPECT_LT(residual_of(d.plain, x, b), 1.01e-10);
    EXPECT_EQ(d.ours.options().twisted_mass, mu);
    EXPECT_EQ(captures.value_or(context().counters().captures), context().counters().captures);
    captures = context().counters().captures;
  }
}

TEST_P(WilsonTerms, APhaseInTimeLeavesLinksInTwoRows) {
  for (const TimeBoundary boundary : {TimeBoundary::antiperiodic, TimeBoundary::open}) {
    const WilsonTwins d = wilson_twins(cut_lattice(context(), 4),
                                       {.time_boundary = boundary, .theta = {0, 0, 0, 0.7}});
    for (const auto& [ours, bound] : {std::pair(d.ours, 1e-14), {d.ours.in_f32(), 1e-6}}) {
      EXPECT_TRUE(detail::WilsonState::of(ours).links_in_su3());
      EXPECT_LT(error_of(ours, d.plain), bound);
    }
  }
}

TEST_P(WilsonTerms, AnOpenBoundaryAgreesWithTheReferenceOnAnyGrid) {
  const int r = ranks();
  for (const auto& [slices, along_t, csw] :
       {std::tuple(4 * r, 4 * r, 1.2), {5 * r, r, 0.0}, {3 * r, r, 1.0}}) {
    const Lattice lattice(context(), {2, 2, 2, slices}, {.grid = Extents{1, 1, 1, along_t}});
    const WilsonTwins d = wilson_twins(
        lattice, {.mass = 0.1, .csw = csw, .time_boundary = TimeBoundary::open, .cf = 1.3});
    EXPECT_LT(error_of(d), 1e-14);
    EXPECT_LT(error_of(d.ours.in_f32(), d.plain, {.dagger = true}), 1e-6);
  }
}

TEST_P(WilsonTerms, SolutionsVanishExactlyOnAnOpenBoundary) {
  const Lattice lattice = cut_lattice(context(), ranks() == 1 ? 8 : 4);
  const WilsonTwins d = wilson_twins(lattice, {.csw = 1, .time_boundary = TimeBoundary::open});
  const Vector b(lattice, {12});
  const Vector x(lattice, {12});
  set_value(b, {0, 0, 0, 2}, 0, 1);
  const SolverOptions options{.slice_tolerance = 1e-8};
  for (const Solver& solver :
       {Multigrid(d.ours, {.coarsenings = {{.vectors = 4}}, .deflate = 2}).solver(options),
        Solver(d.ours, SchurOperator(d.ours), options)}) {
    EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged);
    EXPECT_LT(residual_of(d.plain, x, b), 1.01e-10);
    const std::vector<double> slices = time_slice_squares(x);
    EXPECT_EQ(slices.front() + slices.back(), 0);
    EXPECT_EQ(std::ranges::count(slices, 0), 2);
  }
}

TEST_P(WilsonTerms, TheCallersCloverTermIsTakenInAnyOrderOrRefusedWhole) {
  const Lattice lattice = cut_lattice(context());
  WilsonTwins d{WilsonOperator(lattice, {.mass = 0.1, .twisted_mass = 0.3, .own_clover = true}),
                {.lattice = lattice.extents(),
                 .links = rough_gauge(lattice),
                 .mass = 0.1,
                 .twisted_mass = 0.3}};
  const WilsonOperator single = d.ours.in_f32();
  const Source links = source_of(d.plain.links, lattice.extents());
  for (std::uint32_t seed = 1; const bool on_gpu : places_for(context())) {
    for (const Order order : {Order::lexicographic, Order::qdp}) {
      d.plain.clover = hermitian_blocks(seed++);
      MatrixArray array(context(),
                        encoded(in_order(order, d.plain.clover, lattice, 2, 36), Precision::f64),
                        order, 2, on_gpu);
      d.ours.set_links(links, Source::array(array.pointer(), {.order = order}));
      EXPECT_LT(error_of(d, {.dagger = seed % 2 == 0}), 1e-14);
      EXPECT_LT(schur_error_of(single, d.plain), 1e-6);
    }
  }

  const reference::Field flawed = [&](std::int64_t i) {
    return d.plain.clover(i) + (i == 5 * 72 + 43 ? reference::Complex(0, 1e-4) : 0);
  };
  EXPECT_EQ(message_of(
                [&] { d.ours.set_links(Source::random(1), source_of(flawed, lattice.extents())); }),
            "clover: a block at the site x,y,z,t = 1,1,0,0 is not Hermitian");
  EXPECT_THAT(
      message_of([&] { d.ours.set_links(Source::random_symmetric(1), Source::random(1, 0)); }),
      HasSubstr("no gauge field"));
  EXPECT_THAT(message_of([&] { d.ours.set_links(links); }), HasSubstr("needs that term too"));
  EXPECT_LT(error_of(d), 1e-14);
}

TEST_P(WilsonTerms, OptionsThatDoNotGoTogetherAreRefused) {
  const Lattice lattice(context(), {3, 2, 2, 2 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  for (const auto& [options, words] :
       {std::pair(WilsonOptions{.theta = {0, NAN, 0, 0}}, "theta is not finite"),
        {{.twisted_mass = INFINITY}, "twisted mass is not finite"},
        {{.twist_shifts = {0, 1}}, "needs even extents"},
        {{.cf = 1.1}, "cf needs an open boundary"},
        {{.csw = 1, .own_clover = true}, "goes with none"}}) {
    EXPECT_THAT(message_of([&, given = options] { WilsonOperator(lattice, given); }),
                HasSubstr(words));
  }
  EXPECT_THAT(
      message_of([&] { WilsonOperator(lattice).set_links(Source::random(1), Source::random(1)); }),
      HasSubstr("without own_clover"));
  EXPECT_THAT(
      message_of([&] { DomainWallOperator(lattice, {.time_boundary = TimeBoundary::open}); }),
      HasSubstr("only a Wilson operator"));
}

} // namespace
} // namespace halograph::test
