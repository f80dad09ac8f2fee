#include "graph/util/environment.hpp"
#include "support/mpi_spy.hpp"
#include "support/systems.hpp"

namespace halograph::test {
namespace {

HALOGRAPH_SUITE_ON_TARGETS(Stalls);

// A time-out leaves the process good for nothing else, so CTest runs this apart. The variable
// names the policy, or is `astray`: then the neighbour makes another call, under `basic`.
TEST_P(Stalls, ASolveThatANeighbourNeverJoinsNamesItAndLeavesNoKernelRunning) {
  const std::string stall = detail::environment("HALOGRAPH_TEST_STALL");
  if (stall.empty() || ranks() != 2) {
    GTEST_SKIP() << "it takes two ranks, and HALOGRAPH_TEST_STALL";
  }
  std::optional<Buffer> witness(Buffer(context(), 8));
  const Context impatient({.backend = context().backend(),
                           .executor = context().executor(),
                           .timeout = std::chrono::seconds(3),
                           .tuning = {.force = stall == "peer" ? Policy::peer : Policy::basic}});
  const CoarseOperator m = shifted_twins({impatient, {2, 2, 2, 4}}, {.n = 4}, 1.2).ours;
  const auto v = random_vectors(m.lattice(), m.shape(), 2, 1);
  const Solver solver(m, {.method = Method::cgnr, .tolerance = 1e-6});
  EXPECT_EQ(solver.solve(v[0], v[1]).status, SolveStatus::converged);
  m.apply(v[0], v[1]);
  impatient.wait();
  if (impatient.rank() == 1 && stall == "astray") {
    const auto apply = [&] {
      m.apply(v[0], v[1]);
      impatient.wait();
    };
    EXPECT_EQ(message_of<Timeout>(apply), "gave up after 3 s of waiting for rank 0");
  }
  if (impatient.rank() == 0) {
    EXPECT_EQ(message_of<Timeout>([&] { solver.solve(v[0], v[1]); }),
              "gave up after 3 s of waiting for rank 1");
    EXPECT_THAT(message_of<Timeout>([&] { m.apply(v[0], v[1]); }), HasSubstr("dead"));
  }
  witness.reset(); // freeing GPU memory waits for every kernel
  hold_other_threads_out_of_mpi();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize(); // which the library no longer dares to
}

} // namespace
} // namespace halograph::test
