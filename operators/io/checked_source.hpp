#pragma once

#include "fields/io/source_state.hpp"
#include "operators/io/chunk_stream.hpp"

#include <optional>
#include <string>

namespace halograph::detail {

/// For an error, from a global lexicographic index.
std::string site_text(const Lattice& lattice, std::uint64_t index);

/// A source that has been read once and found fit for a field. All of it is collective.
class CheckedSource {
public:
  /// Throws on all ranks for a wrong shape, or a value that `precision` cannot hold. An array has
  /// no name of its own, and goes by `argument`.
  CheckedSource(std::string_view argument, const Source& source, const Lattice& lattice,
                SiteShape site, Precision precision, bool test_symmetry = false);

  /// The largest real or imaginary part on any rank.
  [[nodiscard]] double largest() const { return largest_; }

  /// Names the first matrix that failed the test which `Symmetry` states, if one did.
  [[nodiscard]] const std::optional<std::string>& asymmetry() const { return asymmetry_; }

  /// Runs the codelet that `work` gives for each chunk.
  void feed(const ChunkWork& work) const;

private:
  Context context_;
  std::function<void(const ChunkWork&)> stream_; ///< on this rank
  double largest_ = 0;
  std::optional<std::string> asymmetry_;
};

} // namespace halograph::detail
