// The rules of docs/architecture.md on what each folder may include, directly or not.

#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <regex>
#include <set>
#include <string>
#include <vector>

namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using Words = std::vector<std::string>;

const Words layers{"graph/", "fields/", "codelets/", "operators/", "solvers/", "capi/"};

/// A public header may name MPI_Comm, so this one route to mpi.h is open to all.
const std::pair<std::string, std::string> open_route{"include/halograph/graph/context.hpp",
                                                     "mpi.h"};

struct SourceFile {
  Words includes; ///< ours by their paths in the checkout, and others as they are written
  std::string text;
};

/// By its path, with the include folders that the build gives it.
std::string resolve(const fs::path& root, const fs::path& from, const std::string& name,
                    bool quoted) {
  if (name.starts_with("halograph/")) {
    return "include/" + name;
  }
  for (const fs::path& folder :
       {from.parent_path(), fs::path(), fs::path("tools/cli"), fs::path("reference")}) {
    if (fs::is_regular_file(root / folder / name) && (quoted || folder.empty())) {
      return (folder / name).lexically_normal();
    }
  }
  EXPECT_FALSE(quoted) << from << " includes " << name << ", which is nowhere";
  return name;
}

const std::map<std::string, SourceFile>& sources() {
  static const auto all = [] {
    const fs::path root = HALOGRAPH_SOURCE_DIR;
    const std::regex include(R"(\s*#\s*include\s*([<"])([^>"]+)[>"].*)");
    const std::set<fs::path> endings{".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"};
    Words folders = layers;
    folders.insert(folders.end(),
                   {"include", "reference", "tools/cli", "examples", "ddalphaamg", "python"});
    std::map<std::string, SourceFile> found;
    for (const std::string& folder : folders) {
      for (const auto& entry : fs::recursive_directory_iterator(root / folder)) {
        const fs::path path = entry.path().lexically_relative(root);
        if (!endings.contains(path.extension())) {
          continue;
        }
        SourceFile& source = found[path];
        std::ifstream file(entry.path());
        for (std::string line; std::getline(file, line);) {
          source.text += line + '\n';
          if (std::smatch match;
              line.find("include") != std::string::npos && std::regex_match(line, match, include)) {
            source.includes.push_back(resolve(root, path, match[2], match[1] == "\""));
          }
        }
      }
    }
    return found;
  }();
  return all;
}

bool starts_with_any(const std::string& name, const Words& starts) {
  return std::ranges::any_of(starts,
                             [&](const std::string& start) { return name.starts_with(start); });
}

/// It is a failure if there are none.
Words files_under(const std::string& folder) {
  Words files;
  for (const auto& [path, source] : sources()) {
    if (path.starts_with(folder)) {
      files.push_back(path);
    }
  }
  EXPECT_THAT(files, testing::Not(IsEmpty())) << "no file is under " << folder;
  return files;
}

/// The chains of includes by which files under `folder` reach a name that starts with one of
/// `forbidden`. It is a failure if one of those matches nothing in the checkout.
Words offences(const std::string& folder, const Words& forbidden) {
  for (const std::string& start : forbidden) {
    const auto matches = [&](const std::string& name) { return name.starts_with(start); };
    EXPECT_TRUE(std::ranges::any_of(sources(),
                                    [&](const auto& each) {
                                      return matches(each.first) ||
                                             std::ranges::any_of(each.second.includes, matches);
                                    }))
        << "no file matches " << start;
  }
  Words found;
  Words to_visit = files_under(folder);
  std::map<std::string, std::string> chains;
  for (const std::string& file : to_visit) {
    chains[file] = file;
  }
  for (std::size_t i = 0; i < to_visit.size(); ++i) {
    const std::string file = to_visit[i];
    for (const std::string& name : sources().at(file).includes) {
      const std::string chain = chains[file] + " -> " + name;
      if (starts_with_any(name, forbidden) && std::pair(file, name) != open_route) {
        found.push_back(chain);
      } else if (sources().contains(name) && chains.emplace(name, chain).second) {
        to_visit.push_back(name);
      }
    }
  }
  return found;
}

