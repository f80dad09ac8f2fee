#pragma once

#include "fields/geometry/boxes.hpp"

#include <vector>

namespace halograph::test {

/// Every shape with extents from 1 to 4, and some longer, at an even and at an odd origin.
inline std::vector<Box> small_boxes() {
  std::vector<Box> boxes{{{}, {5, 3, 7, 1}}, {{1, 1, 1, 0}, {7, 6, 1, 5}}};
  for (int i = 0; i < 256; ++i) {
    const Extents extents = detail::coordinates_in({{1, 1, 1, 1}, {4, 4, 4, 4}}, i);
    boxes.insert(boxes.end(), {{{0, 2, 0, 4}, extents}, {{3, 0, 2, 0}, extents}});
  }
  return boxes;
}

} // namespace halograph::test
