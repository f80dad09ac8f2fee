// Solves that succeed.

#include "support/delay.hpp"
#include "support/systems.hpp"

#include <cmath>

namespace halograph::test {
namespace {

using namespace std::chrono_literals;

using Solvers = SolverTest;
INSTANTIATE_TEST_SUITE_P(, Solvers, every_target(), testing::PrintToStringParamName());

using CapturedSolvers = SolverTest;
INSTANTIATE_TEST_SUITE_P(, CapturedSolvers, testing::Values(Target::cuda_captured),
                         testing::PrintToStringParamName());

TEST_P(Solvers, EachMethodAgreesWithADenseSolveWithAndWithoutEvenOdd) {
  for (const Lattice& lattice : {whole(), split()}) {
    const Twins m = shifted_twins(lattice, {.n = 4, .twisted_mass = 0.1}, 2);
    const Vector b = source(m.ours);
    const Values exact = dense_solution(map_of(m.plain), gathered(b));
    int form = 0;
    for (const Method method : general_methods) {
      const SolverOptions options{.method = method, .basis = 6};
      const SchurOperator schur(m.ours, {static_cast<Parity>(form % 2), form / 2 % 2 == 0});
      ++form;
      for (const Solver& solver : {Solver(m.ours, options), Solver(m.ours, schur, options)}) {
        SCOPED_TRACE(name_of(method));
        const Vector x = source(m.ours, 1e3);
        const SolveReport report = solver.solve(x, b);
        EXPECT_EQ(report.status, SolveStatus::converged);
        EXPECT_LE(report.true_residual, 1e-10);
        EXPECT_NEAR(plain_residual(m.plain, x, b), report.true_residual, 1e-15);
        EXPECT_LE(reference::relative_error(gathered(x), exact), 1e-9);
        ASSERT_EQ(std::ssize(report.history), report.iterations + 1);
        EXPECT_EQ(report.history.front(), 1);
        EXPECT_EQ(report.history.back(), report.true_residual);
      }
    }
  }
}

TEST_P(Solvers, CgAgreesWithADenseSolveOfTheNormalOperator) {
  const Twins m = shifted_twins(split(), {.n = 4}, 2);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  EXPECT_EQ(Solver(NormalOperator(m.ours), {.method = Method::cg}).solve(x, b).status,
            SolveStatus::converged);
  const auto normal = [&](const Values& v) { return map_of(m.plain, true)(map_of(m.plain)(v)); };
  EXPECT_LE(reference::relative_error(gathered(x), dense_solution(normal, gathered(b))), 1e-9);
}

TEST_P(Solvers, GcrCaGcrAndMrTakeTheTextbooksSteps) {
  const Twins m = shifted_twins(whole(), {.n = 8}, 1.2);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  for (const auto& [method, basis, steps] : {std::tuple{Method::gcr, 1, 5},
                                             {Method::gcr, 5, 13},
                                             {Method::gcr, 40, 37},
                                             {Method::ca_gcr, 4, 11},
                                             {Method::ca_gcr, 8, 3},
                                             {Method::mr, 1, 7}}) {
    const SolveReport report =
        Solver(m.ours, {.method = method, .fixed_steps = steps, .basis = basis}).solve(x, b);
    EXPECT_EQ(report.status, SolveStatus::completed);
    EXPECT_EQ(report.iterations, steps);
    EXPECT_NEAR(plain_residual(m.plain, x, b), report.true_residual, 1e-14);
    EXPECT_LE(reference::relative_error(gathered(x),
                                        reference::gcr(map_of(m.plain), gathered(b), basis, steps)),
              1e-10)
        << name_of(method) << ", basis " << basis;
  }
}

TEST_P(Solvers, EvenOddCaGcrKeepsUpWithGcrOverALongBasisInF32) {
  const Twins m = shifted_twins(whole(), {.n = 24, .precision = Precision::f32}, 1);
  const SchurOperator schur(m.ours);
  const Vector b = source(schur);
  const Vector x(b.lattice(), b.shape());
  const auto history = [&](Method method) {
    return Solver(schur, {.method = method, .fixed_steps = 24, .basis = 16}).solve(x, b).history;
  };
  const std::vector<double> expected = history(Method::gcr);
  EXPECT_GT(expected.back(), 1e-4) << "this system is too easy to tell";
  EXPECT_THAT(history(Method::ca_gcr), testing::Pointwise(testing::DoubleNear(1e-6), expected));
}

TEST_P(Solvers, RelaxationScalesAnMrStep) {
  const Twins m = shifted_twins(whole(), {.n = 4}, 2);
  const Vector x = source(m.ours);
  Values expected = reference::gcr(map_of(m.plain), gathered(x), 1, 1);
  std::ranges::transform(expected, expected.begin(), [](auto z) { return 0.85 * z; });
  Solver(m.ours, {.method = Method::mr, .fixed_steps = 1, .relaxation = 0.85}).solve(x, x);
  EXPECT_LE(reference::relative_error(gathered(x), expected), 1e-14);
}

TEST_P(Solvers, ASolveStopsAtTheStepThatConverges) {
  const Twins m = shifted_twins(whole(), {.n = 8}, 1.8);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  for (const Method method : general_methods) {
    Solver solver(m.ours, {.method = method, .basis = 7});
    for (const double tolerance : {0.1, 1e-3, 1e-7}) {
      solver.set_tolerance(tolerance);
      const SolveReport report = solver.solve(x, b);
      EXPECT_LE(plain_residual(m.plain, x, b), tolerance) << name_of(method);
      EXPECT_EQ(std::ranges::count_if(report.history, [&](double r) { return r <= tolerance; }), 1)
          << name_of(method);
    }
  }
}

TEST_P(Solvers, ASecondSolveNeedsNoCaptureOrAllocation) {
  const Twins m = shifted_twins(whole(), {.n = 8}, 2);
  const Twins low = shifted_twins(
      m.ours.lattice(), {.n = 8, .precision = Precision::f32, .links = Precision::i16}, 2);
  const auto v = random_vectors(m.ours.lattice(), m.ours.shape(), 4, 1);
  copy(v[3], v[1]);
  for (const Method method : general_methods) {
    SCOPED_TRACE(name_of(method));
    Solver solver(m.ours, SchurOperator(low.ours), {.method = method, .basis = 4});
    solver.solve(v[0], v[1]);
    const Counters before = context().counters();
    EXPECT_EQ(solver.solve(v[2], v[3]).status, SolveStatus::converged);
    solver.set_tolerance(1e-3);
    EXPECT_GT(solver.solve(v[1], v[0]).true_residual, 1e-6);
    EXPECT_EQ(context().counters().captures, before.captures);
    EXPECT_EQ(context().counters().allocations, before.allocations);
    EXPECT_EQ(gathered(v[2]), gathered(v[0]));
    copy(v[1], v[3]);
  }
}

TEST_P(Solvers, LowPrecisionInsideStillMeetsTheToleranceOutside) {
  const Twins m = shifted_twins(split(), {.n = 8}, 2);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  for (const Precision low : {Precision::f32, Precision::i16, Precision::i8}) {
    const Twins inner = shifted_twins(
        b.lattice(), {.n = 8, .precision = Precision::f32, .links = low, .halo = low}, 2);
    for (const Method method : general_methods) {
      const SolverOptions options{.method = method, .basis = 8};
      const Solver solver = low == Precision::i16
                                ? Solver(m.ours, SchurOperator(inner.ours), options)
                                : Solver(m.ours, inner.ours, options);
      EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged) << name_of(method);
      EXPECT_LE(plain_residual(m.plain, x, b), 1.001e-10) << name_of(method) << to_string(low);
    }
  }
}

TEST_P(Solvers, AnInitialGuessIsContinuedFrom) {
  const Twins m = shifted_twins(split(), {.n = 4}, 2);
  const Vector b = source(m.ours, 1e5);
  const Vector x(b.lattice(), b.shape());
  const SolveReport rough = Solver(m.ours, {.tolerance = 1e-6}).solve(x, b);
  const Solver refine(m.ours, SchurOperator(m.ours), {.initial_guess = true});
  const SolveReport fine = refine.solve(x, b);
  EXPECT_NEAR(fine.history.front(), rough.true_residual, 1e-15);
  EXPECT_LE(plain_residual(m.plain, x, b), 1.001e-10);
  const Values solved = gathered(x);
  EXPECT_EQ(refine.solve(x, b).iterations, 0);
  EXPECT_EQ(gathered(x), solved);
}

TEST_P(Solvers, ASolverPreconditionsGcr) {
  const Twins m = shifted_twins(whole(), {.n = 8}, 1.3);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  const int plain = Solver(m.ours).solve(x, b).iterations;
  for (const SolverOptions& inner :
       {SolverOptions{.method = Method::mr, .fixed_steps = 4}, SolverOptions{.tolerance = 0.1}}) {
    const Solver smoother(m.ours, SchurOperator(m.ours), inner);
    const Solver outer(m.ours, {.preconditioner = &smoother});
    EXPECT_LT(outer.solve(x, b).iterations, plain / 3);
    EXPECT_LE(plain_residual(m.plain, x, b), 1.001e-10);
    EXPECT_EQ(smoother.report().status,
              inner.fixed_steps ? SolveStatus::completed : SolveStatus::converged);
  }
}

TEST_P(CapturedSolvers, ASolveIsOneLaunchWithEveryMethodAndWithASolverInside) {
  if (ranks() > 1) {
    GTEST_SKIP() << "it is for one rank";
  }
  const Twins m = shifted_twins(whole(), {.n = 8}, 2);
  const Twins low = shifted_twins(
      m.ours.lattice(), {.n = 8, .precision = Precision::f32, .links = Precision::i16}, 2);
  const auto v = random_vectors(m.ours.lattice(), m.ours.shape(), 4, 1);
  const auto expect_one_launch = [&](const Solver& solver) {
    for (const std::size_t i : {0, 2}) {
      const std::int64_t before = context().counters().graph_launches;
      EXPECT_EQ(solver.solve(v[i], v[i + 1]).status, SolveStatus::converged);
      EXPECT_EQ(context().counters().graph_launches, before + 1);
    }
  };
  for (const SolverOptions& inner :
       {SolverOptions{.method = Method::mr, .fixed_steps = 4}, SolverOptions{.tolerance = 0.1}}) {
    const Solver smoother(m.ours, SchurOperator(m.ours), inner);
    expect_one_launch(Solver(m.ours, {.preconditioner = &smoother}));
  }
  for (const Method method : general_methods) {
    SCOPED_TRACE(name_of(method));
    expect_one_launch(Solver(m.ours, SchurOperator(low.ours), {.method = method, .basis = 4}));
  }
}

TEST_P(Solvers, EachDomainSolvesItsOwnBlockAsASchwarzPreconditioner) {
  for (const bool self_halo : {false, true}) {
    const Lattice lattice(context(), {2, 2, 4, 2 * ranks()},
                          {.grid = Extents{1, 1, 2, ranks()}, .self_halo = self_halo});
    const Twins m = shifted_twins(lattice, {.n = 4}, 1.6);
    // The first domain's source is zero, and the others' differ in size.
    const Vector b = vector_of(lattice, m.ours.shape(), [](std::int64_t i) {
      const std::int64_t domain = i / 32 % 2 + 2 * (i / 128);
      return reference::random_field(b_seed, static_cast<double>(domain * domain))(i);
    });
    const Vector x(lattice, b.shape());
    for (const Method method : general_methods) {
      const Solver local(m.ours, SchurOperator(m.ours), {.method = method, .domain_local = true});
      EXPECT_EQ(local.solve(x, b).status, SolveStatus::converged) << name_of(method);
      EXPECT_LE(plain_residual(m.plain, x, b, {.walls = lattice.grid()}), 1.001e-10);
    }
    const Solver blocks(m.ours, {.method = Method::mr, .tolerance = 0.05, .domain_local = true});
    const int plain = Solver(m.ours).solve(x, b).iterations;
    EXPECT_LT(Solver(m.ours, {.preconditioner = &blocks}).solve(x, b).iterations, plain);
    EXPECT_LE(plain_residual(m.plain, x, b), 1.001e-10);
  }
}

TEST_P(Solvers, ASolverOutlivesItsSchurOperatorAndFollowsUpdates) {
  Twins m = shifted_twins(whole(), {.n = 4}, 2);
  const Solver solver(m.ours, SchurOperator(m.ours));
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  solver.solve(x, b);
  const std::int64_t captures = context().counters().captures;
  m.ours.set_kappa(m.plain.kappa = -0.8);
  m.ours.set_twisted_mass(m.plain.twisted_mass = 1.5);
  const SolveReport report = solver.solve(x, b);
  EXPECT_EQ(context().counters().captures, captures);
  EXPECT_LE(plain_residual(m.plain, x, b), 1.001e-10);
  EXPECT_EQ(report.history, Solver(m.ours, SchurOperator(m.ours)).solve(x, b).history);
}

TEST_P(Solvers, SourcesOfAnySizeAreSolved) {
  for (const auto& [precision, size] : {std::pair{Precision::f64, 1e-300},
                                        {Precision::f64, 1e300},
                                        {Precision::f32, 1e-30},
                                        {Precision::f32, 1e30}}) {
    const Twins m = shifted_twins(whole(), {.n = 4, .precision = precision}, 2);
    const Vector x(m.ours.lattice(), m.ours.shape());
    EXPECT_EQ(Solver(m.ours, {.tolerance = 1e-5}).solve(x, source(m.ours, size)).status,
              SolveStatus::converged);
    scale(1 / size, x);
    EXPECT_LE(plain_residual(m.plain, x, source(m.ours)), 1.1e-5) << size;
  }
}

/// A graph does not wait for the host, which sees only the latest report. So under `captured` each
/// application of this operator takes `time`, and a report stands for long.
class Slowed final : public LinearOperator {
public:
  Slowed(CoarseOperator m, std::chrono::milliseconds time) : m_(std::move(m)), time_(time) {}

