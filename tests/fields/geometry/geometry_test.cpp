#include "fields/geometry/boxes.hpp"
#include "fields/geometry/decomposition.hpp"
#include "fields/geometry/small_boxes.hpp"
#include "fields/layout/link_layout.hpp"
#include "support/fields.hpp"

#include <climits>
#include <limits>
#include <random>
#include <set>

namespace halograph::test {
namespace {

using namespace detail; // NOLINT(google-build-using-namespace)

static_assert(Geometry({{}, {3, 4, 5, 6}}).neighbour(0, 1) == 9, "index arithmetic is constexpr");

TEST(Divisor, IsExactAtTheEdges) {
  std::mt19937 random(3); // NOLINT(*-seed): fixed, so that a failure repeats
  std::vector<int> divisors{INT_MAX, INT_MAX - 1, 1 << 30, (1 << 30) + 1, (1 << 24) - 1};
  for (int i = 1; i < 2000; ++i) {
    divisors.insert(divisors.end(), {i, static_cast<int>(random() % INT_MAX) + 1});
  }
  for (const int d : divisors) {
    const int last = INT_MAX / d * d;
    for (const int n : {0, 1, d - 1, d, last - 1, last, INT_MAX, static_cast<int>(random() >> 1)}) {
      ASSERT_EQ(n / Divisor(d), n / d) << n << " / " << d;
      ASSERT_EQ(n % Divisor(d), n % d) << n << " % " << d;
    }
  }
}

/// By enumeration: the sites of a parity, on a face or (for direction -1) anywhere.
std::vector<int> sites_where(const Box& box, Parity parity, int direction = -1) {
  std::vector<int> sites;
  for (int site = 0; site < volume(box.extents); ++site) {
    const Extents x = reference::site_coordinates(box.extents, site);
    int sum = 0;
    for (int mu = 0; mu < 4; ++mu) {
      sum += x[mu] + box.origin[mu];
    }
    const bool on_face =
        direction < 0 || x[direction % 4] == (direction < 4 ? 0 : box.extents[direction % 4] - 1);
    if (on_face && (parity == Parity::both || sum % 2 == static_cast<int>(parity))) {
      sites.push_back(site);
    }
  }
  return sites;
}

TEST(Geometry, NumbersTheSitesOfEachParityWithoutGaps) {
  for (const Box& box : small_boxes()) {
    const Geometry geometry(box);
    int in_full = 0;
    for (const Parity parity : {Parity::even, Parity::odd}) {
      const std::vector<int> sites = sites_where(box, parity);
      ASSERT_EQ(geometry.sites(parity), std::ssize(sites));
      for (int k = 0; k < geometry.sites(parity); ++k) {
        ASSERT_EQ(geometry.nth_site(k, parity), sites[k]);
        ASSERT_EQ(geometry.parity(sites[k]), parity);
        ASSERT_EQ(geometry.position(sites[k], parity), k);
        ASSERT_EQ(geometry.position(sites[k], Parity::both), in_full++);
      }
    }
  }
}

TEST(Geometry, NeighboursWrapAround) {
  for (const Box& box : small_boxes()) {
    const Geometry geometry(box);
    for (int site = 0; site < geometry.sites(); ++site) {
      for (int d = 0; d < directions; ++d) {
        Extents x = reference::site_coordinates(box.extents, site);
        ASSERT_EQ(geometry.coordinate(site, d % 4), x[d % 4]);
        x[d % 4] = (x[d % 4] + (d < 4 ? box.extents[d % 4] - 1 : 1)) % box.extents[d % 4];
        ASSERT_EQ(geometry.neighbour(site, d), reference::site_index(box.extents, x));
      }
    }
  }
}

TEST(Geometry, FacesListEachOfTheirSitesOnce) {
  const Dimensions which = Dimensions().with(0).with(1).with(3);
  for (const Box& box : small_boxes()) {
    const Geometry geometry(box);
    for (const Parity parity : {Parity::even, Parity::odd, Parity::both}) {
      const Faces faces(geometry, which, parity);
      std::array<std::vector<int>, directions> found;
      for (int item = 0; item < faces.size(); ++item) {
        const auto [d, place] = faces[item];
        if (const int site = geometry.face_site(place, d, parity); site != no_site) {
          ASSERT_EQ(geometry.face_place(site, d % 4, parity), place);
          found[d].push_back(site);
        }
      }
      for (int d = 0; d < directions; ++d) {
        ASSERT_EQ(found[d], which.has(d % 4) ? sites_where(box, parity, d) : std::vector<int>());
      }
    }
  }
}

TEST(Geometry, HoldsForTheLargestDomain) {
  const Geometry geometry({{}, {64, 64, 64, 64}});
  const int last = (1 << 24) - 1;
  EXPECT_EQ(geometry.neighbour(last, 7), (1 << 18) - 1);
  EXPECT_EQ(geometry.position(last, Parity::both), (1 << 23) - 1);
  const Geometry line({{}, {1 << 24, 1, 1, 1}});
  const LinkLayout layout(line, Dimensions().with(0).with(1).with(2).with(3));
  EXPECT_EQ(layout.matrices(0), 7 * (1 << 24) + 1);
  EXPECT_EQ(layout.matrices(4), 8 * (1 << 24) + 1);
}

TEST(Boxes, ChunksAndRunsCoverABoxInOrder) {
  const Box outer{{}, {9, 8, 9, 9}};
  for (const Box& box : {Box{{1, 2, 3, 4}, {3, 4, 2, 5}}, Box{{0, 0, 3, 0}, {9, 8, 2, 2}}}) {
    for (const std::int64_t limit : {1, 2, 5, 13, 30, 100, 1000}) {
      std::int64_t next = 0;
      for (const Box& chunk : chunks_of(box, limit)) {
        ASSERT_LE(volume(chunk.extents), limit);
        for_each_run(chunk, outer, [&](SiteRun run) {
          for (std::int64_t i = 0; i < run.length; ++i) {
            ASSERT_EQ(coordinates_in(outer, run.outer + i), coordinates_in(box, next++));
          }
        });
      }
      EXPECT_EQ(next, volume(box.extents));
    }
  }
}

TEST(Decomposition, TheDefaultGridHasTheLeastSurface) {
  EXPECT_EQ(Decomposition({8, 8, 8, 8}, {}, 2).grid(), (Extents{1, 1, 1, 2}));
  EXPECT_EQ(Decomposition({32, 4, 4, 4}, {}, 4).grid(), (Extents{4, 1, 1, 1}));
  EXPECT_EQ(Decomposition({4, 6, 4, 4}, {}, 3).grid(), (Extents{1, 3, 1, 1}));
}

TEST(Decomposition, DomainsTileTheRanksAndKnowTheirNeighbours) {
  const Extents lattice{4, 6, 2, 9};
  for (const int ranks : {1, 2, 3, 4, 6, 18, 36}) {
    const Decomposition cut(lattice, Extents{2, 3, 2, 3}, ranks);
    std::set<Extents> origins;
    for (int rank = 0; rank < ranks; ++rank) {
      const Box share = cut.box_of(rank);
      for (const Domain& domain : cut.domains_of(rank)) {
        origins.insert(domain.box.origin);
        for (int d = 0; d < directions; ++d) {
          const int mu = d % 4;
          ASSERT_GE(domain.box.origin[mu], share.origin[mu]);
          ASSERT_LT(domain.box.origin[mu], share.origin[mu] + share.extents[mu]);
          Extents next = domain.box.origin;
          next[mu] =
              (next[mu] + lattice[mu] + (d < 4 ? -1 : 1) * domain.box.extents[mu]) % lattice[mu];
          const Owner owner = domain.neighbours[d];
          ASSERT_EQ(cut.domains_of(owner.rank).at(owner.index).box.origin, next);
        }
      }
    }
    EXPECT_EQ(origins.size(), 36U);
  }
}

TEST(Decomposition, RefusesWhatDoesNotFit) {
  const auto refusal = [](const Extents& lattice, const std::optional<Extents>& grid, int ranks) {
    return message_of([&] { return Decomposition(lattice, grid, ranks); });
  };
  EXPECT_EQ(refusal({4, 4, 4, 4}, Extents{1, 1, 1, 3}, 1),
            "the grid 1,1,1,3 does not divide the lattice 4,4,4,4");
  EXPECT_THAT(refusal({4, 4, 4, 4}, Extents{1, 0, 1, 1}, 1), HasSubstr("does not divide"));
  EXPECT_THAT(refusal({4, 4, 4, 4}, Extents{1, 1, 1, 2}, 4), HasSubstr("4 ranks"));
  EXPECT_THAT(refusal({4, 4, 4, 4}, {}, 3), HasSubstr("no grid for 3 ranks"));
  EXPECT_THAT(refusal({4, 0, 4, 4}, {}, 1), HasSubstr("below 1"));
  EXPECT_THAT(refusal({INT_MAX, INT_MAX, INT_MAX, INT_MAX}, {}, 1), HasSubstr("2^40"));
  EXPECT_THAT(refusal({64, 64, 64, 65}, {}, 1), HasSubstr("2^24"));
  EXPECT_THAT(refusal({16, 16, 16, 2}, Extents{16, 16, 16, 2}, 1), HasSubstr("4096 domains"));
}

TEST(Decomposition, FollowsTheCallersRankGrid) {
  const RankGrid t_fastest{{2, 1, 1, 3}, {0, 3, 1, 4, 2, 5}};
  const Decomposition cut({4, 16, 4, 12}, {}, 6, 2, t_fastest);
  EXPECT_EQ(cut.grid(), (Extents{2, 2, 1, 3})); // the second GPU takes the longest side
  EXPECT_EQ(cut.box_of(4), (Box{{2, 0, 0, 4}, {2, 16, 4, 4}}));
  for (const auto& [direction, rank] : {std::pair(0, 1), {1, 4}, {3, 3}, {7, 5}}) {
    EXPECT_EQ(cut.next_rank(4, direction), rank);
    EXPECT_EQ(cut.domains_of(4)[1].neighbours[direction].rank, rank);
  }
}

TEST(Decomposition, RefusesARankGridThatDoesNotFit) {
  const auto refusal = [](const RankGrid& ranks, const std::optional<Extents>& grid = {}) {
    return message_of([&] { return Decomposition({4, 4, 3, 4}, grid, 2, 1, ranks); });
  };
  EXPECT_EQ(refusal({{1, 1, 1, 4}}), "rank_grid is 1,1,1,4, but the context has 2 ranks");
  EXPECT_THAT(refusal({{-1, 1, 1, -2}}), HasSubstr("rank_grid is -1,1,1,-2"));
  EXPECT_EQ(refusal({{1, 1, 2, 1}}), "rank_grid 1,1,2,1 does not divide the lattice 4,4,3,4");
  EXPECT_EQ(refusal({{2, 1, 1, 1}, {1, 1}}), "rank_grid has the rank 1 twice");
  EXPECT_THAT(refusal({{2, 1, 1, 1}, {0, 2}}), HasSubstr("has the rank 2, but"));
  EXPECT_THAT(refusal({{2, 1, 1, 1}, {0}}), HasSubstr("lists 1 ranks"));
  EXPECT_EQ(refusal({{2, 1, 1, 1}}, Extents{1, 2, 1, 1}),
            "the grid 1,2,1,1 is no multiple of rank_grid 2,1,1,1");
}

TEST(FixedPoint, RoundsAndClamps) {
  const auto steps = [](double value, double largest) {
    return int{encode<std::int8_t>(Complex<double>{value, 0}, largest).re};
  };
  EXPECT_EQ(steps(2.4, 127), 2);
  EXPECT_EQ(steps(2.6, 127), 3);
  EXPECT_EQ(steps(-2.6, 127), -3);
  EXPECT_EQ(steps(0.5, 1), 64); // 63.5 steps
  EXPECT_EQ(steps(-0.5, 1), -64);
  EXPECT_EQ(steps(200, 127), 127);
  EXPECT_EQ(steps(-200, 127), -127);
  EXPECT_EQ(steps(-1, 0), -127);
  EXPECT_EQ(steps(0, 0), 0);
  EXPECT_EQ(steps(std::numeric_limits<double>::quiet_NaN(), 1), 0);
  EXPECT_EQ(steps(5e-324, 5e-324), 127);
  EXPECT_EQ(encode<std::int16_t>(Complex<float>{0, -3e38F}, 3e38F).im, -32767);
}

} // namespace
} // namespace halograph::test
