#include <halograph/operators/link_ghosts.hpp>

#include "codelets/reorder/reorder.hpp"
#include "fields/geometry/domains.hpp"
#include "fields/storage/caller_array.hpp"
#include "graph/program/recorder.hpp"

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

/// In pieces, which bounds the messages and the host memory that they pass through.
void fill_zone(std::span<std::byte> zone, const CallerArray& links, int direction,
               const Buffer& outgoing, const Buffer& incoming) {
  const Lattice& lattice = links.lattice();
  const Box local = lattice.local_box();
  const Decomposition& cut = Internals::of(lattice).decomposition();
  const int rank = lattice.context().rank();
  const int mu = dimension_of(direction);
  const Engine& engine = Internals::of(lattice.context());
  for (std::size_t offset = 0; offset < zone.size(); offset += outgoing.size()) {
    const std::size_t size = std::min(outgoing.size(), zone.size() - offset);
    Codelet pack =
        copy_last_slice_codelet(outgoing.slice(0, size), links.view(local), Geometry(local),
                                direction, static_cast<int>(offset / matrix_bytes(links)));
    if (!links.is_on_gpu()) {
      pack.cuda = nullptr;
    }
    run_once(lattice.context(), [&](Program& program) { program.add(pack); });
    const std::array<Communicator::Parcel, 2> parcels{
        {{Region::of(outgoing).bytes().first(size), cut.next_rank(rank, dimensions + mu),
          direction},
         {Region::of(incoming).bytes().first(size), cut.next_rank(rank, mu), direction}}};
    engine.communicator().exchange(std::span(parcels).first(1), std::span(parcels).last(1));
    engine.device().copy(&zone[offset], parcels[1].bytes.data(), size);
  }
}

} // namespace
} // namespace detail

void exchange_link_ghosts(const Lattice& lattice, int n, const void* links,
                          const ArrayFormat& format, std::span<void* const, 8> ghosts) {
  using detail::concat;
  using detail::require;
  const Context& context = lattice.context();
  detail::Engine& engine = detail::Internals::of(context);
  std::optional<detail::CallerArray> array;
  std::array<Buffer, 2> messages;
  std::string zones;
  context.collectively([&] {
    require(detail::is_valid_n(n), "n is ", n, ", but must be even and from 2 to ", detail::max_n);
    require(format.order == Order::milc || format.order == Order::qdp,
            "links: ghost zones are for the orders milc and qdp, not ", to_string(format.order));
    require(volume(lattice.local_box().extents) <= 1 << 30,
            "too large: ghost zones are limited to 2^30 sites a rank");
    const auto& given = array.emplace("links", links, format, lattice, detail::SiteShape{n, 8});
    bool on_gpu = given.is_on_gpu();
    std::size_t widest = 0;
    for (int d = 0; d < detail::directions; ++d) {
      if (ghosts[d] != nullptr) {
        const std::string name = concat("ghosts[", d, ']');
        const std::span zone = detail::zone_at(ghosts[d], given, d);
        on_gpu = engine.locate(name, zone, 1).has_value() || on_gpu;
        require(!given.overlaps(zone), name, " shares its values with links");
        widest = std::max(widest, zone.size());
        zones += concat(' ', d);
      }
    }
    if (on_gpu) {
      engine.follow_caller();
    }
    const std::size_t piece =
        (16 << 20) / detail::matrix_bytes(given) * detail::matrix_bytes(given);
    for (Buffer& message : messages) {
      message = Buffer(context, std::min(widest, piece), Memory::host);
    }
  });
  context.require_same(
      "ghost zones",
      concat("n ", n, ", ", to_string(format.precision), ", largest ",
             detail::is_fixed(format.precision) ? detail::exact_text(format.largest) : "unused",
             ", zones", zones));
  for (int d = 0; array && d < detail::directions; ++d) {
    if (ghosts[d] != nullptr) {
      detail::fill_zone(detail::zone_at(ghosts[d], *array, d), *array, d, messages[0], messages[1]);
    }
  }
}

} // namespace halograph
