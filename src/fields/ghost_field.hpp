#pragma once

#include "fields/lattice_state.hpp"

#include <halograph/fields/precision.hpp>

#include <array>
#include <vector>

namespace halograph::detail {

/// One buffer a direction; empty where the direction is not in use.
using FaceBuffers = std::array<Buffer, directions>;

/// The faces of a vector on their way out of each domain, and the ghosts that arrive for them.
/// Both are arrays of `ghost_site_bytes`, indexed by `Geometry::face_place`.
class GhostField {
public:
  /// With a single parity, it serves either.
  GhostField(const Lattice& lattice, int n, Precision precision, Parity parity);

  /// A domain's own faces, by the side they are on.
  [[nodiscard]] FaceBuffers faces(std::size_t domain, Dimensions which) const;

  /// Its neighbours' faces, by the direction of the hop that reads them.
  [[nodiscard]] FaceBuffers ghosts(std::size_t domain, Dimensions which) const;

  /// What turns the faces of dimension `mu` into ghosts.
  [[nodiscard]] Messages messages(int mu) const;

private:
  Lattice lattice_;
  std::vector<FaceBuffers> faces_;
  std::vector<FaceBuffers> ghosts_;
};

} // namespace halograph::detail
