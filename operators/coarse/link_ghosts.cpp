#include <halograph/operators/link_ghosts.hpp>

#include "codelets/reorder/reorder.hpp"
#include "fields/storage/caller_array.hpp"
#include "fields/storage/link_faces.hpp"
#include "graph/context/caller_memory.hpp"
#include "graph/context/parts.hpp"
#include "graph/program/copy.hpp"
#include "graph/util/text.hpp"

#include <optional>

namespace halograph {
namespace detail {
namespace {

std::size_t matrix_bytes(const CallerArray& links) {
  return static_cast<std::size_t>(part_size_of(links.site())) *
         static_cast<std::size_t>(complex_bytes(links.format().precision));
}

std::span<std::byte> zone_at(void* ghost, const CallerArray& links, int direction) {
  const Extents local = links.lattice().local_box().extents;
  const auto sites = static_cast<std::size_t>(volume(local) / local[dimension_of(direction)]);
  return {static_cast<std::byte*>(ghost), sites * matrix_bytes(links)};
}

void fill_zone(std::span<std::byte> zone, const CallerArray& links, int direction) {
  const Box local = links.lattice().local_box();
  const std::size_t bytes = matrix_bytes(links);
  const LinkShift shift{.direction = dimensions + dimension_of(direction),
                        .items = zone.size() / bytes,
                        .item_bytes = bytes,
                        .by_rank = true};
  shift_link_faces(links.lattice(), shift, [&](Program& program, const FacePiece& piece) {
    if (!piece.outgoing) {
      record_copy(program, zone.subspan(piece.first * bytes, piece.message.size()), piece.message);
      return;
    }
    Codelet pack = copy_last_slice_codelet(piece.message, links.view(local), Geometry(local),
                                           direction, static_cast<int>(piece.first));
    if (!links.is_on_gpu()) {
      pack.cuda = nullptr;
    }
    program.add(pack);
  });
}

} // namespace
} // namespace detail

void exchange_link_ghosts(const Lattice& lattice, int n, const void* links,
                          const ArrayFormat& format, std::span<void* const, 8> ghosts) {
  using detail::concat;
  using detail::require;
  const Context& context = lattice.context();
  detail::CallerMemory& memory = detail::caller_memory_of(context);
  std::optional<detail::CallerArray> array;
  std::string zones;
  context.collectively([&] {
    require(detail::is_valid_n(n), "n is ", n, ", but must be even and from 2 to ", detail::max_n);
    require(format.order == Order::milc || format.order == Order::qdp,
            "links: ghost zones are for the orders milc and qdp, not ", to_string(format.order));
    require(!format.forward_only, "links: ghost zones need all eight, and not forward_only");
    require(volume(lattice.local_box().extents) <= 1 << 30,
            "too large: ghost zones are limited to 2^30 sites a rank");
    const auto& given = array.emplace("links", links, format, lattice, detail::SiteShape{n, 8});
    bool on_gpu = given.is_on_gpu();
    for (int d = 0; d < detail::directions; ++d) {
      if (ghosts[d] != nullptr) {
        const std::string name = concat("ghosts[", d, ']');
        const std::span zone = detail::zone_at(ghosts[d], given, d);
        on_gpu = memory.locate(name, zone, 1).has_value() || on_gpu;
        require(!given.overlaps(zone), name, " shares its values with links");
        zones += concat(' ', d);
      }
    }
    if (on_gpu) {
      memory.follow_callers_stream();
    }
  });
  context.require_same(
      "ghost zones",
      concat("n ", n, ", ", to_string(format.precision), ", largest ",
             detail::is_fixed(format.precision) ? detail::exact_text(format.largest) : "unused",
             ", zones", zones));
  for (int d = 0; array && d < detail::directions; ++d) {
    if (ghosts[d] != nullptr) {
      detail::fill_zone(detail::zone_at(ghosts[d], *array, d), *array, d);
    }
  }
}

} // namespace halograph
