#pragma once

#include <array>
#include <cstdint>

namespace halograph {

/// One number for each of x, y, z and t.
using Extents = std::array<int, 4>;

/// (x + y + z + t) mod 2 of a site's global coordinates.
enum class Parity { even, odd, both };

/// A block of sites. Its lexicographic order has x fastest and t slowest.
struct Box {
  Extents origin{};
  Extents extents{};

  friend bool operator==(const Box&, const Box&) = default;
};

constexpr std::int64_t volume(const Extents& extents) {
  return std::int64_t{extents[0]} * extents[1] * extents[2] * extents[3];
}

} // namespace halograph
