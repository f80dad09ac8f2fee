#include "fields/storage/caller_array.hpp"

#include "fields/geometry/boxes.hpp"
#include "graph/context/caller_memory.hpp"
#include "graph/context/parts.hpp"
#include "graph/util/text.hpp"

#include <algorithm>
#include <cmath>

namespace halograph {

std::string_view to_string(Order order) {
  switch (order) {
  case Order::lexicographic: return "lexicographic";
  case Order::milc: return "milc";
  case Order::qdp: return "qdp";
  case Order::space_spin_colour: return "space-spin-colour";
  }
  return "unknown";
}

namespace detail {
namespace {

/// Arrays that are read are never written, though one type serves both.
std::byte* writable(const void* data) {
  return static_cast<std::byte*>(const_cast<void*>(data)); // NOLINT(*-const-cast)
}

} // namespace

ArrayView dense_view(std::byte* data, SiteShape site, const ArrayFormat& format,
                     const Numbering& sites) {
  const std::int64_t part_bytes = part_size_of(site) * complex_bytes(format.precision);
  ArrayView view{.part_size = Divisor(part_size_of(site)),
                 .site_bytes = parts_of(site) * part_bytes,
                 .precision = format.precision,
                 .largest = format.largest,
                 .sites = sites};
  for (int part = 0; part < parts_of(site); ++part) {
    view.parts[part] = data + part * part_bytes;
  }
  return view;
}

void require_order(std::string_view argument, Order order, const Lattice& lattice, SiteShape site) {
  if (order == Order::lexicographic) {
    return;
  }
  const bool is_vector = site.matrices == 0;
  require(is_vector ? order == Order::space_spin_colour
                    : order == Order::milc || order == Order::qdp,
          argument, ": the order of ",
          is_vector ? "a vector is lexicographic or space-spin-colour"
                    : "matrices is lexicographic, milc or qdp",
          ", not ", to_string(order));
  const Extents local = lattice.local_box().extents;
  if (!has_even_extents(local)) {
    throw InvalidArgument(concat(argument, ": the order ", to_string(order),
                                 " needs even extents on each rank, and they are ",
                                 join(local, ",")));
  }
}

CallerArray::CallerArray(std::string_view argument, const void* data, const ArrayFormat& format,
                         const Lattice& lattice, SiteShape site, Holding holding)
    : lattice_(lattice), site_(site), format_(format), holding_(holding) {
  require_order(argument, format.order, lattice, site);
  const auto number_bytes = static_cast<std::size_t>(complex_bytes(format.precision));
  require(number_bytes > 0, argument, ": its precision is unknown");
  require(!is_fixed(format.precision) || (std::isfinite(format.largest) && format.largest >= 0),
          argument, ": largest must be finite and not negative");
  if (format.order == Order::lexicographic) {
    holding_.parity = Parity::both;
  }
  const std::int64_t sites = volume(lattice.local_box().extents) * holding.sources /
                             (holding_.parity == Parity::both ? 1 : 2);
  const std::size_t bytes = static_cast<std::size_t>(sites * numbers_of(site)) * number_bytes;

  const CallerMemory& memory = caller_memory_of(lattice.context());
  if (format.order != Order::qdp) {
    pieces_.emplace_back(writable(data), bytes);
    on_gpu_ = memory.locate(argument, pieces_[0], number_bytes / 2).has_value();
    return;
  }
  const auto count = static_cast<std::size_t>(site.matrices);
  require(!memory.locate(argument, {writable(data), count * sizeof(void*)}, alignof(void*)),
          argument, ": the pointers of the order qdp must be on the host");
  for (const void* piece : std::span(static_cast<const void* const*>(data), count)) {
    const std::string name = concat(argument, '[', pieces_.size(), ']');
    pieces_.emplace_back(writable(piece), bytes / count);
    const bool on_gpu = memory.locate(name, pieces_.back(), number_bytes / 2).has_value();
    require(pieces_.size() == 1 || on_gpu == on_gpu_, name, " is not where ", argument,
            "[0] is: all must be on the host, or all on a GPU");
    on_gpu_ = on_gpu;
  }
}

bool CallerArray::is_in_reach() const {
  return on_gpu_ || lattice_.context().backend() == Backend::cpu;
}

void CallerArray::require_scale(std::string_view argument) const {
  require(!lacks_scale(), argument, ": fixed point needs largest, which is what ",
          full_scale(format_.precision), " stands for");
}

bool CallerArray::overlaps(std::span<const std::byte> bytes) const {
  const auto before = std::less<>();
  return std::ranges::any_of(pieces_, [&](std::span<const std::byte> piece) {
    return before(piece.data(), bytes.data() + bytes.size()) &&
           before(bytes.data(), piece.data() + piece.size());
  });
}

ArrayView CallerArray::view(const Box& box, int source) const {
  const Box local = lattice_.local_box();
  ArrayView view =
      dense_view(pieces_[0].data(), site_, format_, {local.extents, index_in(local, box.origin)});
  if (format_.order == Order::qdp) {
    std::ranges::transform(pieces_, view.parts.begin(), [](auto piece) { return piece.data(); });
    view.site_bytes /= site_.matrices;
  }
  view.by_parity = format_.order != Order::lexicographic;
  const std::int64_t run = volume(local.extents) / (view.by_parity ? 2 : 1);
  view.first_places = {source * run,
                       (source + (holding_.parity == Parity::both ? holding_.sources : 0)) * run};
  return view;
}

} // namespace detail
} // namespace halograph
