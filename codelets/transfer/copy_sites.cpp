#include "codelets/transfer/copy_sites.hpp"

namespace halograph::detail {

std::size_t message_bytes(const Extents& block, const VectorShape& shape) {
  const int places = Geometry({.extents = block})
                         .sites(shape.parity == Parity::both ? Parity::both : Parity::even);
  return static_cast<std::size_t>(std::int64_t{places} * shape.sources * shape.n *
                                  complex_bytes(shape.precision));
}

Codelet copy_sites_codelet(const Extents& block, const VectorShape& shape, const SitesPlace& to,
                           const SitesPlace& from) {
  const Geometry geometry({.extents = block});
  const std::size_t blocks =
      std::max({to.corners.size(), from.corners.size(), sizeof(std::int32_t)}) /
      sizeof(std::int32_t);
  return team_codelet(
      "reorder",
      {{to.buffer, Mode::write},
       {from.buffer, Mode::read},
       {to.corners, Mode::read},
       {from.corners, Mode::read}},
      {.items = static_cast<int>(blocks) * geometry.sites() * shape.sources,
       .bytes_per_item = std::int64_t{2} * shape.n * complex_bytes(shape.precision)},
      [=](const Operands& at) {
        const auto end = [&](const SitesPlace& place) {
          return SitesEnd{!place.geometry, place.geometry.value_or(geometry),
                          bound<SiteWord>({place.buffer, shape}, at),
                          at.get<std::int32_t>(place.corners)};
        };
        return CopySites{geometry, end(to), end(from)};
      });
}

} // namespace halograph::detail
