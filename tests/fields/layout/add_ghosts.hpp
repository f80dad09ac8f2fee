#pragma once

#include <halograph/fields/milc_links.hpp>

namespace halograph::test {

/// Adds the link that arrives at each site from behind to the site's own Y[d], for the t = 0 slice
/// and d = 3 and 7, and so reads ghosts and writes links. `site` is of that slice, with x fastest.
template <class Complex, class Stored>
HALOGRAPH_HOST_DEVICE void add_ghosts(const MilcLinks<Stored>& links, int site, int extent, int n) {
  const int x = site % extent;
  const int y = site / extent % extent;
  const int z = site / extent / extent;
  for (int d = 3; d < 8; d += 4) {
    for (int i = 0; i < n * n; ++i) {
      const auto own = links.at(d, x, y, z, 0);
      const auto a = own.template get<Complex>(i / n, i % n);
      const auto b = links.at(d, x, y, z, -1).template get<Complex>(i / n, i % n);
      own.set(i / n, i % n, a.x + b.x, a.y + b.y);
    }
  }
}

/// Rescales, and then does that, in two kernels.
void rescale_and_add_on_gpu(MilcLinks<std::int16_t> links, double largest, int extent, int n);

} // namespace halograph::test
