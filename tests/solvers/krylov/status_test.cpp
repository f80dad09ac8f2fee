// Solves that cannot go the usual way each end in a status.

#include "support/systems.hpp"

#include <malloc.h>

#include <cmath>

namespace halograph::test {
namespace {

using Statuses = SolverTest;
INSTANTIATE_TEST_SUITE_P(, Statuses, every_target(), testing::PrintToStringParamName());

/// An operator of a driver's own, which multiplies by a number.
class Multiple final : public LinearOperator {
public:
  Multiple(Lattice lattice, double factor, int n = 4)
      : lattice_(std::move(lattice)), factor_(factor), n_(n) {}

  [[nodiscard]] const Lattice& lattice() const override { return lattice_; }
  [[nodiscard]] VectorShape shape() const override { return {.n = n_}; }

  void record(Program& program, const Vector& out, const Vector& in) const override {
    record_axpby(program, factor_, in, 0, out);
  }

private:
  Lattice lattice_;
  double factor_;
  int n_;
};

TEST_P(Statuses, TheIterationLimitHoldsInMidCycle) {
  const Twins m = shifted_twins(split(), {.n = 8}, 1.5);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  for (const Method method : general_methods) {
    for (const int limit : {0, 5}) {
      const SolveReport report =
          Solver(m.ours, {.method = method, .max_iterations = limit, .basis = 3}).solve(x, b);
      EXPECT_EQ(report.status, SolveStatus::iteration_limit) << name_of(method);
      EXPECT_EQ(report.iterations, limit);
      EXPECT_NEAR(plain_residual(m.plain, x, b), report.true_residual, 1e-14);
    }
  }
}

TEST_P(Statuses, AZeroSourceGivesZero) {
  const Twins m = shifted_twins(whole(), {.n = 4}, 2);
  const Vector nothing(m.ours.lattice(), m.ours.shape());
  for (const Method method : general_methods) {
    for (const SolverOptions& options :
         {SolverOptions{.method = method}, SolverOptions{.method = method, .initial_guess = true},
          SolverOptions{.method = method, .fixed_steps = 3}}) {
      const Vector x = source(m.ours);
      const SolveReport report = Solver(m.ours, SchurOperator(m.ours), options).solve(x, nothing);
      EXPECT_EQ(report.status, SolveStatus::converged) << name_of(method);
      EXPECT_EQ(report.iterations, 0);
      EXPECT_EQ(report.true_residual, 0);
      EXPECT_EQ(maximum(x), 0);
    }
  }
}

TEST_P(Statuses, ABasisOfDeficientRankStillGivesTheAnswer) {
  const Twins tiny = random_twins(Lattice(context(), {1, 1, 1, ranks()}), {.n = 2});
  const Multiple twice(split(), 2);
  for (const Method method : {Method::gcr, Method::ca_gcr, Method::bicgstab}) {
    SCOPED_TRACE(name_of(method));
    const Vector b = source(tiny.ours);
    const Vector x(b.lattice(), b.shape());
    EXPECT_EQ(Solver(tiny.ours, {.method = method}).solve(x, b).status, SolveStatus::converged);
    EXPECT_LE(plain_residual(tiny.plain, x, b), 1e-10);

    const Vector y = source(twice, 2);
    const SolveReport report = Solver(twice, {.method = method}).solve(y, y);
    EXPECT_EQ(report.status, SolveStatus::converged);
    EXPECT_EQ(report.iterations, 1);
    EXPECT_LE(reference::relative_error(gathered(y), gathered(source(twice))), 1e-14);
  }
}

TEST_P(Statuses, AZeroOrOverflowingOperatorBreaksDownWithAFiniteAnswer) {
  for (const double amplitude : {0.0, 1e300}) {
    const Twins m = random_twins(whole(), {.n = 4}, amplitude);
    for (const Method method : general_methods) {
      const Vector x = source(m.ours);
      const SolveReport report = Solver(m.ours, {.method = method}).solve(x, x);
      EXPECT_EQ(report.status, SolveStatus::breakdown) << name_of(method) << " " << amplitude;
      EXPECT_EQ(report.true_residual, 1);
      EXPECT_EQ(maximum(x), 0);
    }
  }
  const Multiple negative(whole(), -1);
  const Vector x = source(negative);
  EXPECT_EQ(Solver(negative, {.method = Method::cg}).solve(x, x).status, SolveStatus::breakdown);
}

TEST_P(Statuses, ANaNIsReportedAndDoesNotSpoilTheNextSolve) {
  const Twins m = shifted_twins(split(), {.n = 4}, 2);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  const Vector bad = source(m.ours);
  scale(std::nan(""), bad.view(Parity::odd));
  for (const Method method : general_methods) {
    SCOPED_TRACE(name_of(method));
    const Solver solver(m.ours, SchurOperator(m.ours), {.method = method, .initial_guess = true});
    zero(x);
    const SolveReport report = solver.solve(x, bad);
    EXPECT_EQ(report.status, SolveStatus::not_finite);
    EXPECT_EQ(report.true_residual, HUGE_VAL);
    copy(x, bad);
    EXPECT_EQ(solver.solve(x, b).status, SolveStatus::not_finite);
    zero(x);
    EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged);
  }
  const Multiple poison(b.lattice(), std::nan(""));
  EXPECT_EQ(Solver(poison).solve(x, b).status, SolveStatus::not_finite);
  EXPECT_EQ(Solver(m.ours, {.preconditioner = &poison}).solve(x, b).status, SolveStatus::breakdown);
  const Multiple faint(b.lattice(), 1e-100); // so that only the solution overflows
  EXPECT_EQ(Solver(faint).solve(x, source(faint, 1e300)).status, SolveStatus::not_finite);
}

TEST_P(Statuses, AToleranceBelowThePrecisionStagnates) {
  const Twins m = shifted_twins(whole(), {.n = 8, .precision = Precision::f32}, 2);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  for (const Method method : general_methods) {
    const SolveReport report = Solver(m.ours, {.method = method}).solve(x, b);
    EXPECT_EQ(report.status, SolveStatus::stagnated) << name_of(method);
    EXPECT_LT(report.iterations, 1000);
    EXPECT_LE(plain_residual(m.plain, x, b), 1e-6);
  }
}

TEST_P(Statuses, ASolutionThatUnderflowsIsNotCalledConverged) {
  const CoarseOperator m = shifted_twins(whole(), {.n = 4, .precision = Precision::f32}, 1e15).ours;
  const Solver solver(m, {.tolerance = 1e-5});
  const Vector x(m.lattice(), m.shape());
  EXPECT_EQ(solver.solve(x, source(m, 1e-28)).status, SolveStatus::underflow);
  EXPECT_EQ(solver.solve(x, source(m, 1e-20)).status, SolveStatus::converged);
  EXPECT_THAT(message_of([&] { return source(m, 1e-44); }), HasSubstr("too small for f32"));
}

TEST_P(Statuses, APreconditionedSolveThatCrawlsStagnatesSoon) {
  // With the eigenvalues 1 +- 40 i, each step of GCR(1) gains 0.03%, however long it goes on.
  const Twins m = twins_of(
      whole(), {.n = 2}, [](std::int64_t /*i*/) { return 0.0; },
      [](std::int64_t i) { return std::array{1.0, 40.0, -40.0, 1.0}.at(i % 4); });
  const Vector b = vector_of(m.ours.lattice(), m.ours.shape(), [](std::int64_t) { return 1.0; });
  const Vector x(b.lattice(), b.shape());
  const Multiple same(b.lattice(), 1, 2);
  const SolveReport report = Solver(m.ours, {.basis = 1, .preconditioner = &same}).solve(x, b);
  EXPECT_EQ(report.status, SolveStatus::stagnated);
  EXPECT_LT(report.iterations, 300);
  EXPECT_LT(report.true_residual, 0.999);
}

TEST_P(Statuses, AnIndefiniteSystemStagnatesLongBeforeTheLimit) {
  const Twins m = random_twins(whole(), {.n = 8});
  const Vector x = source(m.ours);
  for (const Method method : {Method::gcr, Method::ca_gcr, Method::mr}) {
    const SolveReport report =
        Solver(m.ours, {.method = method, .basis = 2}).solve(x, source(m.ours));
    EXPECT_THAT(report.status, testing::AnyOf(SolveStatus::stagnated, SolveStatus::breakdown));
    EXPECT_LT(report.iterations, 1000) << name_of(method);
    EXPECT_NEAR(plain_residual(m.plain, x, source(m.ours)), report.true_residual, 1e-12);
  }
}

TEST_P(Statuses, ASingularCloverTermIsNamed) {
  const Twins good = shifted_twins(split(), {.n = 4}, 2);
  const Extents site{0, 1, 1, 2 * ranks() - 1};
  const std::int64_t bad = reference::site_index(good.plain.lattice, site);
  Twins m = twins_of(good.ours.lattice(), {.n = 4}, good.plain.links,
                     [&](std::int64_t i) { return i / 4 == 4 * bad ? 0 : good.plain.clover(i); });
  const Solver solver(m.ours, SchurOperator(m.ours));
  const Vector x = source(m.ours);
  for (const Solver& each : {solver, Solver(m.ours, {.preconditioner = &solver})}) {
    const SolveReport report = each.solve(x, source(m.ours));
    EXPECT_EQ(report.status, SolveStatus::singular);
    EXPECT_EQ(report.singular_site, site);
    EXPECT_EQ(maximum(x), 0);
  }
  m.ours.set_twisted_mass(1);
  EXPECT_EQ(solver.solve(x, source(m.ours)).status, SolveStatus::converged);
}

TEST_P(Statuses, TheHeapDoesNotGrowWithTheNumberOfSolves) {
  const auto heap = [] { return static_cast<double>(::mallinfo2().uordblks); };
  if (heap() == 0 || ranks() > 1) {
    GTEST_SKIP() << "it takes one rank, and an allocator that says what it holds";
  }
  const CoarseOperator m = shifted_twins(whole(), {.n = 2}, 2).ours;
  const Vector b = source(m);
  const Vector x(b.lattice(), b.shape());
  const Solver solver(m, {.method = Method::mr, .fixed_steps = 16});
  const auto heap_after = [&](int solves) {
    for (int i = 0; i < solves; ++i) {
      solver.solve(x, b);
    }
    return heap();
  };
  const double settled = heap_after(16);
  EXPECT_LT(heap_after(256) - settled, 64e3);
}

TEST_P(Statuses, BadArgumentsAreRefused) {
  const CoarseOperator m = shifted_twins(whole(), {.n = 4}, 2).ours;
  const auto refusal = [&](const SolverOptions& options) {
    return message_of([&] { return Solver(m, options); });
  };
  const Solver global(m);
  const SchurOperator half(m);
  EXPECT_THAT(refusal({.basis = 0}), HasSubstr("basis"));
  EXPECT_THAT(refusal({.basis = 257}), HasSubstr("to 256"));
  EXPECT_THAT(refusal({.method = Method::ca_gcr, .basis = 33}), HasSubstr("to 32"));
  EXPECT_THAT(refusal({.tolerance = std::nan("")}), HasSubstr("tolerance"));
  EXPECT_THAT(refusal({.max_iterations = -1}), HasSubstr("max_iterations"));
  EXPECT_THAT(refusal({.fixed_steps = 0}), HasSubstr("fixed_steps"));
  EXPECT_THAT(refusal({.relaxation = 2}), HasSubstr("relaxation"));
  EXPECT_THAT(refusal({.method = Method::cg, .preconditioner = &m}), HasSubstr("only GCR"));
  EXPECT_THAT(refusal({.preconditioner = &half}), HasSubstr("preconditioner"));
  EXPECT_THAT(refusal({.domain_local = true, .preconditioner = &global}),
              HasSubstr("domain-local"));
  EXPECT_THAT(message_of([&] { return Solver(m, NormalOperator(half)); }), HasSubstr("inner"));
  EXPECT_THAT(message_of([&] { return Solver(Multiple(whole(), 1), {.method = Method::cgnr}); }),
              HasSubstr("no adjoint"));
  EXPECT_THAT(message_of([&] { return global.report(); }), HasSubstr("no solve"));
  EXPECT_EQ(message_of([&] { global.solve(source(m), Vector(m.lattice(), {.n = 6})); }),
            "b has n = 6, not 4");
}

} // namespace
} // namespace halograph::test
