// A set-up on links that change.

#include "solvers/multigrid/upkeep.hpp"
#include "support/fine.hpp"

#include <dynamics.hpp>

namespace halograph::test {
namespace {

HALOGRAPH_SUITE_ON_TARGETS(MultigridUpkeep);

/// Of ten digits.
void note_solve(detail::UpkeepLog& log, int iterations, double mass = 0) {
  log.note_solve({.mass = mass}, 1, {SolveStatus::converged, iterations, 1e-10, {1}});
}

TEST(UpkeepRule, APassIsDueOnceTheLossesAddUpToItsCost) {
  detail::UpkeepLog log(24);
  const double cost = log.report().pass_iterations;
  note_solve(log, 20);
  note_solve(log, 50, -0.1); // a lighter quark is not a stale set-up
  note_solve(log, 22);       // nor is a harder source
  log.note(Upkeep::update, true, 0.25);
  for (int lost = 0; lost < cost; lost += 5) {
    EXPECT_NEAR(log.report().lost_iterations, lost, 1e-9);
    EXPECT_EQ(log.report().advice, Upkeep::update);
    note_solve(log, 50, -0.1);
    note_solve(log, 25);
  }
  EXPECT_EQ(log.report().advice, Upkeep::improve);
  EXPECT_NEAR(log.report().slowdown, 1.25, 1e-9);
  log.note(Upkeep::improve, true, 1);
  EXPECT_EQ(std::tuple(log.report().advice, log.report().updates, log.report().lost_iterations,
                       log.report().seconds),
            std::tuple(Upkeep::update, 0, 0, std::array{0.25, 1.0, 0.0}));
}

TEST(UpkeepRule, ANewSetUpIsDueWhenPassesNoLongerHelpOrSolvesCollapse) {
  const auto advice_after = [](int when_improved, const SolveReport& latest, int solves) {
    detail::UpkeepLog log(24);
    note_solve(log, 20);
    log.note(Upkeep::improve, true, 0);
    note_solve(log, when_improved);
    log.note(Upkeep::update, true, 0);
    for (int i = 0; i < solves; ++i) {
      log.note_solve({}, 1, latest);
    }
    return log.report().advice;
  };
  EXPECT_EQ(advice_after(22, {SolveStatus::converged, 40, 1e-10, {1}}, 20), Upkeep::improve);
  EXPECT_EQ(advice_after(35, {SolveStatus::converged, 40, 1e-10, {1}}, 20), Upkeep::renew);
  EXPECT_EQ(advice_after(20, {SolveStatus::converged, 70, 1e-10, {1}}, 1), Upkeep::renew);
  EXPECT_EQ(advice_after(20, {SolveStatus::stagnated, 99, 1e-2, {1}}, 1), Upkeep::renew);
  EXPECT_EQ(advice_after(20, {SolveStatus::iteration_limit, 99, 1e-2, {1}}, 1), Upkeep::renew);
  EXPECT_EQ(advice_after(20, {SolveStatus::iteration_limit, 4, 1e-2, {1}}, 9), Upkeep::update);
  EXPECT_EQ(advice_after(20, {SolveStatus::stagnated, 99, 1e-15, {1}}, 1), Upkeep::update);
}

TEST(Dynamics, TheLeapfrogKeepsTheEnergyToSecondOrder) {
  const auto violation = [](int steps) {
    reference::Dynamics dynamics(
        {2, 2, 4, 4}, reference::values_of(reference::random_gauge(1, 0.3), 64 * 36), 6, 1);
    const double before = dynamics.energy();
    for (int i = 0; i < steps; ++i) {
      dynamics.step(0.2 / steps);
    }
    return dynamics.energy() - before;
  };
  EXPECT_NEAR(violation(16) / violation(32), 4, 0.2);
}

TEST_P(MultigridUpkeep, EachWayIsInPlaceAndTheDearerOnesWinIterationsBack) {
  const Lattice lattice(context(), {4, 4, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  WilsonTwins d = wilson_twins(lattice, {.mass = -0.25, .csw = 1, .twisted_mass = 0.01});
  const MultigridOptions options{
      .coarsenings = {{.vectors = 12, .smoothing_steps = 2}, {.vectors = 4}},
      .coarsest = Coarsest::direct,
      .agglomerate = true,
      .deflate = 0};
  Multigrid multigrid(d.ours, options);
  const Solver solver = multigrid.solver({}, {.dagger = true});
  const Vector b = vector_of(lattice, {12}, reference::random_field(b_seed));
  const Vector x(lattice, b.shape());
  const int fresh = solver.solve(x, b).iterations;
  const auto iterations = [&] {
    const std::int64_t captures = context().counters().captures;
    const SolveReport report = solver.solve(x, b);
    EXPECT_EQ(report.status, SolveStatus::converged);
    EXPECT_EQ(context().counters().captures, captures);
    return report.iterations;
  };
  const auto set_links = [&](std::uint32_t seed) {
    d.ours.set_links(source_of(d.plain.links = rough_gauge(lattice, seed), lattice.extents()));
  };

  std::vector<std::int64_t> bytes;
  for (std::uint32_t round = 0; round < 2; ++round) {
    set_links(2 + round);
    multigrid.update();
    const int stale = iterations();
    EXPECT_EQ(multigrid.report().upkeep.updates, 1);
    multigrid.improve(2);
    EXPECT_LT(iterations(), stale);
    set_links(1);
    multigrid.renew();
    EXPECT_EQ(iterations(), fresh);
    bytes.push_back(context().counters().device_bytes);
  }
  EXPECT_EQ(bytes[1], bytes[0]);
  EXPECT_THAT(multigrid.report().upkeep.seconds, testing::Each(testing::Gt(0)));
  EXPECT_THAT(message_of([&] { multigrid.improve(0); }), HasSubstr("passes is 0"));
}

TEST_P(MultigridUpkeep, TheRuleImprovesASetUpThatSolvesFindStale) {
  const Lattice lattice(context(), {4, 4, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  WilsonTwins d = wilson_twins(lattice, {.mass = -0.25, .csw = 1});
  Multigrid multigrid(d.ours,
                      {.coarsenings = {{.vectors = 8, .smoothing_steps = 2}}, .deflate = 2});
  const Solver solver = multigrid.solver();
  const Vector b = vector_of(lattice, {12}, reference::random_field(b_seed));
  const Vector x(lattice, b.shape());
  solver.solve(x, b);
  const int deflated = multigrid.report().deflated;
  d.ours.set_links(source_of(d.plain.links = rough_gauge(lattice, 2), lattice.extents()));
  EXPECT_EQ(multigrid.maintain(), Upkeep::update);
  int stale = 0;
  for (int i = 0; i < 20 && multigrid.report().upkeep.advice == Upkeep::update; ++i) {
    stale = solver.solve(x, b).iterations;
  }
  EXPECT_GT(multigrid.report().upkeep.slowdown, 1);
  EXPECT_EQ(multigrid.maintain(), Upkeep::improve);
  EXPECT_LT(solver.solve(x, b).iterations, stale);
  EXPECT_LT(residual_of(d.plain, x, b), 1.01e-10);
  EXPECT_EQ(multigrid.report().deflated, deflated);
}

} // namespace
} // namespace halograph::test
