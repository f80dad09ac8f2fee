#include "graph/util/environment.hpp"
#include "support/backends.hpp"

namespace {

/// Stops StarPU while MPI and CUDA are still up.
struct Contexts : testing::Environment {
  void TearDown() override { halograph::test::end_contexts(); }
};

} // namespace

int main(int argc, char** argv) {
  halograph::detail::EnvironmentDefaults defaults;
  defaults.set("HALOGRAPH_TUNE", "off"); // tests compare bits, and count captures
  testing::InitGoogleTest(&argc, argv);
  testing::AddGlobalTestEnvironment(new Contexts);
  return RUN_ALL_TESTS();
}
