#pragma once

#include "fields/geometry/domains.hpp"
#include "graph/transport/halo_exchange.hpp"

#include <halograph/fields/precision.hpp>

#include <array>
#include <vector>

namespace halograph::detail {

/// One buffer a direction; empty where the direction is not in use.
using FaceBuffers = std::array<Buffer, directions>;

/// What a dslash needs of its neighbours' faces.
struct GhostLayout {
  int n;          ///< the numbers of a record
  int depth = 1;  ///< of a face: the longest hop
  int slices = 1; ///< of a fifth dimension, with a record each
};

struct GhostShape {
  GhostLayout layout;
  Precision precision;
  Parity parity; ///< with a single one, the field serves either
  Dimensions which;
  int sources = 1;
};

/// Throws if a cut dimension is too thin to fill faces of `depth`.
void require_depth(const Lattice& lattice, int depth);

/// The faces of a vector on their way out of each domain, and the ghosts that arrive for them.
/// Both are arrays of records of `ghost_site_bytes`: by place on the face, source, and slice.
class GhostField {
public:
  GhostField(const Lattice& lattice, const GhostShape& shape, Transport transport);

  [[nodiscard]] const GhostShape& shape() const { return shape_; }

  /// A domain's own faces, by the side they are on.
  [[nodiscard]] FaceBuffers faces(std::size_t domain) const;

  /// Its neighbours' faces, by the direction of the hop that reads them.
  [[nodiscard]] FaceBuffers ghosts(std::size_t domain) const;

  /// What turns the faces into ghosts.
  [[nodiscard]] const Exchange& exchange() const { return exchange_; }

private:
  GhostShape shape_;
  std::vector<int> directions_; ///< of each domain's shipments
  Exchange exchange_;
};

} // namespace halograph::detail
