#pragma once

#include <halograph/fields/source.hpp>
#include <halograph/graph/context.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace halograph {

enum class GaugeFormat { nersc, ildg, scidac, milc, openqcd, ddalphaamg };

/// In lower case.
std::string_view to_string(GaugeFormat format);

/// In time, as the links show it. No operator has the last.
enum class GaugeBoundary { periodic, open, schroedinger_functional };

/// As in a sentence.
std::string_view to_string(GaugeBoundary boundary);

struct GaugeFileOptions {
  /// Lists a checksum, plaquette or link trace that is not as the file states, and does not throw.
  /// Nor then for a Schroedinger functional, whose last slice is not in the file.
  bool ignore_mismatch = false;
  /// For a file that does not state them. One that does must state these.
  std::optional<Extents> extents = {};
};

/// A gauge configuration that has been checked. It keeps the file open, and none of its links.
struct GaugeFile {
  GaugeFormat format;
  Extents extents;
  Precision precision; ///< in which it is stored
  double plaquette;    ///< mean Re tr / 3, as computed
  double link_trace;   ///< likewise
  /// What the file states and has been found true: "checksum", "plaquette" or "link trace".
  std::vector<std::string> verified;
  /// A line for each that has not.
  std::vector<std::string> mismatches;
  /// A site holds 4 x 3 x 3 numbers: U_mu(x) for mu = x, y, z, t, row before column.
  Source links;
  /// The same, repeated to fill a lattice whose extents are multiples of the file's.
  Source tiled_links;
  GaugeBoundary boundary = GaugeBoundary::periodic;
  /// A line for each doubt: links that are zero or not unitary, or extents that are a guess.
  std::vector<std::string> warnings = {};
};

/// Tells the format by the file's content. Each rank reads and checks a share of the links.
GaugeFile open_gauge(const Context& context, const std::filesystem::path& path,
                     const GaugeFileOptions& options = {});

} // namespace halograph
