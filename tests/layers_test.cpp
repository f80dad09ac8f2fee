#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// The lines under `folder` that include a path which starts with one of `forbidden`.
Words offences(const std::string& folder, const Words& forbidden) {
  Words found;
  int files = 0;
  for (const auto& entry :
       fs::recursive_directory_iterator(fs::path(HALOGRAPH_SOURCE_DIR) / folder)) {
    std::ifstream file(entry.path());
    ++files;
    for (std::string line; entry.is_regular_file() && std::getline(file, line);) {
      for (const std::string& start : forbidden) {
        if (line.starts_with("#include \"" + start) || line.starts_with("#include <" + start)) {
          found.push_back(entry.path().string() + ": " + line);
        }
      }
    }
  }
  EXPECT_GT(files, 0) << folder;
  return found;
}

const Words layers{"graph/", "fields/", "codelets/", "operators/", "solvers/", "capi/"};

TEST(Layers, IncludeOnlyFromThoseBelow) {
  for (auto layer = layers.begin(); layer != layers.end(); ++layer) {
    Words above{"reference", "../"};
    for (auto later = layer + 1; later != layers.end(); ++later) {
      above.insert(above.end(), {*later, "halograph/" + *later});
    }
    EXPECT_THAT(offences(*layer, above), testing::IsEmpty());
    if (*layer != "codelets/" && *layer != "capi/") { // which have no public folder
      EXPECT_THAT(offences("include/halograph/" + *layer, above), testing::IsEmpty());
    }
  }
}

TEST(Layers, KeepTheRuntimesToThemselves) {
  const Words runtimes{"starpu", "mpi.h", "hwloc", "cuda", "graph/cuda/"};
  for (const char* layer : {"fields", "operators", "solvers"}) {
    EXPECT_THAT(offences(layer, runtimes), testing::IsEmpty());
  }
  EXPECT_THAT(
      offences("codelets", {"starpu", "mpi.h", "graph/exchange", "graph/mailbox", "graph/engine"}),
      testing::IsEmpty());
  EXPECT_THAT(offences("include", {"starpu", "hwloc", "cuda"}), testing::IsEmpty());
}

TEST(Layers, DriversAndPublicHeadersSeeNoPrivateHeader) {
  EXPECT_THAT(offences("include", layers), testing::IsEmpty());
  EXPECT_THAT(offences("tools/cli", layers), testing::IsEmpty());
  EXPECT_THAT(offences("examples", layers), testing::IsEmpty());
}

TEST(Layers, TheReferenceSharesNoCodeWithTheLibrary) {
  EXPECT_THAT(offences("reference", layers), testing::IsEmpty());
  EXPECT_THAT(offences("reference", {"halograph"}), testing::IsEmpty());
}

TEST(Layers, AnOffenceIsFound) {
  EXPECT_THAT(offences("graph", {"starpu"}), testing::Not(testing::IsEmpty()));
}

} // namespace
