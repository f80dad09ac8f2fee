// The coarse levels' solves: direct, deflated and agglomerated, on a driver's own operator.

#include "graph/util/environment.hpp"
#include "operators/coarse/coarse_state.hpp"
#include "solvers/multigrid/coarsening_plan.hpp"
#include "support/mpi_spy.hpp"
#include "support/systems.hpp"

namespace halograph::test {
namespace {

HALOGRAPH_SUITE_ON_TARGETS(CoarsestLevels);
HALOGRAPH_SUITE_ON(CoarsestMessages, Target::cpu);

Vector two_sources(const Solver& solver) {
  return stack_of(solver.lattice(), solver.shape(),
                  std::array{reference::random_field(5), reference::random_field(6)});
}

/// The iterations of a solve that the reference has checked.
int checked_iterations(const Solver& solver, const Twins& m, double tolerance = 1e-10) {
  const Vector b = two_sources(solver);
  const Vector x(b.lattice(), b.shape());
  const SolveReport report = solver.solve(x, b);
  EXPECT_EQ(report.status, SolveStatus::converged);
  EXPECT_LT(plain_residual(m.plain, source_in(x, 1), source_in(b, 1)), 1.1 * tolerance);
  return report.iterations;
}

/// Three ranks get an odd number of blocks in t, and so a level with no even-odd form.
Lattice small_lattice(const Context& context) {
  return {
      context, {4, 2, 2, context.size() == 3 ? 6 : 4}, {.grid = Extents{2, 1, 1, context.size()}}};
}

TEST_P(CoarsestLevels, EveryKindAgreesWithADenseSolveWhereverItLies) {
  if (ranks() > 3) {
    GTEST_SKIP() << "its lattice has at most three blocks in t";
  }
  const Twins m = laplacian_twins(small_lattice(context()), {.n = 4, .kappa = 0.98}, 0.05);
  const Values exact =
      dense_solution(map_of(m.plain),
                     reference::values_of(reference::random_field(6), 4 * volume(m.plain.lattice)));
  for (const Coarsest coarsest : {Coarsest::krylov, Coarsest::deflated, Coarsest::direct}) {
    for (const bool agglomerate : {false, true}) {
      SCOPED_TRACE(std::string(to_string(coarsest)) + (agglomerate ? ", agglomerated" : ""));
      const Multigrid multigrid(
          m.ours, {.coarsenings = {{.block = {2, 1, 1, 2}, .vectors = 4, .smoothing_steps = 2}},
                   .coarsest = coarsest,
                   .agglomerate = agglomerate});
      const MultigridReport chosen = multigrid.report();
      EXPECT_EQ(std::tuple(chosen.coarsest, chosen.levels.at(0).agglomerated, chosen.deflated),
                std::tuple(coarsest, agglomerate, 0));
      EXPECT_EQ(chosen.levels[0].seconds, 0); // which the set-up's trials do not count in
      EXPECT_EQ(multigrid.coarse_levels().at(0).coarse.lattice().grid(), m.ours.lattice().grid());
      const Solver solver = multigrid.solver({.sources = 2});
      const Vector x(solver.lattice(), solver.shape());
      EXPECT_LE(solver.solve(x, two_sources(solver)).iterations, 14);
      EXPECT_LT(reference::relative_error(gathered(source_in(x, 1)), exact), 1e-8);
    }
  }
}

TEST_P(CoarsestLevels, LevelsGoOnBelowDomainsOfOneSite) {
  const Extents grid{2, 2, 2, 2 * ranks()};
  const Lattice lattice(context(), {4, 4, 4, 4 * ranks()}, {.grid = grid});
  Twins m = symmetric_twins(lattice, {.n = 4, .precision = Precision::f32}, 1.2);
  const Coarsening halving{.block = {2, 2, 2, 2}, .vectors = 2, .setup_passes = 1};
  MultigridOptions options{.coarsenings = {halving, halving}, .agglomerate = false};
  EXPECT_THAT(message_of([&] { Multigrid(m.ours, options); }), HasSubstr("does not divide"));
  options.agglomerate.reset();
  Multigrid multigrid(m.ours, options);
  EXPECT_EQ(multigrid.coarse_levels().size(), 1U);
  EXPECT_EQ(multigrid.coarse_seconds().size(), 1U);
  const std::vector<LevelReport> levels = multigrid.report().levels;
  EXPECT_EQ(std::tuple(levels.at(0).agglomerated, levels.at(1).agglomerated, levels[1].extents),
            std::tuple(true, true, Extents{1, 1, 1, ranks()}));
  const Solver solver = multigrid.solver({.tolerance = 1e-5, .sources = 2});
  m.ours.set_kappa(m.plain.kappa = 0.9);
  multigrid.update();
  checked_iterations(solver, m, 1e-5);
}

TEST_P(CoarsestLevels, SizesDecideWhatTheyCan) {
  const auto plan = [&](Extents extents, Extents grid, const MultigridOptions& options = {}) {
    const Lattice lattice(context(), extents, {.grid = grid});
    const detail::MultigridPlan made = detail::plan_multigrid({lattice, 12, true}, options);
    return std::tuple(std::ssize(made.levels), made.gathered.value_or(9), made.coarsest);
  };
  if (ranks() > 1) {
    GTEST_SKIP() << "its grids are for one rank";
  }
  const bool on_gpu = context().backend() == Backend::cuda;
  const Extents one{1, 1, 1, 1};
  const Extents few{2, 2, 2, 2};
  const Extents many{8, 8, 8, 8};
  const Extents large{32, 32, 32, 32};
  using enum Coarsest;
  EXPECT_EQ(plan({4, 4, 4, 8}, one), std::tuple(1, 9, direct));
  EXPECT_EQ(plan({4, 4, 4, 8}, few), std::tuple(1, 0, direct));
  EXPECT_EQ(plan({4, 4, 4, 8}, few, {.coarsenings = {{.tolerance = 0.2}}, .agglomerate = false}),
            std::tuple(1, 9, krylov));
  EXPECT_EQ(plan(large, few), std::tuple(2, on_gpu ? 1 : 9, automatic));
  EXPECT_EQ(plan(large, many), std::tuple(1, 9, automatic));
  EXPECT_EQ(plan(large, many, {.agglomerate = true}), std::tuple(2, 0, automatic));
  EXPECT_EQ(plan(large, many, {.coarsest = direct}), std::tuple(2, 0, direct));
  EXPECT_EQ(plan({16, 16, 32, 32}, one, {.coarsest = direct}), std::tuple(2, 9, direct));
  EXPECT_THAT(message_of([&] { plan(large, few, {.levels = 2, .coarsest = direct}); }),
              HasSubstr("too large: a direct solve"));
  EXPECT_THAT(message_of([&] { plan({64, 64, 64, 64}, many, {.levels = 2, .agglomerate = true}); }),
              HasSubstr("under 2 GiB"));
}

TEST_P(CoarsestLevels, StepsDecideTheRestAndASolverFollowsTheChoice) {
  if (ranks() > 1) {
    GTEST_SKIP() << "one rank is enough for so long a test";
  }
  const bool on_gpu = context().backend() == Backend::cuda;
  const Lattice lattice(context(), {2, 2, on_gpu ? 8 : 2, 64}); // too large for its size to decide
  Twins m = laplacian_twins(lattice, {.n = 4, .precision = Precision::f32, .kappa = 0.9}, 0.01);
  const MultigridOptions options{
      .coarsenings = {{.block = {1, 1, 1, 1}, .vectors = 2, .smoothing_steps = 2}}};
  Multigrid multigrid(m.ours, options);
  const Solver solver = multigrid.solver({.tolerance = 1e-3, .sources = 2});
  EXPECT_EQ(multigrid.report().coarsest, Coarsest::krylov);
  checked_iterations(solver, m, 1e-3);
  m.ours.set_kappa(m.plain.kappa = 1.008);
  multigrid.update();
  const Coarsest shortcut = on_gpu ? Coarsest::direct : Coarsest::deflated;
  EXPECT_EQ(multigrid.report().coarsest, shortcut);
  EXPECT_LT(checked_iterations(solver, m, 1e-3), 30);

  // Vectors of earlier links are not tried, so a step of HMC adds nothing.
  m.ours.set_kappa(0.9);
  multigrid = Multigrid(m.ours, options);
  m.ours.set_links(source_of(m.plain.links, lattice.extents()),
                   source_of(m.plain.clover, lattice.extents()));
  m.ours.set_kappa(m.plain.kappa);
  multigrid.update();
  EXPECT_EQ(std::pair(multigrid.report().coarsest, multigrid.report().deflated),
            std::pair(Coarsest::krylov, 0));
  m.ours.set_kappa(0.9);
  multigrid.renew();
  m.ours.set_kappa(m.plain.kappa);
  multigrid.update();
  EXPECT_EQ(multigrid.report().coarsest, shortcut);
}

TEST_P(CoarsestLevels, OnlyASlowLastLevelGetsALargerTwist) {
  if (ranks() > 1) {
    GTEST_SKIP() << "one rank is enough for so long a test";
  }
  const Lattice lattice(context(), {2, 2, 2, 64});
  Twins m = laplacian_twins(
      lattice, {.n = 4, .precision = Precision::f32, .kappa = 0.9, .twisted_mass = 0.002}, 0.01);
  const auto made = [&](Coarsest coarsest, double factor) {
    return Multigrid(
        m.ours, {.coarsenings = {{.block = {1, 1, 1, 1}, .vectors = 2, .twist_factor = factor}},
                 .coarsest = coarsest,
                 .deflate = 0});
  };
  const auto factor_of = [](const Multigrid& multigrid) {
    const CoarseLevel& last = multigrid.coarse_levels()[0];
    EXPECT_DOUBLE_EQ(last.coarse.options().twisted_mass, 0.002 * last.coarsening.twist_factor);
    return last.coarsening.twist_factor;
  };
  Multigrid multigrid = made(Coarsest::krylov, 0);
  EXPECT_EQ(factor_of(multigrid), 1);
  m.ours.set_kappa(1.008);
  multigrid.update();
  EXPECT_EQ(factor_of(multigrid), 4);
  multigrid.update();
  EXPECT_EQ(factor_of(multigrid), 4);
  EXPECT_EQ(factor_of(made(Coarsest::krylov, 1.5)), 1.5);
  EXPECT_EQ(factor_of(made(Coarsest::direct, 0)), 1);
}

TEST_P(CoarsestLevels, ASingularLevelFallsBackToGcr) {
  const Lattice lattice(context(), {5, 3, 1, 3 * ranks()});
  Twins m = laplacian_twins(lattice, {.n = 4, .kappa = 0.9}, 0);
  // With blocks of one site, and all of its numbers, the coarse level is the operator itself.
  Multigrid multigrid(m.ours, {.coarsenings = {{.block = {1, 1, 1, 1}, .vectors = 2}},
                               .links = Precision::f32,
                               .coarsest = Coarsest::direct,
                               .deflate = 0});
  const Solver solver = multigrid.solver({.tolerance = 1e-6});
  const Vector x = vector_of(lattice, solver.shape(), reference::random_field(1));
  const Vector b(lattice, x.shape());
  m.ours.set_kappa(1);
  m.ours.apply(b, x); // so that there is a solution
  for (const double kappa : {1.0, 0.9}) {
    m.ours.set_kappa(m.plain.kappa = kappa);
    multigrid.update();
    EXPECT_EQ(multigrid.report().coarsest, kappa == 1 ? Coarsest::krylov : Coarsest::direct);
    EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged);
    EXPECT_LT(plain_residual(m.plain, x, b), 1.1e-6);
  }
}

TEST_P(CoarsestLevels, ModesAcrossZeroStallTheCycleAloneButNotTheDefaults) {
  const Lattice lattice(context(), {4, 4, 4, std::max(4, 2 * ranks())},
                        {.grid = Extents{1, 1, 1, ranks()}});
  Twins m = laplacian_twins(lattice, {.n = 8, .kappa = 0.9}, 0.1);
  // Two vectors cannot hold its eight low modes.
  const std::vector<Coarsening> poor{{.vectors = 2, .smoothing_steps = 2},
                                     {.block = {2, 1, 1, 1}, .vectors = 2}};
  const SolverOptions options{.max_iterations = 100, .basis = 4, .sources = 2};
  Multigrid from_heavy(m.ours, {.coarsenings = poor});
  const Solver earlier = from_heavy.solver(options);
  EXPECT_EQ(from_heavy.report().deflated, 0);

  m.ours.set_kappa(m.plain.kappa = 1);
  const Solver alone = Multigrid(m.ours, {.coarsenings = poor, .deflate = 0}).solver(options);
  EXPECT_GT(alone.solve(Vector(lattice, alone.shape()), two_sources(alone)).true_residual, 1e-4);
  EXPECT_LT(checked_iterations(Multigrid(m.ours, {.coarsenings = poor}).solver(options), m), 50);
  from_heavy.update();
  EXPECT_GT(from_heavy.report().deflated, 0);
  EXPECT_LT(checked_iterations(earlier, m), 50);
  m.ours.set_kappa(m.plain.kappa = 0.95); // and with no update
  checked_iterations(earlier, m);
}

/// Of the first coarse level from a new product, on a random vector.
template <class Operator>
double distance_from_galerkin(const Multigrid& multigrid, const Operator& fine) {
  const auto& [chosen, p, coarse] = multigrid.coarse_levels()[0];
  CoarseOperator anew(coarse.lattice(), {.n = coarse.shape().n, .precision = Precision::f32});
  p.coarsen(anew, fine);
  const std::vector<Vector> v = random_vectors(coarse.lattice(), coarse.shape(), 3, 1);
  coarse.apply(v[1], v[0]);
  anew.apply(v[2], v[0]);
  return reference::relative_error(gathered(v[1]), gathered(v[2]));
}

TEST_P(CoarsestLevels, ANewMassOnlyShiftsTheDiagonals) {
  const Lattice lattice(context(), {4, 2, 2, 4 * ranks()}, {.grid = Extents{2, 1, 1, ranks()}});
  WilsonTwins d = wilson_twins(lattice, {.mass = 0.5, .csw = 1});
  const MultigridOptions options{.coarsenings = {{.block = {2, 1, 1, 2}, .vectors = 4}},
                                 .links = Precision::i16,
                                 .deflate = 0};
  Multigrid multigrid(d.ours, options);
  const CoarseOperator coarse = multigrid.coarse_levels()[0].coarse;
  const auto products = [&] { return detail::state_of(coarse)->changes().links; };
  const auto clover = [&] {
    Values values(static_cast<std::size_t>(volume(coarse.lattice().local_box().extents) * 64));
    coarse.export_clover(values.data(), {});
    return values;
  };
  const std::int64_t before = products();
  Values expected = clover();
  for (const double mass : {2.0, -0.3}) {
    d.ours.set_mass(mass);
    multigrid.update();
  }
  EXPECT_EQ(products(), before);
  EXPECT_LT(distance_from_galerkin(multigrid, d.ours.in_f32()), 2e-4);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    expected[i] -= i % 64 % 9 == 0 ? 0.8 : 0;
  }
  EXPECT_LT(reference::relative_error(clover(), expected), 1e-14);

