#pragma once

// A saved set-up, as docs/formats.md describes it. All of it is collective.

#include "fields/io/file.hpp"
#include "solvers/multigrid/hierarchy.hpp"

namespace halograph::detail {

/// Of the file that a set-up is kept in.
struct SetupHeader {
  /// The fine one comes first. The last has no block and no near-null vectors.
  struct Level {
    Extents extents;
    int n;
    Extents block;
    int vectors;
    int modes;
  };

  std::vector<Level> levels;
  std::complex<double> fingerprint;
  // What holds only for the same links and masses.
  Diagonal masses;
  std::vector<double> polynomial;
  std::optional<Coarsest> passed; ///< as `Hierarchy::plain_kind`, after trials
};

/// `is_tried` says whether the levels' latest `follow` was with trials.
void save_setup(const std::filesystem::path& path, const Hierarchy& levels, bool is_tried);

class SetupFile {
public:
  /// Throws unless the file is whole, and for an operator of that size and kind.
  SetupFile(const std::filesystem::path& path, const Finest& finest);

  /// With the file's levels, blocks and vectors. Throws if they ask for others.
  [[nodiscard]] MultigridOptions completed(MultigridOptions options) const;

  [[nodiscard]] const SetupHeader& header() const { return header_; }
  [[nodiscard]] bool has_links_of(const Coarsenable& m) const;

  // The fine level has the number 0. The vectors are those of its A.

  [[nodiscard]] VectorBlock near_null_vectors(std::size_t number, const Level& level) const;
  [[nodiscard]] VectorBlock low_modes(std::size_t number, const Level& level) const;

private:
  /// So many from the level's vector `first` on.
  [[nodiscard]] VectorBlock read(std::size_t number, const Level& level, int first,
                                 int count) const;

  std::shared_ptr<const File> file_;
  SetupHeader header_;
};

} // namespace halograph::detail
