// Longer hops, deep faces, padding, a fifth dimension, orders and signs, against enumeration.

#include "fields/geometry/fifth_dimension.hpp"
#include "fields/geometry/link_signs.hpp"
#include "fields/geometry/padded_geometry.hpp"
#include "fields/geometry/site_order.hpp"
#include "fields/geometry/small_boxes.hpp"
#include "support/fields.hpp"

#include <numeric>

namespace halograph::test {
namespace {

using namespace detail; // NOLINT(google-build-using-namespace)
using reference::site_coordinates;
using reference::site_index;

constexpr Geometry example({{}, {3, 4, 5, 6}});
static_assert(example.neighbour(0, 1, 3) == 3 && example.shifted(0, {-1, 0, 0, 7}) == 62);
static_assert(example.ghost_place(0, 3, Parity::both, 3, 1) == 120);
static_assert(PaddedGeometry(example, Dimensions().with(0), 3).place_of(3) == 12);
static_assert(FifthDimension(4).nth_point(example, 2, Parity::even, Checkerboard::five) ==
              Point{1, 1});
static_assert(Swizzle(9, 2)[3] == 5 &&
              LinkSigns{{}, StaggeredPhases::milc}.of({0, 0, 0, 1}, 0, 4) == -1);

constexpr std::array parities{Parity::even, Parity::odd, Parity::both};

bool has_parity(const Box& box, const Extents& x, Parity parity, int slice = 0) {
  const int sum =
      std::reduce(x.begin(), x.end()) + std::reduce(box.origin.begin(), box.origin.end());
  return parity == Parity::both || ((sum + slice) & 1) == static_cast<int>(parity);
}

/// A step at a time.
Extents walked(const Extents& extents, Extents x, int mu, int steps) {
  for (int i = 0; i < std::abs(steps); ++i) {
    x[mu] = (x[mu] + (steps > 0 ? 1 : extents[mu] - 1)) % extents[mu];
  }
  return x;
}

TEST(Index, NeighboursAtAnyDistanceAndShiftWrapAround) {
  for (const Box& box : small_boxes()) {
    const Geometry geometry(box);
    for (int site = 0; site < geometry.sites(); ++site) {
      const Extents x = site_coordinates(box.extents, site);
      for (int i = 0; i < directions * 10; ++i) {
        const int d = i % directions;
        const int distance = i / directions;
        const Extents y = walked(box.extents, x, d % 4, d < 4 ? -distance : distance);
        ASSERT_EQ(geometry.neighbour(site, d, distance), site_index(box.extents, y));
        ASSERT_EQ(geometry.displacement(site, d, distance), y[d % 4] - x[d % 4]);
      }
      const Extents steps{site % 7 - 3, 11 - site % 23, -(site % 5), site % 3 * 8};
      Extents y = x;
      for (int mu = 0; mu < dimensions; ++mu) {
        y = walked(box.extents, y, mu, steps[mu]);
      }
      ASSERT_EQ(geometry.shifted(site, steps), site_index(box.extents, y));
    }
  }
}

/// The sites of a face: slice after slice, each with room for the larger of its parities.
std::vector<int> face_of(const Box& box, int direction, int depth, Parity parity) {
  const int mu = direction % 4;
  const auto room = static_cast<std::size_t>(divide_up<std::int64_t>(
      volume(box.extents) / box.extents[mu], parity == Parity::both ? 1 : 2));
  std::vector<int> sites;
  for (int layer = 0; layer < depth; ++layer) {
    for (int site = 0; site < volume(box.extents); ++site) {
      const Extents x = site_coordinates(box.extents, site);
      if (x[mu] == (direction < 4 ? 0 : box.extents[mu] - depth) + layer &&
          has_parity(box, x, parity)) {
        sites.push_back(site);
      }
    }
    sites.resize(room * (layer + 1), no_site);
  }
  return sites;
}

TEST(Index, EachThreadOfAPackFindsItsFaceAndItsSite) {
  for (const Box& box : small_boxes()) {
    const Geometry geometry(box);
    for (int i = 0; i < 6; ++i) {
      const int depth = i < 3 ? 1 : 3;
      const Parity parity = parities.at(i % 3);
      Dimensions which;
      std::vector<std::pair<int, int>> expected;
      for (int d = 0; d < directions; ++d) {
        if (box.extents[d % 4] >= depth) {
          which = which.with(d % 4);
          for (const int site : face_of(box, d, depth, parity)) {
            expected.emplace_back(d, site);
          }
        }
      }
      const Faces faces(geometry, which, parity, depth);
      std::vector<std::pair<int, int>> found;
      for (int item = 0; item < faces.size(); ++item) {
        const auto [d, place] = faces[item];
        found.emplace_back(d, geometry.face_site(place, d, parity, depth));
      }
      ASSERT_EQ(found, expected);
    }
  }
}

void expect_ghosts(const Box& box, int d, int depth, int distance, Parity parity) {
  const Geometry geometry(box);
  const int mu = d % 4;
  Box beside = box;
  beside.origin[mu] += d < 4 ? -box.extents[mu] : box.extents[mu];
  const std::vector<int> ghosts = face_of(beside, reversed(d), depth, opposite(parity));
  const std::vector<int> own = face_of(box, d, depth, parity);
  for (int site = 0; site < geometry.sites(); ++site) {
    Extents x = site_coordinates(box.extents, site);
    const bool is_held = has_parity(box, x, parity);
    x[mu] += (d < 4 ? -distance : distance) + box.origin[mu] - beside.origin[mu];
    const bool leaves = x[mu] >= 0 && x[mu] < box.extents[mu];
    ASSERT_EQ(geometry.on_face(site, d, distance), leaves);
    if (leaves && is_held) {
      const int place = geometry.ghost_place(site, d, parity, depth, distance);
      ASSERT_EQ(ghosts.at(place), site_index(box.extents, x));
      ASSERT_TRUE(distance != depth || own.at(place) == site);
    }
  }
}

TEST(Index, AHopThatLeavesFindsItsEndOnTheNeighboursFace) {
  for (const Box& box : small_boxes()) {
    for (int i = 0; i < directions * 3; ++i) {
      for (const auto& [depth, distance] : {std::pair(1, 1), {3, 1}, {3, 3}}) {
        if (box.extents[i % 4] >= depth) {
          ASSERT_NO_FATAL_FAILURE(
              expect_ghosts(box, i % directions, depth, distance, parities.at(i / directions)));
        }
      }
    }
  }
}

TEST(Index, APaddedDomainKeepsItsCoordinatesAndParities) {
  for (int i = 0; const Box& box : small_boxes()) {
    const int depth = i % 3 + 1;
    Dimensions cut;
    Box whole{{}, box.extents};
    for (int mu = 0; mu < dimensions; ++mu) {
      if ((i / 3 >> mu & 1) != 0) {
        cut = cut.with(mu);
        whole.origin[mu] = -depth;
        whole.extents[mu] += 2 * depth;
      }
    }
    ++i;
    const PaddedGeometry padded(Geometry(box), cut, depth);
    ASSERT_EQ(padded.whole().sites(), volume(whole.extents));
    for (int place = 0, site = 0; place < padded.whole().sites(); ++place) {
      const Extents x = reference::site_in_box(whole.origin, whole.extents, place);
      ASSERT_EQ((Extents{padded.coordinate(place, 0), padded.coordinate(place, 1),
                         padded.coordinate(place, 2), padded.coordinate(place, 3)}),
                x);
      ASSERT_TRUE(has_parity(box, x, padded.whole().parity(place)));
      ASSERT_TRUE(!contains({{}, box.extents}, x) || padded.place_of(site++) == place);
    }
  }
}

void expect_checkerboard(const Box& box, int ls, Parity parity, Checkerboard board) {
  const Geometry geometry(box);
  const FifthDimension fifth(ls);
  int k = 0;
  for (int index = 0; index < geometry.sites() * ls; ++index) {
    const Point point{index / ls, index % ls};
    ASSERT_TRUE(fifth.point(index) == point && fifth.index(point) == index);
    if (has_parity(box, site_coordinates(box.extents, point.site), parity,
                   board == Checkerboard::five ? point.slice : 0)) {
      ASSERT_EQ(FifthDimension::parity(geometry, point, board), parity);
      ASSERT_EQ(fifth.position(point, board), k);
      ASSERT_EQ(fifth.nth_point(geometry, k++, parity, board), point);
    }
  }
  ASSERT_EQ(fifth.points(geometry, parity, board), k);
}

TEST(Index, BothCheckerboardsNumberTheirPointsWithoutGaps) {
  for (const Box& box : small_boxes()) {
    for (int i = 0; i < 8; ++i) {
      ASSERT_NO_FATAL_FAILURE(expect_checkerboard(box, i < 4 ? 2 : 6, parities.at(i % 2),
                                                  static_cast<Checkerboard>(i / 2 % 2)));
    }
  }
}

TEST(Index, TheFifthDimensionWrapsAtItsWall) {
  for (const int ls : {1, 2, 12}) {
    for (int s = 0; s < ls; ++s) {
      for (const int step : {-1, 1}) {
        EXPECT_EQ(FifthDimension(ls).next(s, step > 0), (s + step + ls) % ls);
        EXPECT_EQ(FifthDimension(ls).at_wall(s, step > 0), s + step < 0 || s + step == ls);
      }
    }
  }
}

TEST(Index, ASwizzleDealsBlocksToEqualParts) {
  for (int blocks = 0; blocks < 70; ++blocks) {
    for (int ways = 1; ways < 10; ++ways) {
      std::vector<int> expected;
      for (int turn = 0; turn < blocks / ways; ++turn) {
        for (int part = 0; part < ways; ++part) {
          expected.push_back(part * (blocks / ways) + turn);
        }
      }
      for (int block = 0; block <= blocks; ++block) { // the last may be one that is not full
        ASSERT_EQ(Swizzle(blocks, ways)[block],
                  block < std::ssize(expected) ? expected[block] : block);
      }
    }
  }
}

TEST(Index, TilesTakeEachSiteOnce) {
  for (const Extents& extents : {Extents{8, 6, 12, 4}, {2, 3, 6, 5}, {3, 4, 4, 2}, {12, 1, 1, 2}}) {
    const Geometry geometry({{}, extents});
    for (int i = 0; i < 36; ++i) {
      const Parity among = i % 2 == 0 ? Parity::both : Parity::odd;
      const TileOrder order(geometry, among,
                            {.row = std::array{1, 2, 99}[i / 2 % 3],
                             .across = 1 + i % 5 % 2,
                             .column = std::array{0, 100, 9999}[i / 6 % 3],
                             .mixes_parities = i >= 18});
      std::vector<int> all(static_cast<std::size_t>(geometry.sites(among)));
      std::iota(all.begin(), all.end(), 0);
      std::vector<int> taken;
      std::ranges::transform(all, std::back_inserter(taken), [&](int item) { return order[item]; });
      std::ranges::sort(taken);
      ASSERT_EQ(taken, all) << i;
    }
  }
}

TEST(Index, TilesFillAColumnThroughAllOfT) {
  const Extents extents{4, 8, 8, 6};
  const TileOrder order(Geometry({{}, extents}), Parity::even, {4, 2, 2 * 4 * 4, false});
  const auto corner = [&](int items) {
    Extents last{};
    for (int item = 0; item < items; ++item) {
      std::ranges::transform(last, site_coordinates(extents, 2 * order[item] + 1), last.begin(),
                             std::ranges::max);
    }
    return last;
  };
  EXPECT_EQ(corner(16), (Extents{3, 1, 1, 1}));
  EXPECT_EQ(corner(64), (Extents{3, 3, 3, 1}));
  EXPECT_EQ(corner(192), (Extents{3, 3, 3, 5}));
}

TEST(Index, PhasesFollowEachConventionAndFlipEveryPlaquette) {
  const Extents extents{4, 4, 4, 4};
  for (int i = 0; i < 256 * dimensions; ++i) {
    const Extents at = site_coordinates(extents, i / dimensions);
    const int mu = i % dimensions;
    const auto [x, y, z, t] = at;
    for (const auto& [phases, powers] :
         {std::pair(StaggeredPhases::standard, Extents{0, x, x + y, x + y + z}),
          {StaggeredPhases::milc, {t, t + x, t + x + y, 0}},
          {StaggeredPhases::tifr, {3 + t + z + y, 2 + t + z, 1 + t, 0}}}) {
      ASSERT_EQ(staggered_phase(phases, at, mu), std::pow(-1, powers[mu]));
      for (int nu = 0; nu < mu; ++nu) {
        ASSERT_EQ(staggered_phase(phases, at, mu) *
                      staggered_phase(phases, walked(extents, at, mu, 1), nu),
                  -staggered_phase(phases, at, nu) *
                      staggered_phase(phases, walked(extents, at, nu, 1), mu));
      }
    }
    ASSERT_EQ(staggered_phase(StaggeredPhases::none, at, mu), 1);
  }
}

TEST(Index, ALinkFlipsEachTimeItCrossesAnAntiperiodicBoundary) {
  for (int slices = 1; slices < 7; ++slices) {
    for (int i = 0; i < 2 * slices; ++i) {
      const int length = i < slices ? 1 : 3;
      const Extents at{1, 0, 1, i % slices};
      int sign = 1;
      for (int step = 1; step <= length; ++step) {
        sign *= walked({2, 2, 2, slices}, at, 3, step)[3] == 0 ? -1 : 1;
      }
      const LinkSigns milc{TimeBoundary::antiperiodic, StaggeredPhases::milc, length};
      EXPECT_EQ(milc.of(at, 3, slices), sign);
      EXPECT_EQ(milc.of(at, 1, slices), staggered_phase(milc.phases, at, 1));
      EXPECT_EQ((LinkSigns{TimeBoundary::periodic, milc.phases, length}.of(at, 3, slices)), 1);
    }
  }
}

} // namespace
} // namespace halograph::test
