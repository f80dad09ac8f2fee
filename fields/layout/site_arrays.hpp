#pragma once

// Fields as kernels with a thread for each site find them, for host and device.

#include "fields/layout/formats.hpp"

namespace halograph::detail {

/// `Geometry::position`, for any source of a site whose parity is known.
constexpr int position_in(const Geometry& geometry, Parity held, int sources, int site,
                          Parity parity, int source) {
  const bool after_even = held == Parity::both && parity == Parity::odd;
  return (site >> 1) + source * geometry.sites(parity) +
         (after_even ? sources * geometry.sites(Parity::even) : 0);
}

/// A domain's part of a vector, as `Vector::buffers` lays it out.
template <class Number>
struct VectorSites {
  Number* numbers;
  int per_site;
  Parity held;
  int sources;

  /// From a site of `parity` to the same of the next source.
  [[nodiscard]] constexpr std::int64_t pitch(const Geometry& geometry, Parity parity) const {
    return std::int64_t{geometry.sites(parity)} * per_site;
  }

  [[nodiscard]] constexpr Number* find(const Geometry& geometry, int site, Parity parity,
                                       int source = 0) const {
    return numbers +
           std::int64_t{position_in(geometry, held, sources, site, parity, source)} * per_site;
  }
};

constexpr int site_tile = 16;

/// `Count` numbers for each site, the even sites first. The same number of `Tile` consecutive sites
/// of a parity lie together, and by default fill a cache line.
template <class Number, int Count, int Tile = site_tile>
struct SiteTiles {
  Number* numbers;

  [[nodiscard]] static constexpr std::int64_t size(const Geometry& geometry) {
    return std::int64_t{divide_up(geometry.sites(), Tile)} * Tile * Count;
  }

  /// Of the site's first number. The others follow at a distance of `Tile`.
  [[nodiscard]] constexpr Number* find(const Geometry& geometry, int site, Parity parity) const {
    return at((site >> 1) + (parity == Parity::odd ? geometry.sites(Parity::even) : 0));
  }

  /// The same for the site that has so many before it.
  [[nodiscard]] constexpr Number* at(int sites) const {
    const auto position = static_cast<unsigned>(sites);
    return numbers + std::int64_t{position / Tile} * (Tile * Count) + position % Tile;
  }
};

} // namespace halograph::detail
