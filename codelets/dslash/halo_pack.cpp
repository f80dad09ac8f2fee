#include "codelets/dslash/halo_pack.hpp"

namespace halograph::detail {

Codelet halo_pack_codelet(const Geometry& geometry, Dimensions which, const Buffer& vector,
                          const VectorShape& shape, const FaceBuffers& faces, Precision halo) {
  const Faces places(geometry, which, shape.parity);
  const Workload work{.items = places.size() * shape.sources,
                      .bytes_per_item = std::int64_t{2} * shape.n * complex_bytes(shape.precision)};
  return with_storage(halo, [&]<class Stored>(Stored) {
    return team_codelet("pack", pack_accesses(vector, faces), work, [=](const Operands& at) {
      return HaloPack<Stored>{.geometry = geometry,
                              .faces = places,
                              .sources = Divisor(shape.sources),
                              .site_bytes = ghost_site_bytes(shape.n, halo),
                              .vector = bound<const Complex<RealFor<Stored>>>({vector, shape}, at),
                              .buffers = bound(faces, at)};
    });
  });
}

} // namespace halograph::detail
