#include "codelets/dslash/halo_pack.hpp"

namespace halograph::detail {

Codelet halo_pack_codelet(const Geometry& geometry, const VectorPart& vector,
                          const GhostShape& ghosts, const FaceBuffers& faces) {
  const VectorShape& shape = vector.shape;
  const Faces places(geometry, ghosts.which, shape.parity, ghosts.layout.depth);
  const Workload work{.items = places.size() * shape.sources,
                      .bytes_per_item = std::int64_t{2} * shape.n * complex_bytes(shape.precision)};
  return with_storage(ghosts.precision, [&]<class Stored>(Stored) {
    return team_codelet("pack", pack_accesses(vector.buffer, faces), work, [=](const Operands& at) {
      return HaloPack<Stored>{.geometry = geometry,
                              .faces = places,
                              .depth = ghosts.layout.depth,
                              .sources = Divisor(vector.shape.sources),
                              .site_bytes = ghost_site_bytes(vector.shape.n, ghosts.precision),
                              .vector = bound<const Complex<RealFor<Stored>>>(vector, at),
                              .buffers = bound(faces, at)};
    });
  });
}

} // namespace halograph::detail
