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
  case Order::native: return "native";
  }
  return "unknown";
}

namespace detail {
namespace {

/// Arrays that are read are never written, though one type serves both.
std::byte* writable(const void* data) {
  return static_cast<std::byte*>(const_cast<void*>(data)); // NOLINT(*-const-cast)
}

int held_parts(SiteShape site, const ArrayFormat& format) {
  return format.forward_only ? dimensions : parts_of(site);
}

/// `held(i)` is where part i of those that the array has begins.
template <class Held>
void place_parts(ArrayView& view, SiteShape site, Held held) {
  for (int part = 0; part < parts_of(site); ++part) {
    view.parts[part] = held(part < view.mirrored_parts ? part : part - view.mirrored_parts);
  }
}

/// Fills in what a native array leaves open, and gives how many numbers it spans. One parity of
/// one entry has `run` of them.
std::int64_t complete_native(std::string_view argument, ArrayFormat& format, std::int64_t entries,
                             std::int64_t run, bool has_both_parities) {
  std::int64_t& stride = format.stride;
  std::int64_t& offset = format.parity_offset;
  require(stride < std::int64_t{1} << 36 && offset < std::int64_t{1} << 56, argument,
          ": too large: stride must be below 2^36, and parity_offset below 2^56");
  stride = stride != 0 ? stride : run;
  require(stride >= run, argument, ": stride is ", stride, ", but must be at least the ", run,
          " sites of a parity");
  const std::int64_t one_parity = (entries - 1) * stride + run;
  if (!has_both_parities) {
    return one_parity;
  }
  offset = offset != 0 ? offset : entries * stride;
  require(offset >= one_parity || (offset >= run && offset + run <= stride), argument,
          ": parity_offset is ", offset, ", but the even sites span ", one_parity, " numbers");
  return offset + one_parity;
}

} // namespace

ArrayView dense_view(std::byte* data, SiteShape site, const ArrayFormat& format,
                     const Numbering& sites) {
  const std::int64_t part_bytes = part_size_of(site) * complex_bytes(format.precision);
  ArrayView view{.part_size = Divisor(part_size_of(site)),
                 .site_bytes = held_parts(site, format) * part_bytes,
                 .precision = format.precision,
                 .largest = format.largest,
                 .n = Divisor(site.n),
                 .column_major = format.column_major,
                 .mirrored_parts = parts_of(site) - held_parts(site, format),
                 .sites = sites};
  place_parts(view, site, [&](int part) { return data + part * part_bytes; });
  return view;
}

void require_order(std::string_view argument, Order order, const Lattice& lattice, SiteShape site) {
  if (order == Order::lexicographic) {
    return;
  }
  const bool is_vector = site.matrices == 0;
  require(order == Order::native || (is_vector ? order == Order::space_spin_colour
                                               : order == Order::milc || order == Order::qdp),
          argument, ": the order of ",
          is_vector ? "a vector is lexicographic, space-spin-colour or native"
                    : "matrices is lexicographic, milc, qdp or native",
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
  require(format.order == Order::native || (format.stride == 0 && format.parity_offset == 0),
          argument, ": stride and parity_offset are for the order native");
  require(!format.column_major || site.matrices > 0, argument, ": column_major is for matrices");
  require(!format.forward_only || site.matrices == directions, argument,
          ": forward_only is for a coarse operator's links");
  if (format.order == Order::lexicographic) {
    holding_.parity = Parity::both;
  }
  const bool has_both = holding_.parity == Parity::both;
  const std::int64_t sites = volume(lattice.local_box().extents) * holding.sources;
  const int entries = held_parts(site, format) * part_size_of(site);
  const std::int64_t numbers =
      format.order == Order::native
          ? complete_native(argument, format_, entries, sites / 2, has_both)
          : sites / (has_both ? 1 : 2) * entries;
  const std::size_t bytes = static_cast<std::size_t>(numbers) * number_bytes;

  const CallerMemory& memory = caller_memory_of(lattice.context());
  if (format.order != Order::qdp) {
    pieces_.emplace_back(writable(data), bytes);
    on_gpu_ = memory.locate(argument, pieces_[0], number_bytes / 2).has_value();
    return;
  }
  const auto count = static_cast<std::size_t>(held_parts(site, format));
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
    place_parts(view, site_, [&](int part) { return pieces_[part].data(); });
    view.site_bytes /= std::ssize(pieces_);
  } else if (format_.order == Order::native) {
    view.stride = format_.stride;
    view.site_bytes = complex_bytes(format_.precision);
    const std::int64_t part_bytes = part_size_of(site_) * view.stride * view.site_bytes;
    place_parts(view, site_, [&](int part) { return pieces_[0].data() + part * part_bytes; });
  }
  view.by_parity = format_.order != Order::lexicographic;
  const std::int64_t run = volume(local.extents) / (view.by_parity ? 2 : 1);
  const std::int64_t to_odd =
      format_.order == Order::native ? format_.parity_offset : holding_.sources * run;
  view.first_places = {source * run, source * run + (holding_.parity == Parity::both ? to_odd : 0)};
  return view;
}

} // namespace detail
} // namespace halograph
