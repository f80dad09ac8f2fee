#pragma once

// Index arithmetic of fields with a fifth dimension, for host and device.

#include "fields/geometry/geometry.hpp"

namespace halograph::detail {

/// Whether a point's parity counts the four coordinates of its site, or its slice too.
enum class Checkerboard : std::uint8_t { four, five };

struct Point {
  int site;
  int slice;

  friend constexpr bool operator==(const Point&, const Point&) = default;
};

/// It is never cut, and runs fastest. `Checkerboard::five` needs an even extent, so that points 2k
/// and 2k + 1 differ in parity.
class FifthDimension {
public:
  constexpr explicit FifthDimension(int extent = 1) : extent_(extent) {}

  [[nodiscard]] constexpr int extent() const { return extent_.value(); }

  /// Among all points. Its `site` may as well be any other count of sites, such as a face's.
  [[nodiscard]] constexpr int index(Point point) const {
    return point.site * extent() + point.slice;
  }
  [[nodiscard]] constexpr Point point(int index) const {
    return {index / extent_, index % extent_};
  }

  /// Whether a step from `slice` crosses the wall.
  [[nodiscard]] constexpr bool at_wall(int slice, bool forward) const {
    return slice == (forward ? extent() - 1 : 0);
  }

  /// Wraps around.
  [[nodiscard]] constexpr int next(int slice, bool forward) const {
    const int step = at_wall(slice, forward) ? 1 - extent() : 1;
    return forward ? slice + step : slice - step;
  }

  [[nodiscard]] static constexpr Parity parity(const Geometry& geometry, Point point,
                                               Checkerboard board) {
    const Parity of_site = geometry.parity(point.site);
    return board == Checkerboard::five && point.slice % 2 != 0 ? opposite(of_site) : of_site;
  }

  /// How many have a `parity`, which is even or odd.
  [[nodiscard]] constexpr int points(const Geometry& geometry, Parity parity,
                                     Checkerboard board) const {
    return board == Checkerboard::four ? geometry.sites(parity) * extent()
                                       : geometry.sites() * (extent() / 2);
  }

  /// Among the points of its parity.
  [[nodiscard]] constexpr int position(Point point, Checkerboard board) const {
    return board == Checkerboard::four ? index({point.site / 2, point.slice}) : index(point) / 2;
  }

  /// The inverse.
  [[nodiscard]] constexpr Point nth_point(const Geometry& geometry, int k, Parity among,
                                          Checkerboard board) const {
    if (board == Checkerboard::four) {
      return {geometry.nth_site(point(k).site, among), point(k).slice};
    }
    return point(parity(geometry, point(2 * k), board) == among ? 2 * k : 2 * k + 1);
  }

private:
  Divisor extent_;
};

} // namespace halograph::detail
