#include "support/fields.hpp"

#include <cmath>
#include <limits>

namespace halograph::test {
namespace {

/// |b - A x| / |b|, by the reference.
double plain_residual(const reference::Operator& m, const Vector& x, const Vector& b) {
  const auto solution = reference::field_of(gathered(x));
  return reference::relative_error(reference::apply(m, solution, solution), gathered(b));
}

class GcrTest : public OnTarget {
protected:
  static Lattice lattice() { return {context(), {2, 3, 2, 2 * ranks()}}; }

  static Vector source(const CoarseOperator& m, double amplitude = 1) {
    return vector_of(m.lattice(), m.shape(), reference::random_field(b_seed, amplitude));
  }
};

INSTANTIATE_TEST_SUITE_P(, GcrTest, every_target(), testing::PrintToStringParamName());

TEST_P(GcrTest, ReachesTheToleranceAndReportsTheTrueResidual) {
  const Twins m = shifted_twins(lattice(), {.n = 8}, 1.5);
  const Vector b = source(m.ours);
  const Vector x = source(m.ours, 1e3);
  for (const int basis : {1, 5, 16, 80}) {
    std::vector<double> history;
    const auto watch = [&](const SolveProgress& now) { history.push_back(now.true_residual); };
    const SolveReport report = Gcr(m.ours, {.basis = basis, .progress = watch}).solve(x, b);
    EXPECT_EQ(report.status, SolveStatus::converged);
    EXPECT_LE(report.true_residual, 1e-10);
    EXPECT_GT(report.true_residual, 1e-11) << "it went on past the step that converged";
    EXPECT_NEAR(plain_residual(m.plain, x, b), report.true_residual, 1e-15);
    EXPECT_EQ(std::ssize(history), (report.iterations + basis - 1) / basis);
    EXPECT_TRUE(std::ranges::is_sorted(history, std::greater{}));
  }
}

TEST_P(GcrTest, ASecondSolveRepeatsItsBitsWithNoCaptureOrAllocation) {
  const Twins m = shifted_twins(lattice(), {.n = 8}, 2);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  Gcr gcr(m.ours);
  gcr.solve(x, b);
  const Counters before = context().counters();
  gcr.solve(b, b);
  EXPECT_EQ(context().counters().captures, before.captures);
  EXPECT_EQ(context().counters().allocations, before.allocations);
  EXPECT_TRUE(gathered(x) == gathered(b));
}

TEST_P(GcrTest, LowPrecisionInsideStillMeetsTheToleranceOutside) {
  const Lattice split(context(), {2, 3, 2, 2 * ranks()}, {.grid = Extents{1, 1, 2, ranks()}});
  const Twins m = shifted_twins(split, {.n = 8}, 2);
  const Vector b = source(m.ours);
  const Vector x(split, b.shape());
  for (const Precision low : {Precision::f32, Precision::i16, Precision::i8}) {
    const Twins inner =
        shifted_twins(split, {.n = 8, .precision = Precision::f32, .links = low, .halo = low}, 2);
    EXPECT_EQ(Gcr(m.ours, inner.ours).solve(x, b).status, SolveStatus::converged) << to_string(low);
    EXPECT_LE(plain_residual(m.plain, x, b), 1.001e-10) << to_string(low);
  }
}

TEST_P(GcrTest, StopsAtTheIterationLimitInMidCycle) {
  const Twins m = shifted_twins(lattice(), {.n = 8}, 1.5);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  const SolveReport report = Gcr(m.ours, {.max_iterations = 5}).solve(x, b);
  EXPECT_EQ(report.status, SolveStatus::iteration_limit);
  EXPECT_EQ(report.iterations, 5);
  EXPECT_NEAR(plain_residual(m.plain, x, b), report.true_residual, 1e-14);
  const SolveReport whole_cycle = Gcr(m.ours, {.basis = 5, .max_iterations = 5}).solve(x, b);
  EXPECT_NEAR(whole_cycle.true_residual, report.true_residual, 1e-14);
  EXPECT_EQ(Gcr(m.ours, {.max_iterations = 0}).solve(x, b).true_residual, 1);
}

TEST_P(GcrTest, SolvesSourcesOfAnySize) {
  for (const auto& [precision, size] : {std::pair{Precision::f64, 1e-300},
                                        {Precision::f64, 1e300},
                                        {Precision::f32, 1e-30},
                                        {Precision::f32, 1e30}}) {
    const Twins m = shifted_twins(lattice(), {.n = 4, .precision = precision}, 2);
    const Vector x(m.ours.lattice(), m.ours.shape());
    EXPECT_EQ(Gcr(m.ours, {.tolerance = 1e-5}).solve(x, source(m.ours, size)).status,
              SolveStatus::converged);
    const Vector unscaled(x.lattice(), x.shape());
    axpy(1 / size, x, unscaled);
    EXPECT_LE(plain_residual(m.plain, unscaled, source(m.ours)), 1.1e-5) << size;
  }
}

TEST_P(GcrTest, AZeroSourceGivesZero) {
  const Twins m = shifted_twins(lattice(), {.n = 4}, 2);
  const Vector x = source(m.ours);
  const SolveReport report = Gcr(m.ours).solve(x, Vector(x.lattice(), x.shape()));
  EXPECT_EQ(report.status, SolveStatus::converged);
  EXPECT_EQ(report.iterations, 0);
  EXPECT_EQ(norm(x), 0);
}

TEST_P(GcrTest, ASystemSmallerThanTheBasisIsSolvedInItsDimension) {
  const Twins m = random_twins(Lattice(context(), {1, 1, 1, ranks()}), {.n = 2});
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  const SolveReport report = Gcr(m.ours).solve(x, b);
  EXPECT_EQ(report.status, SolveStatus::converged);
  EXPECT_LE(report.iterations, 2 * ranks() + 2);
  EXPECT_LE(plain_residual(m.plain, x, b), 1e-10);
}

TEST_P(GcrTest, AZeroOrOverflowingOperatorBreaksDownWithAFiniteAnswer) {
  for (const double amplitude : {0.0, 1e300}) {
    const Twins m = random_twins(lattice(), {.n = 4}, amplitude);
    const Vector x = source(m.ours);
    const SolveReport report = Gcr(m.ours).solve(x, source(m.ours));
    EXPECT_EQ(report.status, SolveStatus::breakdown);
    EXPECT_EQ(report.true_residual, 1);
    EXPECT_EQ(norm(x), 0);
  }
}

TEST_P(GcrTest, AToleranceBelowThePrecisionStagnates) {
  const Twins m = shifted_twins(lattice(), {.n = 8, .precision = Precision::f32}, 2);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  const SolveReport report = Gcr(m.ours).solve(x, b);
  EXPECT_EQ(report.status, SolveStatus::stagnated);
  EXPECT_LT(report.iterations, 1000);
  EXPECT_LE(plain_residual(m.plain, x, b), 1e-6);
}

TEST_P(GcrTest, BadArgumentsAreRefused) {
  const CoarseOperator m = shifted_twins(lattice(), {.n = 4}, 2).ours;
  const auto refusal = [&](const GcrOptions& options) {
    return message_of([&] { return Gcr(m, options); });
  };
  EXPECT_THAT(refusal({.basis = 0}), HasSubstr("basis"));
  EXPECT_THAT(refusal({.basis = 257}), HasSubstr("basis"));
  EXPECT_THAT(refusal({.tolerance = std::nan("")}), HasSubstr("tolerance"));
  EXPECT_THAT(refusal({.max_iterations = -1}), HasSubstr("max_iterations"));
  EXPECT_THAT(message_of([&] { return Gcr(m, CoarseOperator(m.lattice(), {.n = 6})); }),
              HasSubstr("inner"));
  const Vector b = source(m);
  EXPECT_EQ(message_of([&] { Gcr(m).solve(b, Vector(m.lattice(), {.n = 6})); }),
            "b has n = 6, not 4");
  axpy(std::numeric_limits<double>::quiet_NaN(), b, b);
  EXPECT_EQ(message_of([&] { Gcr(m).solve(source(m), b); }), "b is not finite");
}

TEST_P(GcrTest, SolvesTheRealOperatorInAsManyStepsAsNumpy) {
  const auto folder = shared_data("coarse/wilson_2x2x4x4_n48");
  if (!std::filesystem::exists(folder)) {
    GTEST_SKIP() << folder << " is absent";
  }
  if (64 % ranks() != 0) {
    GTEST_SKIP() << ranks() << " ranks cannot share its 64 sites";
  }
  const OperatorFiles files = open_operator(folder);
  CoarseOperator m(Lattice(context(), files.extents), {.n = files.n});
  m.set_links(files.links, files.clover);
  const Vector x(m.lattice(), m.shape());
  const Vector expected(m.lattice(), m.shape());
  fill(x, Source::npy(folder / "source.npy"));
  fill(expected, Source::npy(folder / "solution.npy"));
  const SolveReport report = Gcr(m).solve(x, x);
  EXPECT_EQ(report.status, SolveStatus::converged);
  EXPECT_NEAR(report.iterations, 339, 2);
  EXPECT_LE(reference::relative_error(gathered(x), gathered(expected)), 1e-8);
}

} // namespace
} // namespace halograph::test
