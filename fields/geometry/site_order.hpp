#pragma once

// The orders in which a kernel may visit a domain, for host and device. They change what the caches
// hold, and never a result.

#include "fields/geometry/geometry.hpp"

namespace halograph::detail {

/// Visits a domain in slabs of z, each through all of t. A site's neighbours in t are then still in
/// the cache, where a whole time slice would have pushed them out.
class SlabOrder {
public:
  /// `sites` are those of one parity, or all.
  constexpr SlabOrder(const Geometry& geometry, int sites, int most_in_slab)
      : slices_(geometry.extent(3)) {
    const int z = geometry.extent(2);
    if (sites == 0 || sites % (z * slices_.value()) != 0) {
      slices_ = Divisor(1);
      return;
    }
    const int plane = sites / (z * slices_.value());
    const int depth = largest_divisor(z, most_in_slab / plane);
    slab_ = Divisor(plane * depth);
    slabs_ = z / depth;
  }

  [[nodiscard]] constexpr int operator[](int item) const {
    const int step = item / slab_;
    return (step % slices_ * slabs_ + step / slices_) * slab_.value() + item % slab_;
  }

private:
  Divisor slices_;
  Divisor slab_;
  int slabs_ = 1;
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
