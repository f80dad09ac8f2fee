#include "graph/util/environment.hpp"
#include "support/backends.hpp"
#include "support/mpi_spy.hpp"

namespace {

/// Stops StarPU while MPI and CUDA are still up.
struct Contexts : testing::Environment {
  void TearDown() override { halograph::test::end_contexts(); }
};

/// As a driver would that does not ask for `MPI_THREAD_MULTIPLE`.
void start_mpi_at(const std::string& level) {
  halograph::detail::EnvironmentDefaults defaults;
  defaults.set("OMPI_MCA_mpi_yield_when_idle", "1"); // there may be fewer cores than ranks
  if (level == "single") {
    MPI_Init(nullptr, nullptr);
  } else {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr,
                    level == "funneled" ? MPI_THREAD_FUNNELED : MPI_THREAD_SERIALIZED, &provided);
  }
  halograph::test::confine_mpi_to_this_thread();
}

} // namespace

int main(int argc, char** argv) {
  halograph::detail::EnvironmentDefaults defaults;
  defaults.set("HALOGRAPH_TUNE", "off"); // tests compare bits, and count captures
  testing::InitGoogleTest(&argc, argv);
  testing::AddGlobalTestEnvironment(new Contexts);
  const std::string level = halograph::detail::environment("HALOGRAPH_TEST_THREADS");
  if (level.empty()) {
    return RUN_ALL_TESTS();
  }
  start_mpi_at(level);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
