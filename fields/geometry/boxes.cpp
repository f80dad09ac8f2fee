#include "fields/geometry/boxes.hpp"

#include <algorithm>

namespace halograph::detail {

void for_each_run(const Box& inner, const Box& outer, const std::function<void(SiteRun)>& visit) {
  std::int64_t length = inner.extents[0];
  for (int mu = 1; mu < 4 && inner.extents[mu - 1] == outer.extents[mu - 1]; ++mu) {
    length *= inner.extents[mu];
  }
  for (std::int64_t first = 0; first < volume(inner.extents); first += length) {
    visit({first, index_in(outer, coordinates_in(inner, first)), length});
  }
}

std::vector<Box> chunks_of(const Box& box, std::int64_t max_sites) {
  // A chunk is whole below dimension `mu`, some slices thick in it, and one thick above.
  int mu = 0;
  std::int64_t slice = 1;
  while (mu < 3 && slice * box.extents[mu] <= max_sites) {
    slice *= box.extents[mu++];
  }
  std::vector<Box> chunks;
  for (std::int64_t first = 0; first < volume(box.extents);
       first += volume(chunks.back().extents)) {
    Box chunk{.origin = coordinates_in(box, first), .extents = {1, 1, 1, 1}};
    std::copy_n(box.extents.begin(), mu, chunk.extents.begin());
    const int left = box.origin[mu] + box.extents[mu] - chunk.origin[mu];
    chunk.extents[mu] = static_cast<int>(std::clamp<std::int64_t>(max_sites / slice, 1, left));
    chunks.push_back(chunk);
  }
  return chunks;
}

} // namespace halograph::detail
