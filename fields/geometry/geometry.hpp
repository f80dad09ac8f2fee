#pragma once

// Index arithmetic of one domain, for host and device. A `site` is a lexicographic index in it.

#include "fields/geometry/divisor.hpp"

#include <halograph/fields/box.hpp>

#include <array>
#include <cstdint>
#include <string>

namespace halograph::detail {

constexpr int dimensions = 4;

/// A direction is mu for -mu and 4 + mu for +mu. It also names the face on that side.
constexpr int directions = 8;
constexpr int dimension_of(int direction) {
  return direction % dimensions;
}
constexpr bool is_forward(int direction) {
  return direction >= dimensions;
}
constexpr int reversed(int direction) {
  return direction ^ dimensions;
}

/// Sets of directions have a bit for each.
constexpr unsigned all_directions = 0xFF;
constexpr unsigned forward_directions = 0xF0;

constexpr Parity opposite(Parity parity) {
  return parity == Parity::both ? parity : static_cast<Parity>(1 - static_cast<int>(parity));
}

/// Which even-odd work needs of a lattice.
constexpr bool has_even_extents(const Extents& extents) {
  return ((extents[0] | extents[1] | extents[2] | extents[3]) & 1) == 0;
}

/// A set of dimensions.
class Dimensions {
public:
  constexpr Dimensions() = default;

  [[nodiscard]] constexpr Dimensions with(int mu) const {
    Dimensions more;
    more.bits_ = bits_ | 1U << mu;
    return more;
  }
  [[nodiscard]] constexpr bool has(int mu) const { return (bits_ >> mu & 1U) != 0; }
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }

  friend constexpr bool operator<(Dimensions a, Dimensions b) { return a.bits_ < b.bits_; }

private:
  unsigned bits_ = 0;
};

/// As in "zt".
inline std::string to_string(Dimensions which) {
  std::string letters;
  for (int mu = 0; mu < dimensions; ++mu) {
    letters.append(which.has(mu) ? 1 : 0, "xyzt"[mu]);
  }
  return letters;
}

constexpr int no_site = -1;

/// Sites 2k and 2k + 1 differ in parity whatever the extents: a pair straddles two rows only where
/// the rows are odd in length. So site / 2 numbers the sites of one parity, in a domain and on a
/// face, and odd extents need no padding.
class Geometry {
public:
  constexpr Geometry() = default;

  constexpr explicit Geometry(const Box& box)
      : extents_(box.extents),
        origin_parity_((box.origin[0] ^ box.origin[1] ^ box.origin[2] ^ box.origin[3]) & 1) {
    for (int mu = 0; mu < dimensions; ++mu) {
      strides_[mu + 1] = Divisor(stride(mu) * extents_[mu]);
    }
  }

  [[nodiscard]] constexpr int extent(int mu) const { return extents_[mu]; }
  [[nodiscard]] constexpr int stride(int mu) const { return strides_[mu].value(); }

  [[nodiscard]] constexpr int sites(Parity parity = Parity::both) const {
    const int all = stride(dimensions);
    return parity == Parity::both
               ? all
               : (all + (static_cast<int>(parity) == origin_parity_ ? 1 : 0)) / 2;
  }

  // An `Int` is an int, or a CPU's register of them.

  template <class Int>
  [[nodiscard]] constexpr Int coordinate(const Int& site, int mu) const {
    return site / strides_[mu] - site / strides_[mu + 1] * extents_[mu];
  }

  /// 1 for an odd site, and 0 for an even one.
  template <class Int>
  [[nodiscard]] constexpr Int oddness(const Int& site) const {
    Int sum = origin_parity_ + site; // of the coordinates, whose terms telescope
    for (int mu = 1; mu < dimensions; ++mu) {
      sum += site / strides_[mu] * (1 - extents_[mu - 1]);
    }
    return sum & 1;
  }

  [[nodiscard]] constexpr Parity parity(int site) const {
    return static_cast<Parity>(oddness(site));
  }

  /// Site `k` among those of a parity, in lexicographic order.
  [[nodiscard]] constexpr int nth_site(int k, Parity among) const {
    if (among == Parity::both) {
      return k;
    }
    return parity(2 * k) == among ? 2 * k : 2 * k + 1;
  }

  /// Where a vector that holds the sites of `held` keeps `site`, of the first of its `sources`.
  [[nodiscard]] constexpr int position(int site, Parity held, int sources = 1) const {
    const bool after_even = held == Parity::both && parity(site) == Parity::odd;
    return site / 2 + (after_even ? sources * sites(Parity::even) : 0);
  }

  /// From there to the same site of the next source.
  [[nodiscard]] constexpr int source_pitch(int site) const { return sites(parity(site)); }

