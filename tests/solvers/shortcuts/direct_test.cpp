#include "support/systems.hpp"

namespace halograph::test {
namespace {

using DirectSolves = SolverTest;
INSTANTIATE_TEST_SUITE_P(, DirectSolves, every_target(), testing::PrintToStringParamName());

const SolverOptions direct{.method = Method::direct};

TEST_P(DirectSolves, OneStepAgreesWithADenseSolve) {
  const Extents odd{1, 3, 1, 3 * ranks()};
  for (const Lattice& lattice : {whole(), split(), Lattice(context(), odd)}) {
    const Twins m = random_twins(lattice, {.n = 6, .twisted_mass = 0.1}); // hopeless for GCR(16)
    for (const int sources : {1, 13}) {
      const SolverOptions options{.method = Method::direct, .sources = sources};
      const Solver solver = lattice.extents() == odd || sources == 1
                                ? Solver(m.ours, options)
                                : Solver(m.ours, SchurOperator(m.ours), options);
      const Vector b = stack_of(lattice, solver.shape(), uneven_fields(sources, 1));
      const Vector x(lattice, b.shape());
      const SolveReport report = solver.solve(x, b);
      EXPECT_EQ(std::tuple(report.status, report.iterations, report.fell_back),
                std::tuple(SolveStatus::converged, 1, false));
      EXPECT_LT(dense_error(m.plain, x, b), 1e-10);
    }
  }
}

TEST_P(DirectSolves, AnInverseInF32IsRefinedAndFollowsItsOperator) {
  const Lattice lattice = split();
  Twins m = shifted_twins(lattice, {.n = 4}, 0.8);
  Twins rough = shifted_twins(lattice, {.n = 4, .precision = Precision::f32}, 0.8);
  const Solver solver(m.ours, SchurOperator(rough.ours), {.method = Method::direct, .sources = 7});
  const Vector b = stack_of(lattice, solver.shape(), uneven_fields(7, 1));
  const Vector x(lattice, b.shape());
  const auto after = [&](const std::function<void(CoarseOperator&)>& change) {
    change(m.ours);
    change(rough.ours);
    EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged);
    EXPECT_THAT(solver.reports()[5].iterations, testing::AllOf(testing::Ge(2), testing::Le(4)));
    EXPECT_LT(plain_residual(m.plain, source_in(x, 5), source_in(b, 5)), 1.01e-10);
  };
  after([](CoarseOperator&) {});
  after([&](CoarseOperator& each) { each.set_kappa(m.plain.kappa = 1.3); });
  after([&](CoarseOperator& each) { each.set_twisted_mass(m.plain.twisted_mass = 0.4); });
  m.plain.links = reference::random_field(9, 0.2);
  after([&](CoarseOperator& each) {
    each.set_links(source_of(m.plain.links, lattice.extents()),
                   source_of(m.plain.clover, lattice.extents()));
  });
}

TEST_P(DirectSolves, NoCloverTermIsNoObstacle) {
  const Twins m = twins_of(whole(), {.n = 2}, reference::random_field(links_seed),
                           [](std::int64_t) { return 0.0; });
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  EXPECT_EQ(Solver(m.ours, direct).solve(x, b).iterations, 1);
  EXPECT_LT(dense_error(m.plain, x, b), 1e-10);
  EXPECT_EQ(Solver(m.ours, SchurOperator(m.ours), direct).solve(x, b).status,
            SolveStatus::singular);
}

TEST_P(DirectSolves, ASingularOperatorFallsBackToGcrForAsLongAsItIs) {
  for (const auto& [precision, near] :
       {std::pair(Precision::f64, 1.0), {Precision::f32, 1 - 1e-8}}) {
    Twins m = laplacian_twins(split(), {.n = 2, .precision = precision}, 0);
    const Solver solver(m.ours, {.method = Method::direct, .tolerance = 1e-5});
    const Vector x = source(m.ours);
    const Vector b(x.lattice(), x.shape());
    m.ours.apply(b, x); // so that there is a solution
    for (const double kappa : {near, 0.9, near}) {
      m.ours.set_kappa(m.plain.kappa = kappa);
      const SolveReport report = solver.solve(x, b);
      EXPECT_EQ(report.status, SolveStatus::converged);
      EXPECT_EQ(report.fell_back, kappa == near);
      EXPECT_EQ(report.iterations > 2, kappa == near);
      EXPECT_LT(plain_residual(m.plain, x, b), 1.1e-5);
    }
    m.ours.set_kappa(1);
    EXPECT_NE(solver.solve(x, source(m.ours)).status, SolveStatus::converged);
  }
}

TEST_P(DirectSolves, WhatDoesNotFitIsRefusedBeforeAnyWork) {
  const CoarseOperator large(Lattice(context(), {8, 8, 8, 18 * ranks()}), {.n = 2});
  const CoarseOperator m(whole(), {.n = 2});
  const Solver smoother(m, {.fixed_steps = 1});
  const std::int64_t allocations = context().counters().allocations;
  EXPECT_THAT(message_of([&] { Solver(large, direct); }), HasSubstr("too large: a direct solve"));
  EXPECT_THAT(message_of([&] { Solver(smoother, direct); }), HasSubstr("must see their changes"));
  EXPECT_THAT(message_of([&] { Solver(m, {.method = Method::direct, .domain_local = true}); }),
              HasSubstr("domain_local"));
  EXPECT_THAT(
      message_of([&] { Solver(m, {.method = Method::direct, .preconditioner = &smoother}); }),
      HasSubstr("only GCR"));
  EXPECT_EQ(context().counters().allocations, allocations);
}

} // namespace
} // namespace halograph::test