  [[nodiscard]] const Lattice& lattice() const override { return m_.lattice(); }
  [[nodiscard]] VectorShape shape() const override { return m_.shape(); }
  [[nodiscard]] bool takes(int /*sources*/) const override { return true; }

  void record(Program& program, const Vector& out, const Vector& in) const override {
    m_.record(program, out, in);
    if (lattice().context().executor() == Executor::captured) {
      program.add(delay_codelet(out.buffers()[0], time_));
    }
  }

  void record_adjoint(Program& program, const Vector& out, const Vector& in) const override {
    m_.record_adjoint(program, out, in);
  }

private:
  CoarseOperator m_;
  std::chrono::milliseconds time_;
};

/// The steps that `progress` is told of, in a solve that runs to its limit.
std::vector<int> steps_told(const LinearOperator& a, SolverOptions options) {
  std::vector<int> steps;
  options.progress = [&](const SolveProgress& now) {
    steps.push_back(now.iterations);
    EXPECT_THAT(now.residual, testing::AllOf(testing::Gt(0), testing::Lt(1)));
  };
  const Vector x = random_vectors(a.lattice(), a.shape(), 1, b_seed)[0];
  EXPECT_EQ(Solver(a, options).solve(x, x).iterations, options.max_iterations);
  return steps;
}

TEST_P(Solvers, ProgressIsToldOfEverySixteenthStep) {
  const Slowed a(shifted_twins(whole(), {.n = 8}, 1.3).ours, 10ms);
  EXPECT_THAT(steps_told(a, {.tolerance = 0, .max_iterations = 47}), testing::ElementsAre(16, 32));
}

TEST_P(Solvers, ProgressIsToldOfEveryPreconditionedStep) {
  const CoarseOperator m = shifted_twins(whole(), {.n = 8}, 1.3).ours;
  EXPECT_THAT(steps_told(Slowed(m, 150ms), {.max_iterations = 3, .preconditioner = &m}),
              testing::ElementsAre(1, 2, 3));
}

TEST_P(Solvers, AProgressThatThrowsOnOneRankEndsTheSolveOnAllAndSpoilsNothing) {
  const CoarseOperator m = shifted_twins(whole(), {.n = 4}, 1.3).ours;
  const Slowed a(m, 1ms);
  const NormalOperator positive(a);
  const VectorShape shape{.n = 4, .sources = 2};
  const std::array v{Vector(m.lattice(), shape), Vector(m.lattice(), shape)};
  fill(v[1], std::array{Source::random(1), Source::random(2)});
  const bool is_last = context().rank() == ranks() - 1;
  for (const Method method :
       {Method::gcr, Method::ca_gcr, Method::bicgstab, Method::mr, Method::cg, Method::cgnr}) {
    SCOPED_TRACE(static_cast<int>(method));
    SolverOptions options{.method = method, .tolerance = 0.01, .basis = 4, .sources = 2};
    const LinearOperator& iterated =
        method == Method::cg ? static_cast<const LinearOperator&>(positive) : a;
    const SolveReport undisturbed = Solver(iterated, options).solve(v[0], v[1]);
    bool throws = true;
    if (is_last) {
      options.progress = [&](const SolveProgress&) {
        if (throws) {
          throw std::logic_error("enough");
        }
      };
    }
    Solver solver(iterated, options);
    solver.set_tolerance(0);
    EXPECT_THAT(
        [&] { solver.solve(v[0], v[1]); },
        testing::ThrowsMessage<std::exception>(testing::HasSubstr(
            is_last ? "enough" : "progress callback of rank " + std::to_string(ranks() - 1))));
    EXPECT_EQ(solver.report().status, SolveStatus::not_finite) << "it has run to its own end";
    throws = false;
    solver.set_tolerance(options.tolerance);
    EXPECT_EQ(solver.solve(v[0], v[1]).history, undisturbed.history);
  }
}

TEST_P(Solvers, TheRealOperatorTakesAsManyStepsAsInNumpy) {
  const auto folder = shared_data("coarse/wilson_2x2x4x4_n48");
  if (!std::filesystem::exists(folder)) {
    GTEST_SKIP() << folder << " is absent";
  }
  if (64 % ranks() != 0) {
    GTEST_SKIP() << ranks() << " ranks cannot share its 64 sites";
  }
  const OperatorFiles files = open_operator(folder);
  CoarseOperator m(Lattice(context(), files.extents), {.n = files.n});
  CoarseOperator low(m.lattice(),
                     {.n = files.n, .precision = Precision::f32, .links = Precision::i16});
  m.set_links(files.links, files.clover);
  low.set_links(files.links, files.clover);
  const auto v = random_vectors(m.lattice(), m.shape(), 3, 1);
  fill(v[1], Source::npy(folder / "source.npy"));
  fill(v[2], Source::npy(folder / "solution.npy"));
  const auto steps_of = [&](const Solver& solver) {
    const SolveReport report = solver.solve(v[0], v[1]);
    EXPECT_EQ(report.status, SolveStatus::converged);
    EXPECT_LE(reference::relative_error(gathered(v[0]), gathered(v[2])), 1e-8);
    return report.iterations;
  };
  EXPECT_NEAR(steps_of(Solver(m)), 339, 2);
  EXPECT_NEAR(steps_of(Solver(m, SchurOperator(m))), 89, 2);
  for (const Method method : {Method::gcr, Method::ca_gcr, Method::bicgstab, Method::cgnr}) {
    EXPECT_LE(steps_of(Solver(m, SchurOperator(low), {.method = method})), 125) << name_of(method);
  }
}

using SolversAcrossTargets = OnAllTargets;

TEST_F(SolversAcrossTargets, BothCudaExecutorsGiveTheSameBits) {
  const auto solution = [](Target target, Method method) {
    const Context& context = context_for(target);
    const Twins m = shifted_twins({context, {2, 2, 2, 2 * context.size()}}, {.n = 12}, 2);
    const Vector x = random_vectors(m.ours.lattice(), m.ours.shape(), 1, 1)[0];
    Solver(m.ours, SchurOperator(m.ours), {.method = method, .basis = 5}).solve(x, x);
    return gathered(x);
  };
  for (const Method method : general_methods) {
    EXPECT_EQ(solution(Target::cuda_tasks, method), solution(Target::cuda_captured, method));
  }
}

} // namespace
} // namespace halograph::test