  /// Whether it lies in the `depth` outermost slices on that side.
  template <class Int>
  [[nodiscard]] constexpr auto on_face(const Int& site, int direction, int depth = 1) const {
    const int mu = dimension_of(direction);
    const Int x = coordinate(site, mu);
    return (is_forward(direction) ? extents_[mu] - 1 - x : x) < depth;
  }

  /// Wraps around the domain.
  [[nodiscard]] constexpr int neighbour(int site, int direction) const {
    const int mu = dimension_of(direction);
    const int step = (on_face(site, direction) ? 1 - extents_[mu] : 1) * stride(mu);
    return is_forward(direction) ? site + step : site - step;
  }

  /// What `distance` steps add to the site's coordinate, as they wrap around the domain.
  template <class Int>
  [[nodiscard]] constexpr Int displacement(const Int& site, int direction, int distance) const {
    const int extent = extents_[dimension_of(direction)];
    int steps = distance;
    if (distance > 3) {
      steps %= extent;
    } else { // which a stencil's constant distance turns into a few selects
      for (int lap = 1; lap < distance; ++lap) {
        steps -= steps > extent ? extent : 0;
      }
    }
    const Int ahead = steps - (on_face(site, direction, steps) ? Int{} + extent : Int{});
    return is_forward(direction) ? ahead : -ahead;
  }

  [[nodiscard]] constexpr int neighbour(int site, int direction, int distance) const {
    return site + displacement(site, direction, distance) * stride(dimension_of(direction));
  }

  /// By any number of steps along each axis.
  [[nodiscard]] constexpr int shifted(int site, const Extents& steps) const {
    for (int mu = 0; mu < dimensions; ++mu) {
      site = steps[mu] < 0 ? neighbour(site, mu, -steps[mu])
                           : neighbour(site, dimensions + mu, steps[mu]);
    }
    return site;
  }

  /// Room for the sites of a parity on a face. Of an odd face, one parity leaves its last place
  /// empty; that way both ends of a message agree on its size.
  [[nodiscard]] constexpr int face_places(int mu, Parity among = Parity::both) const {
    const int all = stride(dimensions) / extents_[mu];
    return among == Parity::both ? all : (all + 1) / 2;
  }

  /// The place on a face of `site`, and of every site that differs from it only in `mu`.
  [[nodiscard]] constexpr int face_place(int site, int mu, Parity among = Parity::both) const {
    const int index = site / strides_[mu + 1] * stride(mu) + site % strides_[mu];
    return among == Parity::both ? index : index / 2;
  }

  /// The site at `place` on a face, or `no_site`. A face of several slices, which the domain must
  /// have, holds one after another by rising coordinate.
  [[nodiscard]] constexpr int face_site(int place, int direction, Parity among,
                                        int depth = 1) const {
    const int mu = dimension_of(direction);
    const int layer = depth == 1 ? 0 : place / face_places(mu, among);
    place -= depth == 1 ? 0 : layer * face_places(mu, among);
    const int slice = ((is_forward(direction) ? extents_[mu] - depth : 0) + layer) * stride(mu);
    const auto at = [&](int index) {
      return index / strides_[mu] * stride(mu + 1) + slice + index % strides_[mu];
    };
    if (among == Parity::both) {
      return at(place);
    }
    const int site = at(parity(at(2 * place)) == among ? 2 * place : 2 * place + 1);
    return site < sites() ? site : no_site;
  }

  /// Where a hop of `distance`, which leaves the domain, ends on the neighbour's face of `depth`
  /// slices. With `distance` = `depth`, that is also the site's own place on its face.
  [[nodiscard]] constexpr int ghost_place(int site, int direction, Parity among, int depth,
                                          int distance) const {
    const int mu = dimension_of(direction);
    const int layer =
        coordinate(site, mu) + (is_forward(direction) ? distance - extents_[mu] : depth - distance);
    return face_place(site, mu, among) + (depth == 1 ? 0 : layer * face_places(mu, among));
  }

private:
  Extents extents_{};
  std::array<Divisor, dimensions + 1> strides_{};
  int origin_parity_ = 0;
};

/// Numbers the places on both faces of some dimensions, face after face, for a kernel to run over.
class Faces {
public:
  struct Place {
    int direction;
    int place;
  };

  constexpr Faces() = default;

  constexpr Faces(const Geometry& geometry, Dimensions which, Parity among, int depth = 1) {
    for (int d = 0; d < directions; ++d) {
      const int mu = dimension_of(d);
      first_[d + 1] = first_[d] + (which.has(mu) ? depth * geometry.face_places(mu, among) : 0);
    }
  }

  [[nodiscard]] constexpr int size() const { return first_[directions]; }

  [[nodiscard]] constexpr Place operator[](int item) const {
    int direction = 0;
    for (int d = 1; d < directions; ++d) {
      direction += item >= first_[d] ? 1 : 0;
    }
    return {direction, item - first_[direction]};
  }

private:
  std::array<int, directions + 1> first_{};
};

} // namespace halograph::detail
