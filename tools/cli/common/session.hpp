#pragma once

// What the commands share.

#include "common/commands.hpp"

#include <nlohmann/json.hpp>
#include <reference.hpp>

#include <chrono>
#include <span>
#include <string>

namespace halograph::cli {

using Json = nlohmann::ordered_json;

class Stopwatch {
public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Throws on all ranks if their command lines differ.
Context open_context(const Common& common);

/// What `open` returns. If it fails on any rank, it fails on all.
template <class Open>
auto open_everywhere(const Context& context, Open open) {
  std::optional<decltype(open())> opened;
  context.collectively([&] { opened = open(); });
  return std::move(opened).value(); // NOLINT(bugprone-unchecked-optional-access)
}

struct Loaded {
  Vector vector;
  bool stacked; ///< whether the file has an axis for the sources
};

/// With as many sources as the file has.
Loaded load_vector(const Lattice& lattice, VectorShape shape, const std::filesystem::path& path);

/// A file that a command needs, and what a message calls it.
struct NeededFile {
  std::string name;
  std::optional<std::filesystem::path> path;
};

/// Before the work: throws if the `option`'s file cannot be written, or is one of those.
void check_output(const Lattice& lattice, const std::string& option,
                  const std::filesystem::path& out, const std::vector<NeededFile>& needed);

/// The same for --out, and the files of the operator in `folder`.
void check_output(const Lattice& lattice, const std::filesystem::path& out,
                  const std::filesystem::path& folder);

/// The smallest number with all of its digits.
double least_normal(Precision precision);

/// For a field that the reference describes.
Source source_of(std::string name, const reference::Field& field, const Extents& lattice);

CoarseOptions operator_options(const Common& common, int n, const Masses& masses = {});

/// Combines one number from each rank.
double over_ranks(const Context& context, double value, MPI_Op operation);
std::complex<double> over_ranks(const Context& context, std::complex<double> term);
void add_over_ranks(const Context& context, std::span<std::complex<double>> terms);

/// How and where work runs, as the first keys of a report and as a line of text.
Json describe(const Lattice& lattice, const VectorShape& shape);
Json describe(const CoarseOperator& m, const VectorShape& written);
std::string summary(const Lattice& lattice, int n, const std::string& what);
std::string summary(const CoarseOperator& m, const VectorShape& written);

/// The same for the end of either.
Json describe(const Context& context, const HaloRoute& route);
std::string summary(const Lattice& lattice, const HaloRoute& route);

/// Throws if standard output does not take it.
void write_out(const std::string& text);

/// Prints `report` or `text` from rank 0.
void print(const Context& context, const Common& common, const Json& report,
           const std::string& text);

/// As in "2 ranks".
std::string counted(int count, const std::string& noun);

/// Of rising numbers, as in "0-3,8".
std::string ranges_of(const std::vector<int>& numbers);

/// With three significant digits, or more before the point.
std::string rounded(double value);

} // namespace halograph::cli
