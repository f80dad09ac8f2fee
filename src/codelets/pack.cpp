#include "codelets/pack.hpp"

namespace halograph::detail {

Codelet pack_codelet(const Geometry& geometry, Dimensions which, const Buffer& vector,
                     const VectorShape& shape, const FaceBuffers& faces, Precision halo) {
  const Faces places(geometry, which, shape.parity);
  std::vector<Access> accesses{{vector, Mode::read}};
  for (const Buffer& face : faces) {
    accesses.push_back({face, Mode::write});
  }
  const Workload work{.items = places.size() * shape.sources,
                      .bytes_per_item = std::int64_t{2} * shape.n * complex_bytes(shape.precision)};
  Codelet codelet = with_storage(halo, [&]<class Stored>(Stored) {
    return team_codelet("pack", accesses, work, [=](const Operands& at) {
      Pack<Stored> body{.geometry = geometry,
                        .faces = places,
                        .parity = shape.parity,
                        .n = shape.n,
                        .sources = Divisor(shape.sources),
                        .site_bytes = ghost_site_bytes(shape.n, halo),
                        .vector = at.get<Complex<RealFor<Stored>>>(vector),
                        .buffers = {}};
      for (int d = 0; d < directions; ++d) {
        body.buffers[d] = at.get<std::byte>(faces[d]);
      }
      return body;
    });
  });
  codelet.urgent = true;
  return codelet;
}

} // namespace halograph::detail
