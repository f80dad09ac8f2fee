#include "fields/io/gauge/links.hpp"

#include <algorithm>

namespace halograph::detail {
namespace {

constexpr std::int64_t max_read = 1 << 20; // bytes

template <class Real, std::endian Order>
void decode_as(const std::byte* raw, std::span<GaugeNumber> numbers) {
  for (GaugeNumber& number : numbers) {
    number = {load<Real>(raw, Order), load<Real>(raw + sizeof(Real), Order)};
    raw += 2 * sizeof(Real);
  }
}

void decode_link(const GaugeLayout& layout, const std::byte* raw, std::span<GaugeNumber> u) {
  using enum std::endian;
  constexpr std::array decoders{decode_as<float, little>, decode_as<float, big>,
                                decode_as<double, little>, decode_as<double, big>};
  decoders[(layout.precision == Precision::f64 ? 2 : 0) + (layout.order == big ? 1 : 0)](
      raw, u.first(3 * static_cast<std::size_t>(layout.rows)));
  if (layout.rows == 2) {
    u[6] = std::conj(u[1] * u[5] - u[2] * u[4]);
    u[7] = std::conj(u[2] * u[3] - u[0] * u[5]);
    u[8] = std::conj(u[0] * u[4] - u[1] * u[3]);
  }
}

std::span<GaugeNumber> link_in(std::span<GaugeNumber> values, std::int64_t site, int mu) {
  return values.subspan((4 * site + mu) * link_numbers, link_numbers);
}

/// Calls `visit(index, bytes)` for `count` records of `size` bytes, from number `first` on.
template <class Visit>
void for_each_record(const File& file, const GaugeLayout& layout, std::int64_t size,
                     std::int64_t first, std::int64_t count, std::vector<std::byte>& buffer,
                     Visit visit) {
  for (const std::int64_t end = first + count; first < end;) {
    buffer.resize(std::min(end - first, max_read / size) * size);
    file.read(layout.offset + first * size, buffer);
    for (std::int64_t at = 0; at < std::ssize(buffer); at += size) {
      visit(first++, std::span<const std::byte>(buffer).subspan(at, size));
    }
  }
}

void read_site_by_site(const File& file, const GaugeLayout& layout, const SiteWindow& window,
                       std::span<GaugeNumber> values, const SiteWatcher& watch) {
  const Box whole{.extents = layout.extents};
  const bool reversed = layout.format == GaugeFormat::ddalphaamg;
  const auto take = [&](std::int64_t index, std::span<const std::byte> bytes) {
    const Extents at = coordinates_in(whole, index);
    const std::int64_t site = window.find(at);
    for (int i = 0; i < 4; ++i) {
      decode_link(layout, &bytes[i * layout.link_bytes()],
                  link_in(values, site, reversed ? 3 - i : i));
    }
    if (watch) {
      watch(at, bytes);
    }
  };
  std::vector<std::byte> buffer;
  for (const Box& piece : window.pieces()) {
    for_each_run(piece, whole, [&](SiteRun run) {
      for_each_record(file, layout, layout.site_bytes(), run.outer, run.length, buffer, take);
    });
  }
}

/// Between x, y, z, t and openQCD's order of sites, in either direction.
Extents transposed(const Extents& e) {
  return {e[2], e[1], e[0], e[3]};
}

/// An odd site holds U_mu(x) and U_mu(x - mu), so an even site's links are with the sites ahead.
void read_odd_sites(const File& file, const GaugeLayout& layout, const SiteWindow& window,
                    std::span<GaugeNumber> values) {
  const Box whole{.extents = transposed(layout.extents)};
  // Of the sites 2k and 2k + 1, which differ only in z, record k is the odd one.
  const auto is_odd = [](const Extents& at) { return (at[0] + at[1] + at[2] + at[3]) % 2 == 1; };
  const auto take = [&](std::int64_t record, std::span<const std::byte> bytes) {
    Extents odd = transposed(coordinates_in(whole, 2 * record));
    odd[2] += is_odd(odd) ? 0 : 1;
    for (int i = 0; i < 8; ++i) {
      const int mu = (i / 2 + 3) % 4; // t comes first
      Extents at = odd;
      at[mu] -= i % 2;
      if (const std::int64_t site = window.find(at); site >= 0) {
        decode_link(layout, &bytes[i * layout.link_bytes()], link_in(values, site, mu));
      }
    }
  };
  std::vector<std::byte> buffer;
  for (const Box& piece : window.grown().pieces()) {
    for_each_run({transposed(piece.origin), transposed(piece.extents)}, whole, [&](SiteRun run) {
      const std::int64_t last = run.outer + run.length - 1;
      const std::int64_t begin =
          (run.outer + (is_odd(coordinates_in(whole, run.outer)) ? 0 : 1)) / 2;
      const std::int64_t end = (last + (is_odd(coordinates_in(whole, last)) ? 2 : 1)) / 2;
      for_each_record(file, layout, 2 * layout.site_bytes(), begin, end - begin, buffer, take);
    });
  }
}

} // namespace

void read_links(const File& file, const GaugeLayout& layout, const SiteWindow& window,
                std::span<GaugeNumber> values, const SiteWatcher& watch) {
  if (layout.format == GaugeFormat::openqcd) {
    read_odd_sites(file, layout, window, values);
  } else {
    read_site_by_site(file, layout, window, values, watch);
  }
}

void read_tiled_links(const File& file, const GaugeLayout& layout, const Box& box,
                      std::span<GaugeNumber> values) {
  const SiteWindow window(box, layout.extents);
  if (window.box() == box) {
    read_links(file, layout, window, values);
    return;
  }
  std::vector<GaugeNumber> tile(window.sites() * gauge_site_numbers);
  read_links(file, layout, window, tile);
  for (std::int64_t site = 0; site < volume(box.extents); ++site) {
    std::copy_n(&tile[window.find(coordinates_in(box, site)) * gauge_site_numbers],
                gauge_site_numbers, &values[site * gauge_site_numbers]);
  }
}

} // namespace halograph::detail