  // Its copy and the inverse have followed, if a solve goes as after a new product.
  const Solver solver = multigrid.solver({.fixed_steps = 2, .sources = 2});
  const Vector x(lattice, solver.shape());
  const double shifted = solver.solve(x, two_sources(solver)).true_residual;
  d.ours.set_links(source_of(d.plain.links, lattice.extents()));
  multigrid.update();
  EXPECT_EQ(products(), before + 1);
  EXPECT_NEAR(solver.solve(x, two_sources(solver)).true_residual / shifted, 1, 0.02);
}

TEST_P(CoarsestLevels, ANewTwistDoesTooButANewKappaCoarsensAgain) {
  const Lattice lattice(context(), {4, 2, 2, 2 * ranks()});
  Twins m = symmetric_twins(lattice, {.n = 4, .precision = Precision::f32, .twisted_mass = 0.1});
  Multigrid multigrid(m.ours, {.coarsenings = {{.vectors = 4}}, .links = Precision::f32});
  const auto products_after = [&](const std::function<void()>& change) {
    const detail::Changes& changes =
        detail::state_of(multigrid.coarse_levels()[0].coarse)->changes();
    const std::int64_t before = changes.links;
    change();
    multigrid.update();
    EXPECT_LT(distance_from_galerkin(multigrid, m.ours), 2e-6);
    return changes.links - before;
  };
  EXPECT_EQ(products_after([&] { m.ours.set_twisted_mass(-0.4); }), 0);
  EXPECT_EQ(products_after([&] { m.ours.set_kappa(0.5); }), 1);
  EXPECT_EQ(products_after([&] {
              Transfer p = multigrid.coarse_levels()[0].transfer;
              p.set_vectors(
                  stack_of(lattice, m.ours.shape(),
                           std::array{reference::random_field(1), reference::random_field(2),
                                      reference::random_field(3), reference::random_field(4)}));
            }),
            1);
}

