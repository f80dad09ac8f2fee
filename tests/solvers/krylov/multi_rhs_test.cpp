// Solves for several sources at once.

#include "support/systems.hpp"

namespace halograph::test {
namespace {

using SolvedSources = SolverTest;
INSTANTIATE_TEST_SUITE_P(, SolvedSources, every_target(), testing::PrintToStringParamName());

TEST_P(SolvedSources, EachStopsByItsOwnTestAsItWouldAlone) {
  int i = 0;
  for (const Method method : general_methods) {
    SCOPED_TRACE(name_of(method));
    const Lattice lattice = i % 2 == 0 ? split() : whole();
    const Twins m = (i++ % 3 == 0 ? symmetric_twins : shifted_twins)(lattice, {.n = 4}, 3);
    const SchurOperator schur(m.ours);
    const LinearOperator& inner = i > 3 ? static_cast<const LinearOperator&>(m.ours) : schur;
    SolverOptions options{.method = method, .basis = 4, .initial_guess = true};
    const Solver alone(m.ours, inner, options);
    options.sources = 5;
    const Solver together(m.ours, inner, options);

    // The last source starts near its solution, and so needs fewer steps.
    const Vector b = stack_of(lattice, m.ours.shape(), uneven_fields(options.sources, 10));
    const Vector x(lattice, b.shape());
    const Vector near(lattice, m.ours.shape());
    Solver(m.ours, {.tolerance = 1e-6}).solve(near, source_in(b, 4));
    copy_source(x, 4, near, 0);
    const Vector start(lattice, b.shape());
    copy(start, x);

    EXPECT_EQ(together.solve(x, b).status, SolveStatus::converged);
    const std::vector<SolveReport> reports = together.reports();
    ASSERT_EQ(reports.size(), 5U);
    for (int k = 0; k < options.sources; ++k) {
      EXPECT_NEAR(reports[k].iterations,
                  alone.solve(source_in(start, k), source_in(b, k)).iterations, 1);
      EXPECT_NEAR(plain_residual(m.plain, source_in(x, k), source_in(b, k)),
                  reports[k].true_residual, 1e-14);
      EXPECT_LE(reports[k].true_residual, 1e-10);
      EXPECT_EQ(std::ssize(reports[k].history), reports[k].iterations + 1);
    }
    EXPECT_EQ(reports[1].iterations, 0);
    EXPECT_EQ(norms(x)[1], 0);
    EXPECT_LT(reports[4].iterations, reports[3].iterations);
  }
}

TEST_P(SolvedSources, SeventeenMeetAnF64ToleranceWithI16LinksAndAPreconditioner) {
  const Lattice lattice = split();
  const Twins m = shifted_twins(lattice, {.n = 4}, 2);
  const CoarseOperator rough =
      shifted_twins(
          lattice,
          {.n = 4, .precision = Precision::f32, .links = Precision::i16, .halo = Precision::i16}, 2)
          .ours;
  const Solver smoother(
      rough, {.method = Method::mr, .fixed_steps = 2, .domain_local = true, .sources = 17});
  const Solver solver(m.ours, rough, {.preconditioner = &smoother, .sources = 17});
  const Vector b = stack_of(lattice, m.ours.shape(), uneven_fields(17, 10));
  const Vector x(lattice, b.shape());
  EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged);
  for (int k = 0; k < 17; ++k) {
    EXPECT_LE(plain_residual(m.plain, source_in(x, k), source_in(b, k)), 1.001e-10) << k;
  }
}

TEST_P(SolvedSources, OneThatIsNotFiniteSpoilsNoOther) {
  const Lattice lattice = split();
  const Twins m = shifted_twins(lattice, {.n = 4}, 2);
  const Vector b = stack_of(lattice, m.ours.shape(), uneven_fields(4, 10));
  const Vector bad = source(m.ours);
  scale(std::numeric_limits<double>::quiet_NaN(), bad);
  copy_source(b, 2, bad, 0);
  const Vector x(lattice, b.shape());
  const Solver solver(m.ours, SchurOperator(m.ours), {.sources = 4});
  EXPECT_EQ(solver.solve(x, b).status, SolveStatus::not_finite);
  for (const int k : {0, 1, 3}) {
    EXPECT_EQ(solver.reports()[k].status, SolveStatus::converged);
    EXPECT_LE(plain_residual(m.plain, source_in(x, k), source_in(b, k)), 1.001e-10);
  }
}

TEST_P(SolvedSources, ASingularCloverIsInEveryReport) {
  const CoarseOperator zero(whole(), {.n = 2});
  const Vector x(zero.lattice(), {.n = 2, .sources = 2});
  const Solver solver(zero, SchurOperator(zero), {.sources = 2});
  EXPECT_EQ(solver.solve(x, x).status, SolveStatus::singular);
  EXPECT_EQ(solver.reports().at(1).singular_site, Extents{});
}

TEST_P(SolvedSources, AnOperatorOrVectorWithAnotherNumberIsRefused) {
  const CoarseOperator m = shifted_twins(whole(), {.n = 2}, 2).ours;
  const Solver single(m);
  EXPECT_EQ(message_of([&] { return Solver(m, {.preconditioner = &single, .sources = 3}); }),
            "the preconditioner does not take sources = 3");
  const Vector three(m.lattice(), {.n = 2, .sources = 3});
  EXPECT_EQ(message_of([&] { return single.solve(three, three); }), "x has sources = 3, not 1");
  EXPECT_THAT(message_of([&] { return Solver(m, {.sources = 0}); }), HasSubstr("from 1 to 4096"));
}

} // namespace
} // namespace halograph::test
