#include "graph/util/environment.hpp"
#include "support/systems.hpp"

namespace halograph::test {
namespace {

HALOGRAPH_SUITE_ON_TARGETS(Stalls);

// A time-out leaves the process good for nothing else, so CTest runs this apart.
TEST_P(Stalls, ASolveThatANeighbourNeverJoinsNamesItAndLeavesNoKernelRunning) {
  if (detail::environment("HALOGRAPH_TEST_STALL").empty() || ranks() != 2) {
    GTEST_SKIP() << "it takes two ranks, and HALOGRAPH_TEST_STALL";
  }
  std::optional<Buffer> witness(Buffer(context(), 8));
  const Context impatient({.backend = context().backend(),
                           .executor = context().executor(),
                           .timeout = std::chrono::seconds(5),
                           .tuning = {.force = Policy::peer}});
  const CoarseOperator m = shifted_twins({impatient, {2, 2, 2, 4}}, {.n = 4}, 1.2).ours;
  const auto v = random_vectors(m.lattice(), m.shape(), 2, 1);
  const Solver solver(m, {.method = Method::cgnr, .tolerance = 1e-6});
  EXPECT_EQ(solver.solve(v[0], v[1]).status, SolveStatus::converged);
  if (impatient.rank() == 0) {
    EXPECT_EQ(message_of<Timeout>([&] { solver.solve(v[0], v[1]); }),
              "gave up after 5 s of waiting for rank 1");
    EXPECT_THAT(message_of<Timeout>([&] { m.apply(v[0], v[1]); }), HasSubstr("dead"));
    witness.reset(); // freeing GPU memory waits for every kernel
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize(); // which the library no longer dares to
}

} // namespace
} // namespace halograph::test
