#pragma once

// From a gauge field to the matrices of a dslash's hops. The field is first laid out in f64 with a
// padding of the neighbours' links, four to a site in lexicographic order. The padding is as deep
// as the links are long.

#include "codelets/fine/fine_dslash.hpp"
#include "codelets/fine/open_boundary.hpp"
#include "codelets/reorder/chunk.hpp"
#include "fields/geometry/link_signs.hpp"
#include "fields/geometry/padded_geometry.hpp"

namespace halograph::detail {

using GaugeLink = ColourMatrix<double>;

/// One domain's part of such a field, as codelets take it and as kernels read it.
struct PaddedPart {
  PaddedGeometry padded;
  Buffer buffer;
};

struct PaddedLinks {
  PaddedGeometry padded;
  const GaugeLink* links;

  /// What brings the value at the end of a hop to `place`.
  [[nodiscard]] constexpr GaugeLink hop(int place, int direction) const {
    const int from =
        is_forward(direction) ? place : padded.whole().neighbour(place, direction, padded.depth());
    const GaugeLink& link = links[std::int64_t{from} * dimensions + dimension_of(direction)];
    return is_forward(direction) ? link : adjoint(link);
  }
};

inline PaddedLinks bound(const PaddedPart& part, const Operands& at) {
  return {part.padded, at.get<GaugeLink>(part.buffer)};
}

/// The signs of a domain's links.
struct DomainSigns {
  LinkSigns signs;
  Extents origin;
  int time_slices; ///< of the lattice
};

/// An item is one link of a chunk.
struct StoreGauge {
  Chunk chunk;
  PaddedGeometry padded;
  DomainSigns domain;
  GaugeLink* links;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    const int place = padded.place_of(chunk.first_site + item / dimensions);
    const int mu = item % dimensions;
    Extents x = domain.origin;
    for (int nu = 0; nu < dimensions; ++nu) {
      x[nu] += padded.coordinate(place, nu);
    }
    const double sign = domain.signs.of(x, mu, domain.time_slices);
    const auto value = chunk.values(item / dimensions);
    GaugeLink& link = links[std::int64_t{place} * dimensions + mu];
    for (int i = 0; i < link_numbers; ++i) {
      link[i] = sign * value(mu * link_numbers + i);
    }
  }
};

/// Copies the domain's outermost slices on a side to a message, or a message to the padding there.
/// An item is one link.
struct CopyGaugeFace {
  Geometry whole;
  int depth;
  int direction;
  int first_place; ///< of the message
  bool to_message;
  GaugeLink* links;
  GaugeLink* message;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    const int outer =
        whole.face_site(first_place + item / dimensions, direction, Parity::both, depth);
    const int site = to_message ? whole.neighbour(outer, reversed(direction), depth) : outer;
    GaugeLink& link = links[std::int64_t{site} * dimensions + item % dimensions];
    (to_message ? message[item] : link) = to_message ? link : message[item];
  }
};

/// What a domain's hops have beyond their links.
struct HopFactors {
  std::array<Scalar, dimensions> forward; ///< whose conjugates the backward ones have
  OpenBoundary boundary = {};

  /// For a hop from the domain's slice `t`.
  [[nodiscard]] constexpr Scalar of(int t, int direction) const {
    const int mu = dimension_of(direction);
    const int end = mu < 3 ? t : t + (is_forward(direction) ? 1 : -1);
    if (boundary.distance(t) <= 0 || boundary.distance(end) <= 0) {
      return {};
    }
    return is_forward(direction) ? forward[mu] : conj(forward[mu]);
  }
};

/// An item is a site.
template <class Real, int Tile>
struct BuildHops {
  PaddedLinks gauge;
  HopFactors factors;
  HopMatrices<Complex<Real>, Tile> hops;

