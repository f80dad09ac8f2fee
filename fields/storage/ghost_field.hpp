#pragma once

#include "fields/geometry/domains.hpp"
#include "fields/layout/ghost_layout.hpp"
#include "graph/transport/halo_exchange.hpp"

#include <vector>

namespace halograph::detail {

/// Adds what `domain` sends across its face `direction`, and what it receives from the opposite
/// neighbour in the same shift.
void add_shift(HaloFaces& faces, const Lattice& lattice, std::size_t domain, int direction,
               std::size_t bytes);

/// Throws if a cut dimension is too thin to fill faces of `depth`.
void require_depth(const Lattice& lattice, int depth);

/// The faces of a vector on their way out of each domain, and the ghosts that arrive for them.
/// Both are arrays of records of `ghost_site_bytes`: by place on the face, source, and slice.
class GhostField {
public:
  GhostField(const Lattice& lattice, const GhostShape& shape, HaloPolicy policy);

  [[nodiscard]] const GhostShape& shape() const { return shape_; }

  /// A domain's neighbours' faces, by the direction of the hop that reads them.
  [[nodiscard]] FaceBuffers ghosts(std::size_t domain) const;

  /// Gives the codelet that fills a domain's own faces, by the side they are on.
  using Pack = std::function<Codelet(std::size_t domain, const FaceBuffers& faces)>;

  /// These turn the faces into ghosts. What is recorded between them overlaps that.
  void record_send(Program& program, const Pack& pack) const;
  void record_wait(Program& program) const { exchange_.record_wait(program); }

private:
  GhostShape shape_;
  std::size_t domains_;
  std::vector<int> directions_; ///< of each domain's faces
  HaloExchange exchange_;
};

} // namespace halograph::detail
