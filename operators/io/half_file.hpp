#pragma once

#include "fields/io/file.hpp"

#include <halograph/fields/vector.hpp>

namespace halograph::detail {

/// A part of a file that holds the directions of some vectors, one after another, in IEEE 754's
/// 16-bit format. Each has its even sites and then any odd ones, in the lattice's lexicographic
/// order, and the mean of its |number|^2 is 1. All of it is collective.
class HalfFile {
public:
  /// For f32 vectors `like` this, of one source. `file` outlives it.
  HalfFile(const File& file, std::int64_t offset, const Vector& like);

  /// Of one vector.
  [[nodiscard]] static std::int64_t bytes_of(const Extents& lattice, int n, Parity parity);

  /// Throws for one that is zero or not finite.
  void write(int index, const Vector& vector) const;

  /// Throws if that mean is not 1.
  void read(int index, const Vector& vector) const;

private:
  /// Bytes that lie together both in a vector of the file and in `staging_`.
  struct Piece {
    std::int64_t in_file;
    std::int64_t staged;
    std::int64_t bytes;
  };

  /// Calls `move` with the offset in the file and the staged bytes of each.
  void for_each_piece(int index,
                      const std::function<void(std::int64_t, std::span<std::byte>)>& move) const;

  [[nodiscard]] Buffer staging_of(const Vector& vector, std::size_t domain) const;

  const File* file_;
  std::int64_t offset_;
  std::int64_t vector_bytes_;
  Lattice lattice_;
  Buffer staging_; ///< on the host: the rank's domains, as vectors hold them
  std::vector<Piece> pieces_;
};

} // namespace halograph::detail