  template <class Thread>
  constexpr void operator()(int site, Thread /*thread*/) const {
    const Geometry& domain = gauge.padded.domain();
    Complex<Real>* to = hops.find(domain, site, domain.parity(site));
    for (int d = 0; d < directions; ++d) {
      const GaugeLink u = gauge.hop(gauge.padded.place_of(site), d);
      const Scalar factor = factors.of(domain.coordinate(site, 3), d);
      for (int i = 0; i < link_numbers; ++i) {
        to[(d * link_numbers + i) * Tile] = convert<Real>(factor * u[i]);
      }
    }
  }
};

/// Looks for links whose third row does not follow from the others, to rounding error. An item is a
/// site.
template <class Real>
struct CheckSu3 {
  Geometry geometry;
  HopMatrices<const Complex<Real>> hops;
  TimePhases phases;
  std::uint64_t* found; ///< the complement of the first such site; or 0

  template <class Thread>
  constexpr void operator()(int site, Thread thread) const {
    constexpr double tolerance = 8 * std::numeric_limits<Real>::epsilon();
    const Complex<Real>* from = hops.find(geometry, site, geometry.parity(site));
    bool follows = true;
    for (int d = 0; d < directions; ++d) {
      ColourMatrix<Real> u{};
      for (int i = 0; i < link_numbers; ++i) {
        u[i] = from[(d * link_numbers + i) * site_tile];
      }
      const Real sign = phases.flips(d) && geometry.on_face(site, d) ? -1 : 1;
      const Complex<Real> phase = sign * convert<Real>(phases.of_third_row(d));
      const ColourVector<Real> row = third_row(u);
      // Measured against the row itself, so that small links are not all alike.
      double error2 = 0;
      double size2 = 0;
      for (int i = 0; i < colours; ++i) {
        error2 += abs2(phase * row[i] - u[2 * colours + i]);
        size2 += abs2(u[2 * colours + i]);
      }
      follows = follows && error2 <= tolerance * tolerance * size2 && size2 < 2;
    }
    if (!follows) {
      thread.raise(*found, ~static_cast<std::uint64_t>(site));
    }
  }
};

/// Sums Re tr of the six plaquettes of each site. An item is a few sites, and has a sum of its own.
struct SumPlaquettes {
  static constexpr int sites = 8;

  PaddedLinks gauge;
  double* sums;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    const int end = std::min((item + 1) * sites, gauge.padded.domain().sites());
    double sum = 0;
    for (int site = item * sites; site < end; ++site) {
      const int place = gauge.padded.place_of(site);
      const auto path = [&](int first, int second) {
        return product(gauge.hop(place, first),
                       gauge.hop(gauge.padded.whole().neighbour(place, first), second));
      };
      for (int mu = dimensions; mu < directions; ++mu) {
        for (int nu = mu + 1; nu < directions; ++nu) {
          const GaugeLink one_way = path(mu, nu);
          const GaugeLink other_way = path(nu, mu);
          for (int i = 0; i < link_numbers; ++i) {
            sum += one_way[i].re * other_way[i].re + one_way[i].im * other_way[i].im;
          }
        }
      }
    }
    sums[item] = sum;
  }
};

/// `sums` has a double for each item.
Codelet sum_plaquettes_codelet(const PaddedPart& gauge, const Buffer& sums);

Codelet check_su3_codelet(const Geometry& geometry, const Buffer& hops, const TimePhases& phases,
                          Precision precision, const Buffer& found);

Codelet store_gauge_codelet(const StagedChunk& from, const PaddedPart& gauge,
                            const DomainSigns& signs);
Codelet copy_gauge_face_codelet(const PaddedPart& gauge, int direction, int first_place,
                                const Buffer& message, bool to_message);

/// For `HopMatrices` whose `tile` is 1 or `site_tile`.
Codelet build_hops_codelet(const PaddedPart& gauge, const HopFactors& factors, const Buffer& hops,
                           Precision precision, int tile = site_tile);

} // namespace halograph::detail