/// The files under `folder` with a call of MPI.
Words mpi_callers(const std::string& folder) {
  const std::regex call(R"(\bP?MPI_[A-Z][a-z_]+\()");
  Words files = files_under(folder);
  std::erase_if(files, [&](const std::string& file) {
    const std::string& text = sources().at(file).text;
    return text.find("MPI_") == std::string::npos || !std::regex_search(text, call);
  });
  return files;
}

TEST(Layers, ReachOnlyThoseBelow) {
  const auto has_public_folder = [](const std::string& layer) {
    return layer != "codelets/" && layer != "capi/";
  };
  for (auto layer = layers.begin(); layer != layers.end(); ++layer) {
    Words above{"reference/", "tools/", "examples/", "ddalphaamg/", "python/"};
    for (auto later = layer + 1; later != layers.end(); ++later) {
      above.push_back(*later);
      if (has_public_folder(*later)) {
        above.push_back("include/halograph/" + *later);
      }
    }
    EXPECT_THAT(offences(*layer, above), IsEmpty());
    if (has_public_folder(*layer)) {
      EXPECT_THAT(offences("include/halograph/" + *layer, above), IsEmpty());
    }
  }
}

TEST(Layers, OnlyGraphKnowsStarpuHwlocAndTheEngine) {
  for (const char* folder :
       {"fields/", "codelets/", "operators/", "solvers/", "capi/", "include/"}) {
    EXPECT_THAT(offences(folder, {"starpu", "graph/starpu/", "hwloc", "graph/context/engine"}),
                IsEmpty());
  }
}

TEST(Layers, OnlyGraphAndCodeletsKnowCuda) {
  for (const char* folder : {"fields/", "operators/", "solvers/", "capi/", "include/"}) {
    EXPECT_THAT(offences(folder, {"cuda", "graph/cuda/", "graph/capture/"}), IsEmpty());
  }
}

TEST(Layers, CodeletsAndSolversKnowNoMpiAndNoTransport) {
  for (const char* folder : {"codelets/", "solvers/"}) {
    EXPECT_THAT(offences(folder, {"mpi.h", "graph/mpi/", "graph/transport/"}), IsEmpty());
  }
}

TEST(Layers, FieldsUpToSolversMakeNoMpiCall) {
  for (const char* folder : {"fields/", "codelets/", "operators/", "solvers/"}) {
    EXPECT_THAT(mpi_callers(folder), IsEmpty());
  }
  EXPECT_THAT(mpi_callers("graph/"), Contains("graph/mpi/communicator.cpp"));
}

TEST(Layers, DriversAndPublicHeadersSeeNoPrivateHeader) {
  for (const char* folder : {"include/", "tools/cli/", "examples/", "ddalphaamg/", "python/"}) {
    EXPECT_THAT(offences(folder, layers), IsEmpty());
  }
}

TEST(Layers, TheReferenceSharesNoCodeWithTheLibrary) {
  EXPECT_THAT(offences("reference/", layers), IsEmpty());
  EXPECT_THAT(offences("reference/", {"include/"}), IsEmpty());
}

TEST(Layers, AnOffenceIsFoundThroughOtherHeaders) {
  EXPECT_THAT(offences("operators/", {"mpi.h"}),
              Contains(HasSubstr(" -> graph/mpi/communicator.hpp -> mpi.h")));
}

TEST(Layers, ARuleThatMatchesNoFileFails) {
  EXPECT_NONFATAL_FAILURE(offences("src/", {"mpi.h"}), "no file is under src/");
  EXPECT_NONFATAL_FAILURE(offences("fields/", {"graph/nowhere/"}),
                          "no file matches graph/nowhere/");
}

} // namespace
