// A driver's own operators in a solver: callbacks, and codelets.

#include "support/affine.hpp"
#include "support/systems.hpp"

#include <thread>

namespace halograph::test {
namespace {

/// `m`, and then a codelet that counts how often it has run.
class CountedOperator final : public LinearOperator {
public:
  explicit CountedOperator(const CoarseOperator& m)
      : m_(m), count_(m.lattice().context(), sizeof(std::int64_t)) {}

  [[nodiscard]] const Lattice& lattice() const override { return m_.lattice(); }
  [[nodiscard]] VectorShape shape() const override { return m_.shape(); }

  void record(Program& program, const Vector& out, const Vector& in) const override {
    m_.record(program, out, in);
    program.add(affine_codelet(count_, count_, 1, 1));
    guards_ += program.guard() ? 1 : 0;
  }

  [[nodiscard]] std::int64_t runs() const {
    std::int64_t count = 0;
    count_.read(std::span(&count, 1));
    return count;
  }

  [[nodiscard]] int guards() const { return guards_; }

private:
  CoarseOperator m_;
  Buffer count_;
  mutable int guards_ = 0;
};

class OwnOperators : public SolverTest {
protected:
  /// It calls the library, whose halos then travel in the midst of the solve.
  static CallbackOperator calling(const CoarseOperator& m) {
    const auto apply = [m, thread = std::this_thread::get_id()](bool dagger, const Vector& out,
                                                                const Vector& in) {
      EXPECT_EQ(std::this_thread::get_id(), thread);
      m.apply(out, in, {.dagger = dagger});
    };
    return {m.lattice(), m.shape(), std::bind_front(apply, false), std::bind_front(apply, true)};
  }
};

INSTANTIATE_TEST_SUITE_P(, OwnOperators, every_target(), testing::PrintToStringParamName());

TEST_P(OwnOperators, ACallbackGivesEachMethodTheBitsOfTheOperatorThatItCalls) {
  const Twins m = shifted_twins(split(), {.n = 4}, 2);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  for (const Method method : general_methods) {
    const SolverOptions options{.method = method, .basis = 4};
    const SolveReport report = Solver(calling(m.ours), options).solve(x, b);
    EXPECT_LE(plain_residual(m.plain, x, b), 1e-10) << name_of(method);
    EXPECT_EQ(report.history, Solver(m.ours, options).solve(x, b).history) << name_of(method);
  }
}

TEST_P(OwnOperators, APreconditionerMayRunASolverOfItsOwnWithMpiHalos) {
  const Lattice lattice(context_with({.tuning = {.force = Policy::basic}}), {2, 2, 2, 2 * ranks()},
                        {.self_halo = true});
  const Twins m = shifted_twins(lattice, {.n = 4}, 2);
  const Solver inner(m.ours, {.tolerance = 1e-4, .progress = [](const SolveProgress&) {}});
  int calls = 0;
  const CallbackOperator k(lattice, m.ours.shape(), [&](const Vector& out, const Vector& in) {
    MPI_Barrier(MPI_COMM_WORLD);
    inner.solve(out, in);
    ++calls;
  });
  int shown = 0;
  const Solver outer(m.ours, {.preconditioner = &k, .progress = [&](const SolveProgress& now) {
                                shown = now.iterations;
                              }});
  const Vector b = source(m.ours);
  const Vector x(lattice, b.shape());
  EXPECT_EQ(outer.solve(x, b).iterations, 3);
  EXPECT_EQ(calls, 3);
  EXPECT_GE(shown, 2);
  EXPECT_LE(plain_residual(m.plain, x, b), 1e-10);
}

TEST_P(OwnOperators, ACallbackTakesSlotsAndStaysOnTheCallingThreadWhenSubmitted) {
  const Twins m = random_twins(split(), {.n = 4});
  const std::array slots{Vector::slot(m.ours.lattice(), {4}), Vector::slot(m.ours.lattice(), {4})};
  Program program(context());
  calling(m.ours).record(program, slots[0], slots[1]);
  const auto v = random_vectors(m.ours.lattice(), {4}, 3, 1);
  program.submit({slots[0].bind(v[0]), slots[1].bind(v[1])});
  m.ours.apply(v[2], v[1]);
  EXPECT_EQ(local_values(v[0]), local_values(v[2]));
}

TEST_P(OwnOperators, AFailureOnOneRankEndsTheSolveOnAllAndTheNextOneWorks) {
  const Twins m = shifted_twins(whole(), {.n = 4}, 2);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  std::function<void()> mishap;
  int calls = 0;
  const CallbackOperator a(b.lattice(), b.shape(), [&](const Vector& out, const Vector& in) {
    m.ours.apply(out, in);
    if (++calls % 3 == 0 && mishap) {
      mishap();
    }
  });
  const Solver solver(a);
  mishap = [] {
    if (context().rank() == ranks() - 1) {
      throw Error("the driver has failed");
    }
  };
  EXPECT_THAT(message_of<Error>([&] { solver.solve(x, b); }), HasSubstr("the driver has failed"));
  mishap = [&] { solver.solve(x, b); };
  EXPECT_THAT(message_of([&] { solver.solve(x, b); }), HasSubstr("cannot use the solver"));
  mishap = {};
  EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged);
  EXPECT_LE(plain_residual(m.plain, x, b), 1e-10);
  EXPECT_THAT(message_of([&] { return Solver(a, {.method = Method::cgnr}); }),
              HasSubstr("no adjoint"));
}

TEST_P(OwnOperators, ACodeletLeavesTheLoopUnrolledAndTheResultAsItWas) {
  const Twins m = shifted_twins(whole(), {.n = 4}, 2);
  const Vector b = source(m.ours);
  const Vector x(b.lattice(), b.shape());
  const CountedOperator a(m.ours);
  const SolverOptions options{.fixed_steps = 11};
  EXPECT_EQ(Solver(a, options).solve(x, b).history, Solver(m.ours, options).solve(x, b).history);
  // Two trips of eight steps, and the true residual. Ranks that share a GPU run the loop on the
  // host.
  const bool is_captured = GetParam() == Target::cuda_captured;
  if (ranks() == 1 || !is_captured) {
    EXPECT_EQ(a.runs(), is_captured ? 17 : 12);
  }
  EXPECT_EQ(a.guards(), is_captured ? 1 : 0);
}

} // namespace
} // namespace halograph::test
