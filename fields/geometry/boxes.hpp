#pragma once

// Walks over blocks of sites on the host.

#include <halograph/fields/box.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace halograph::detail {

constexpr bool contains(const Box& box, const Extents& at) {
  for (int mu = 0; mu < 4; ++mu) {
    if (at[mu] < box.origin[mu] || at[mu] - box.origin[mu] >= box.extents[mu]) {
      return false;
    }
  }
  return true;
}

/// The lexicographic index in `box` of the site at global coordinates `at`.
constexpr std::int64_t index_in(const Box& box, const Extents& at) {
  std::int64_t index = 0;
  for (int mu = 3; mu >= 0; --mu) {
    index = index * box.extents[mu] + at[mu] - box.origin[mu];
  }
  return index;
}

/// The inverse of `index_in`.
constexpr Extents coordinates_in(const Box& box, std::int64_t index) {
  Extents at{};
  for (int mu = 0; mu < 4; ++mu) {
    at[mu] = box.origin[mu] + static_cast<int>(index % box.extents[mu]);
    index /= box.extents[mu];
  }
  return at;
}

/// Sites that are consecutive both in a box and in a larger one around it.
struct SiteRun {
  std::int64_t inner; ///< the first one's index in the box
  std::int64_t outer; ///< and in the larger one
  std::int64_t length;
};

/// The longest such runs, in order.
void for_each_run(const Box& inner, const Box& outer, const std::function<void(SiteRun)>& visit);

/// Cuts `box` into boxes of at most `max_sites`, each a stretch of its lexicographic order.
std::vector<Box> chunks_of(const Box& box, std::int64_t max_sites);

} // namespace halograph::detail
