// The stopping rules for a solution that falls by many orders of magnitude.

#include "support/systems.hpp"

#include <cmath>

namespace halograph::test {
namespace {

/// A heavy quark from a point. Its farthest slice is 1e-17 of its first.
class LocalRules : public OnTarget {
protected:
  static constexpr int slices = 24;
  static constexpr double mass = 20;

  static WilsonTwins heavy(Extents grid = {1, 1, 2, ranks()}) {
    return wilson_twins({context(), {2, 2, 2, slices}, {.grid = grid}}, {.mass = mass});
  }

  static reference::Field point(int slice) {
    return [=](std::int64_t i) { return i == std::int64_t{slice} * 8 * 12 ? 1.0 : 0.0; };
  }

  /// By the hopping series, whose rounding errors are small beside x on every site.
  static Values exact(const WilsonTwins& d) {
    Values x(std::size_t{slices} * 8 * 12);
    for (int term = 0; term < 30; ++term) {
      const Values image = reference::apply(d.plain, reference::field_of(x));
      for (std::int64_t i = 0; i < std::ssize(x); ++i) {
        x[i] += (point(0)(i) - image[i]) / (4 + mass);
      }
    }
    return x;
  }

  /// |a| / |b| over each run of `numbers` numbers.
  static std::vector<double> ratios(const Values& a, const Values& b, std::size_t numbers) {
    std::vector<double> all;
    for (std::size_t first = 0; first < a.size(); first += numbers) {
      const auto size2 = [&](const Values& of) {
        double sum = 0;
        for (const auto z : std::span(of).subspan(first, numbers)) {
          sum += std::norm(z);
        }
        return sum;
      };
      all.push_back(std::sqrt(size2(a) / size2(b)));
    }
    return all;
  }

  static double worst_slice(const Vector& x, const Values& right) {
    Values error = gathered(x);
    std::ranges::transform(error, right, error.begin(), std::minus());
    return std::ranges::max(ratios(error, right, right.size() / slices));
  }
};

INSTANTIATE_TEST_SUITE_P(, LocalRules, every_target(), testing::PrintToStringParamName());

TEST_P(LocalRules, MakeEverySliceRightWhereTheNormDoesNot) {
  const WilsonTwins d = heavy();
  const Values right = exact(d);
  const Vector b = vector_of(d.ours.lattice(), d.ours.shape(), point(0));
  const Vector x(b.lattice(), b.shape());
  const SchurOperator inner(d.ours.in_f32());
  EXPECT_THAT(Solver(d.ours, inner).solve(x, b).slice_residuals, testing::IsEmpty());
  EXPECT_GT(worst_slice(x, right), 0.1);
  for (const Method method : general_methods) {
    SCOPED_TRACE(name_of(method));
    const SolveReport report =
        Solver(d.ours, inner, {.method = method, .basis = 4, .slice_tolerance = 1e-8}).solve(x, b);
    EXPECT_EQ(report.status, SolveStatus::converged);
    EXPECT_THAT(report.slice_residuals,
                testing::AllOf(testing::SizeIs(slices), testing::Each(testing::Le(1e-8))));
    EXPECT_LT(worst_slice(x, right), 3e-8);
  }
  const SolveReport report = Solver(d.ours, {.heavy_quark_tolerance = 1e-8}).solve(x, b);
  EXPECT_EQ(report.status, SolveStatus::converged);
  EXPECT_LE(report.heavy_quark_residual, 1e-8);
  EXPECT_LT(worst_slice(x, right), 1e-8);
}

TEST_P(LocalRules, ReportWhatTheirFormulasSayAndCostNoStepOnceMet) {
  const WilsonTwins d = heavy();
  const reference::Field field = reference::random_field(b_seed);
  const Vector b = vector_of(d.ours.lattice(), d.ours.shape(), field);
  const Vector x(b.lattice(), b.shape());
  const int plain_steps = Solver(d.ours, {.tolerance = 1e-4}).solve(x, b).iterations;
  const SolveReport report =
      Solver(d.ours, {.tolerance = 1e-4, .slice_tolerance = 1e-3}).solve(x, b);
  EXPECT_EQ(report.iterations, plain_steps);

  const Values solution = gathered(x);
  Values r = reference::apply(d.plain, reference::field_of(solution));
  std::ranges::transform(gathered(b), r, r.begin(), std::minus());
  const std::vector<double> by_slice = ratios(r, solution, r.size() / slices);
  ASSERT_EQ(report.slice_residuals.size(), by_slice.size());
  for (int t = 0; t < slices; ++t) {
    EXPECT_NEAR(report.slice_residuals[t] / (by_slice[t] * norm(x) / norm(b)), 1, 1e-8);
  }
  double mean = 0;
  for (const double ratio : ratios(r, solution, 12)) {
    mean += ratio * ratio / (8 * slices);
  }
  EXPECT_NEAR(report.heavy_quark_residual / std::sqrt(mean), 1, 1e-8);
}

TEST_P(LocalRules, JudgeEachSourceByItselfAndGiveUpWhereTheyMust) {
  const WilsonTwins d = heavy({1, 1, 1, ranks()});
  const std::array<reference::Field, 3> fields{point(0), point(slices), reference::random_field(1)};
  const Vector b = stack_of(d.ours.lattice(), d.ours.shape(), fields);
  const Vector x(b.lattice(), b.shape());
  const Solver solver(d.ours, {.sources = 3, .slice_tolerance = 1e-8});
  EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged);
  EXPECT_LT(worst_slice(source_in(x, 0), exact(d)), 3e-8);
  const std::vector<SolveReport> each = solver.reports();
  EXPECT_EQ(each[1].iterations, 0);
  EXPECT_LT(each[2].iterations, each[0].iterations);

  const int too_few = each[0].iterations - 3;
  EXPECT_EQ(Solver(d.ours, {.max_iterations = too_few, .sources = 3, .slice_tolerance = 1e-8})
                .solve(x, b)
                .status,
            SolveStatus::iteration_limit);
  const SolveReport report = Solver(d.ours, {.sources = 3, .slice_tolerance = 1e-19}).solve(x, b);
  EXPECT_EQ(report.status, SolveStatus::stagnated);
  EXPECT_LT(report.iterations, 1000);
  EXPECT_THAT(message_of([&] { return Solver(d.ours, {.slice_tolerance = -1}); }),
              HasSubstr("slice_tolerance"));
  EXPECT_THAT(
      message_of([&] { return Solver(d.ours, {.fixed_steps = 2, .heavy_quark_tolerance = 1}); }),
      HasSubstr("fixed_steps"));
}

} // namespace
} // namespace halograph::test
