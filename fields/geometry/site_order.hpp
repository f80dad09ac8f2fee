#pragma once

// The orders in which a kernel may visit a domain, for host and device. They change what the caches
// hold, and never a result.

#include "fields/geometry/geometry.hpp"

namespace halograph::detail {

/// Visits a domain in small tiles, whose sites share their neighbours in the nearest cache. The
/// tiles fill one column in y and z after another, each through all of t, so that the neighbours in
/// t are still in the last cache. An index counts the even sites, and then the odd ones.
class TileOrder {
public:
  struct Sizes {
    int row;    ///< the most sites of a tile along x
    int across; ///< and along the other axes
    int column; ///< the most sites of a parity in a time slice of a column
    /// Whether a tile of odd sites follows each of even ones, or comes after all of those.
    bool mixes_parities;
  };

  /// For the sites of `among`. It is plain where the extent along x is odd.
  constexpr TileOrder(const Geometry& geometry, Parity among, Sizes most) {
    if (geometry.extent(0) % 2 != 0) {
      strides_.back() = 1;
      return;
    }
    const Extents whole{geometry.extent(0) / 2, geometry.extent(1), geometry.extent(2),
                        geometry.extent(3)};
    const Extents tile{largest_divisor(whole[0], most.row), largest_divisor(whole[1], most.across),
                       largest_divisor(whole[2], most.across),
                       largest_divisor(whole[3], most.across)};
    Extents column = whole;
    while (whole[0] * column[1] * column[2] > most.column &&
           (column[1] > tile[1] || column[2] > tile[2])) {
      const int mu = column[1] / tile[1] > column[2] / tile[2] ? 1 : 2;
      column[mu] = tile[mu] * largest_divisor(whole[mu] / tile[mu], column[mu] / tile[mu] - 1);
    }

    // An item's digits are steps along the axes, the fastest first.
    int digit = 0;
    const auto add = [&](int steps, int stride) {
      if (steps > 1) {
        steps_[digit] = Divisor(steps);
        strides_[digit++] = stride;
      }
    };
    const auto along = [&](int mu, int from, int to) {
      add(to / from, from * (mu == 0 ? 1 : geometry.stride(mu) / 2));
    };
    const int parities = among == Parity::both ? 2 : 1;
    for (int mu = 0; mu < dimensions; ++mu) {
      along(mu, 1, tile[mu]);
    }
    along(0, tile[0], whole[0]);
    add(most.mixes_parities ? parities : 1, geometry.sites() / 2);
    for (int mu = 1; mu < dimensions; ++mu) {
      along(mu, tile[mu], column[mu]);
    }
    along(1, column[1], whole[1]);
    along(2, column[2], whole[2]);
    add(most.mixes_parities ? 1 : parities, geometry.sites() / 2);
  }

  /// For an int, or a CPU's register of them.
  template <class Int>
  [[nodiscard]] constexpr Int operator[](Int item) const {
    Int index{};
    for (int digit = 0; digit + 1 < digits; ++digit) {
#ifndef __CUDA_ARCH__ // where a branch would cost more
      if (steps_[digit].value() == 1) {
        break;
      }
#endif
      const Int rest = item / steps_[digit];
      index += (item - rest * steps_[digit].value()) * strides_[digit];
      item = rest;
    }
    return index + item * strides_.back();
  }

private:
  static constexpr int digits = 11;

  std::array<Divisor, digits> steps_{};
  std::array<int, digits> strides_{};
};

/// Deals consecutive blocks in turn to `ways` equal parts of a kernel's work, so that those parts
/// advance together. Blocks that are left over keep their numbers.
class Swizzle {
public:
  constexpr Swizzle(int blocks, int ways) : ways_(ways), part_(blocks / ways) {}

  [[nodiscard]] constexpr int operator[](int block) const {
    return block / ways_ < part_ ? block % ways_ * part_ + block / ways_ : block;
  }

private:
  Divisor ways_;
  int part_;
};

} // namespace halograph::detail