/// It prints the totals of the counts in docs/multigrid.md.
TEST_P(CoarsestMessages, AnAgglomeratedLevelCostsOneGather) {
  if (ranks() == 1 || 16 % ranks() != 0 || detail::environment("HALOGRAPH_TEST_THREADS").empty()) {
    GTEST_SKIP() << "it counts the plain MPI messages of 2, 4, 8 or 16 ranks";
  }
  const Context by_mpi = context_with({.tuning = {.measure = false, .disable = {Policy::peer}}});
  const WilsonTwins d = wilson_twins(Lattice(by_mpi, {8, 8, 8, 8}), {.mass = -0.45, .csw = 1});
  const auto sends = [&](const std::function<void()>& work) {
    const MpiSpy spy;
    work();
    by_mpi.wait();
    return std::ranges::count(MpiSpy::calls(), true, &MpiCall::sends);
  };
  const auto in_an_iteration = [&](const Coarsening& level, Coarsest coarsest, bool agglomerate) {
    const Multigrid multigrid(
        d.ours,
        {.coarsenings = {level}, .coarsest = coarsest, .agglomerate = agglomerate, .deflate = 0});
    const auto in_steps = [&](int steps) {
      const Solver solver = multigrid.solver({.fixed_steps = steps});
      const Vector b = vector_of(d.ours.lattice(), solver.shape(), reference::random_field(1));
      const Vector x(b.lattice(), b.shape());
      solver.solve(x, b);
      return sends([&] { solver.solve(x, b); });
    };
    const std::int64_t count = (in_steps(6) - in_steps(2)) / 4;
    if (by_mpi.rank() == 0) {
      std::cout << to_string(coarsest) << (agglomerate ? ", agglomerated: " : ": ") << count
                << '\n';
    }
    return count;
  };
  const Coarsening level{.vectors = 4, .setup_passes = 1};
  const std::int64_t gathered = in_an_iteration(level, Coarsest::krylov, true);
  EXPECT_EQ(in_an_iteration(level, Coarsest::direct, true), gathered);
  EXPECT_GT(in_an_iteration(level, Coarsest::direct, false), gathered);
  EXPECT_GT(in_an_iteration(level, Coarsest::krylov, false), 2 * gathered);

  // The rest is the fine level's: eight Schur operators, and a sum.
  const SchurOperator schur(d.ours.in_f32());
  const std::vector<Vector> v = random_vectors(d.ours.lattice(), schur.shape(), 2, 1);
  schur.apply(v[0], v[1]);
  by_mpi.wait();
  const std::int64_t fine = 8 * sends([&] { schur.apply(v[0], v[1]); }) + ranks() - 1;
  EXPECT_EQ(gathered - fine, ranks() - 1);
}

} // namespace
} // namespace halograph::test
