// What multigrid solves beside M x = b, and how it takes a twisted mass.

#include "support/systems.hpp"

namespace halograph::test {
namespace {

using reference::relative_error;

HALOGRAPH_SUITE_ON_TARGETS(MultigridSystems);

constexpr WilsonOptions twisted_clover{
    .mass = -0.4, .csw = 1, .twisted_mass = 0.05, .twist_shifts = {0, 0.1}};

Lattice four_by_four(const Context& context) {
  return {context, {4, 4, 2, 4 * context.size()}, {.grid = Extents{1, 1, 1, context.size()}}};
}

/// A v, by operators that other tests hold against the reference.
Vector image_of(const LinearOperator& a, bool dagger, const Vector& v) {
  const Vector out(v.lattice(), v.shape());
  Program program(v.lattice().context());
  dagger ? a.record_adjoint(program, out, v) : a.record(program, out, v);
  program.launch();
  return out;
}

/// Solves from zero and then from that solution, and gives the iterations of the first.
template <class Operator>
int expect_solved(const Multigrid& multigrid, const Operator& m, const MultigridSystem& system) {
  const Solver solver =
      multigrid.solver({.tolerance = 1e-9, .initial_guess = true, .sources = 2}, system);
  const Vector b = stack_of(m.lattice(), solver.shape(),
                            std::array{reference::random_field(5), reference::random_field(6)});
  const Vector x(b.lattice(), b.shape());
  const SolveReport report = solver.solve(x, b);
  EXPECT_EQ(report.status, SolveStatus::converged);
  EXPECT_EQ(std::ssize(report.history), report.iterations + 1);
  const auto image = [&](bool dagger, const Vector& v) {
    return system.schur ? image_of(SchurOperator(m, *system.schur), dagger, v)
                        : image_of(m, dagger, v);
  };
  const Vector once = image(system.dagger, x);
  const Vector result = system.normal ? image(!system.dagger, once) : once;
  // A^+ magnifies the second solve's residual.
  EXPECT_LT(relative_error(gathered(source_in(result, 1)), gathered(source_in(b, 1))),
            system.normal ? 2e-8 : 1.01e-9);
  EXPECT_LE(solver.solve(x, b).iterations, system.normal ? report.iterations / 4 : 0);
  return report.iterations;
}

TEST_P(MultigridSystems, EachTakesAboutAsManyIterationsAsTheFullOne) {
  const WilsonTwins d = wilson_twins(four_by_four(context()), twisted_clover);
  const Multigrid multigrid(d.ours, {.coarsenings = {{.vectors = 6, .smoothing_steps = 3}}});
  const int full = expect_solved(multigrid, d.ours, {});
  EXPECT_NEAR(expect_solved(multigrid, d.ours, {.dagger = true}), full, 2);
  EXPECT_NEAR(expect_solved(multigrid, d.ours, {.normal = true}), 2 * full, 4);
  for (int i = 0; i < 5; ++i) {
    const MultigridSystem system{SchurOptions{static_cast<Parity>(i % 2), i % 3 != 0}, i >= 2,
                                 i == 4};
    EXPECT_LE(expect_solved(multigrid, d.ours, system), (system.normal ? 2 : 1) * (full + 2)) << i;
  }
}

TEST_P(MultigridSystems, TheAdjointHasEveryKindOfLevelAndFollowsAnUpdate) {
  const Lattice lattice(context(), {4, 2, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  WilsonTwins d = wilson_twins(lattice, twisted_clover);
  const Coarsening small{.vectors = 4, .smoothing_steps = 3};
  for (const MultigridOptions& options :
       {MultigridOptions{.coarsenings = {{{1, 1, 1, 2}, 4}, small},
                         .coarsest = Coarsest::deflated,
                         .deflate = 2},
        {.coarsenings = {small}, .half_smoother = true, .agglomerate = true}}) {
    d.ours.set_twisted_mass(0.05, {0, 0.1});
    Multigrid multigrid(d.ours, options);
    const int before = expect_solved(multigrid, d.ours, {.dagger = true});
    d.ours.set_twisted_mass(-0.05, {0, -0.1});
    multigrid.update();
    EXPECT_NEAR(expect_solved(multigrid, d.ours, {.dagger = true}), before, 0.25 * before);
  }
}

TEST_P(MultigridSystems, ADriversLevelNeedNotBeSymmetricOrEven) {
  for (const int x : {4, 3}) {
    const Lattice lattice(context(), {x, 2, 2, 2 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
    const Twins m = laplacian_twins(lattice, {.n = 4, .kappa = 0.8, .twisted_mass = 0.1}, 0.1);
    const Multigrid multigrid(m.ours, {.coarsenings = {{.vectors = 2, .smoothing_steps = 2}}});
    const int full = expect_solved(multigrid, m.ours, {});
    EXPECT_NEAR(expect_solved(multigrid, m.ours, {.dagger = true, .normal = true}), 2 * full, 4);
    if (x % 2 == 0) {
      expect_solved(multigrid, m.ours, {SchurOptions{Parity::odd}, true});
    } else {
      EXPECT_THAT(message_of([&] { std::ignore = multigrid.solver({}, {SchurOptions{}}); }),
                  HasSubstr("even"));
    }
  }
}

TEST_P(MultigridSystems, AnyNumberOfSourcesGoesIntoAProgram) {
  const Lattice lattice(context(), {2, 2, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const WilsonTwins d = wilson_twins(lattice, {.mass = 0.2, .twisted_mass = 0.1});
  const Multigrid multigrid(d.ours, {.coarsenings = {{.vectors = 4}}});
  for (const int sources : {5, 37}) {
    const Solver solver = multigrid.solver({.sources = sources}, {.normal = true});
    const Vector b = stack_of(lattice, solver.shape(), uneven_fields(sources, 1));
    const Vector x(lattice, b.shape());
    Program program(context());
    solver.record(program, x, b);
    program.launch();
    EXPECT_EQ(solver.report().status, SolveStatus::converged);
    EXPECT_EQ(solver.reports().at(1).iterations, 0);
    const Values once =
        reference::apply(d.plain, reference::field_of(gathered(source_in(x, sources - 1))));
    EXPECT_LT(relative_error(reference::apply(d.plain, reference::field_of(once), {.dagger = true}),
                             gathered(source_in(b, sources - 1))),
              1e-9);
  }
  EXPECT_THAT(
      message_of([&] { std::ignore = multigrid.solver({}, {SchurOptions{.comm_dim = {}}}); }),
      HasSubstr("drops no hops"));
}

TEST_P(MultigridSystems, TwistedLevelsAreSymmetricGalerkinProductsForBothSigns) {
  WilsonTwins d =
      wilson_twins(four_by_four(context()), {.mass = -0.4, .csw = 1, .twisted_mass = 0.1});
  Multigrid multigrid(
      d.ours,
      {.coarsenings = {{.vectors = 6}, {.block = {2, 1, 1, 1}, .vectors = 4, .twist_factor = 3}},
       .links = Precision::f32,
       .agglomerate = false});
  const int positive = expect_solved(multigrid, d.ours, {});
  d.ours.set_twisted_mass(-0.1);
  multigrid.update();
  EXPECT_NEAR(expect_solved(multigrid, d.ours, {}), positive, 1);

  const auto& [chosen, p, first] = multigrid.coarse_levels().at(0);
  const CoarseOperator& last = multigrid.coarse_levels().at(1).coarse;
  EXPECT_TRUE(first.is_symmetric() && last.is_symmetric());
  EXPECT_DOUBLE_EQ(last.options().twisted_mass, -0.3);
  const std::vector<Vector> v = random_vectors(first.lattice(), first.shape(), 2, 1);
  const Vector fine(d.ours.lattice(), d.ours.in_f32().shape());
  p.prolong_to(fine, v[0]);
  p.restrict_to(v[1], image_of(d.ours.in_f32(), false, fine));
  EXPECT_LT(relative_error(gathered(image_of(first, false, v[0])), gathered(v[1])), 2e-6);

  // The public product holds the twist in its links, even one that differs by parity.
  d.ours.set_twisted_mass(0.1, {0.4, 0});
  CoarseOperator whole(first.lattice(), {.n = first.shape().n, .precision = Precision::f32});
  p.coarsen(whole, d.ours.in_f32());
  p.restrict_to(v[1], image_of(d.ours.in_f32(), false, fine));
  EXPECT_LT(relative_error(gathered(image_of(whole, false, v[0])), gathered(v[1])), 2e-6);
  EXPECT_THAT(message_of([&] { Multigrid(d.ours, {.coarsenings = {{.twist_factor = -1}}}); }),
              HasSubstr("twist_factor"));
}

} // namespace
} // namespace halograph::test
