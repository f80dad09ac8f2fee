// The accessor and the ghost zones, against the offsets of QUDA's host layouts:
//
//     u[(((p H + c) G + d) N + row) N + col]        ghost[d][((p F + f / 2) N + row) N + col]

#include "fields/layout/add_ghosts.hpp"
#include "support/arrays.hpp"

namespace halograph::test {
namespace {

using reference::random_field;
using Complex = std::complex<double>;

/// Zone d of the rank, from the whole lattice's links.
Values zone_of(const reference::Field& links, const Lattice& lattice, int d, int n) {
  const int mu = d % 4;
  Box face = lattice.local_box();
  face.origin[mu] = (face.origin[mu] + lattice.extents()[mu] - 1) % lattice.extents()[mu];
  face.extents[mu] = 1;
  const std::int64_t half = volume(face.extents) / 2;
  Values zone(static_cast<std::size_t>(2 * half * n * n));
  for (std::int64_t f = 0; f < 2 * half; ++f) {
    const Extents x = reference::site_in_box(face.origin, face.extents, f);
    const int p = (x[0] + x[1] + x[2] + x[3]) % 2;
    for (int i = 0; i < n * n; ++i) {
      zone[(p * half + f / 2) * n * n + i] =
          links((reference::site_index(lattice.extents(), x) * 8 + d) * n * n + i);
    }
  }
  return zone;
}

/// A rank's random links, with their zones as the library fills them.
struct Exchanged {
  MatrixArray links;
  std::vector<OwnMemory> zones = {};
};

Exchanged exchanged(const Lattice& lattice, int n, const ArrayFormat& format, bool links_on_gpu,
                    bool zones_on_gpu) {
  const Values values = in_order(format.order, random_field(1), lattice, 8, n * n);
  Exchanged made{{lattice.context(), encoded(values, format.precision, format.largest),
                  format.order, 8, links_on_gpu}};
  std::array<void*, 8> ghosts{};
  for (int d = 0; d < 8; ++d) {
    const Bytes room(values.size() / 8 / lattice.local_box().extents[d % 4] *
                     complex_bytes(format.precision));
    ghosts[d] = made.zones.emplace_back(lattice.context(), room, zones_on_gpu).data();
  }
  exchange_link_ghosts(lattice, n, made.links.pointer(), format, ghosts);
  return made;
}

template <class Stored>
MilcLinks<Stored> view_of(Exchanged& arrays, const Lattice& lattice, int n, double largest) {
  typename MilcLinks<Stored>::Options options{.largest = largest};
  std::ranges::transform(arrays.zones, options.ghosts.begin(),
                         [](const OwnMemory& zone) { return static_cast<Stored*>(zone.data()); });
  return {static_cast<Stored*>(arrays.links.pointer()), lattice.local_box().extents, n, options};
}

/// With the ranks along `mu`, and the last of them first.
Lattice split_along(const Context& context, int mu, Extents extents) {
  RankGrid grid{{1, 1, 1, 1}};
  grid.extents[mu] = context.size();
  extents[mu] *= context.size();
  for (int rank = context.size() - 1; rank >= 0; --rank) {
    grid.ranks.push_back(rank);
  }
  return {context, extents, {.rank_grid = grid}};
}

TEST(MilcLinks, HasQudasOffsets) {
  constexpr int n = 3;
  constexpr int half = 4 * 2 * 6 * 2 / 2;
  std::vector<float> u(2 * 2 * half * 8 * n * n);
  std::vector<float> zone(u.size());
  const MilcLinks<float> links(
      u.data(), {4, 2, 6, 2}, n,
      {.ghosts = {nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, zone.data()}});
  EXPECT_EQ(links.size(), 96 * 8 * 9);
  EXPECT_EQ(links.ghost_size(6), 16 * 9);
  // 1,0,3,1 is site 73, and odd.
  EXPECT_EQ(links.at(5, 1, 0, 3, 1).address(2, 1) - u.data(),
            2 * ((((half + 36) * 8 + 5) * n + 2) * n + 1));
  EXPECT_EQ(links.link(5, 1, 36).address(0, 0), links.at(5, 1, 0, 3, 1).address(0, 0));
  // 3,1,-1,1 is at 15 on a face of 16, and even, as is the neighbour's 3,1,5,1.
  EXPECT_EQ(links.at(6, 3, 1, -1, 1).address(1, 2) - zone.data(), 2 * ((7 * n + 1) * n + 2));
  EXPECT_EQ(links.ghost(6, 1, 7).address(0, 0) - zone.data(), 2 * (8 + 7) * n * n);
  const MilcLinks<const float> clover(u.data(), {4, 2, 6, 2}, n, {.matrices = 1});
  EXPECT_EQ(clover.at(0, 1, 0, 3, 1).address(2, 1) - u.data(), 2 * (((half + 36) * n + 2) * n + 1));

  EXPECT_THAT(message_of([&] { return MilcLinks<float>(u.data(), {4, 3, 6, 2}, n); }),
              HasSubstr("even"));
  EXPECT_THAT(
      message_of([&] { return MilcLinks<float>(u.data(), {2, 2, 2, 2}, n, {.matrices = 4}); }),
      HasSubstr("matrices"));
}

TEST(MilcLinks, FixedPointRoundsClampsAndRescales) {
  std::vector<std::int8_t> u(2 * 16 * 8);
  std::vector<std::int8_t> zone(2 * 8);
  MilcLinks<std::int8_t> links(u.data(), {2, 2, 2, 2}, 1,
                               {.largest = 254, .ghosts = {zone.data()}});
  links.link(7, 1, 7).set(0, 0, 41.2, -1000);
  links.ghost(0, 1, 3).set(0, 0, -8.9, 100);
  EXPECT_THAT(std::vector(u.end() - 2, u.end()), testing::ElementsAre(21, -127));
  EXPECT_EQ(links.ghost(0, 1, 3).get<Complex>(0, 0), Complex(-8, 100));

  links.rescale(127);
  EXPECT_THAT(std::vector(u.end() - 2, u.end()), testing::ElementsAre(42, -127));
  EXPECT_THAT(std::vector(zone.end() - 2, zone.end()), testing::ElementsAre(-8, 100));
  EXPECT_EQ(links.link(7, 1, 7).get<Complex>(0, 0), Complex(42, -127));
  links.set_largest(12.7);
  EXPECT_EQ(links.ghost(0, 1, 3).get<std::complex<float>>(0, 0), std::complex<float>(-0.8F, 10));
}

HALOGRAPH_SUITE_ON_TARGETS(LinkGhosts);

TEST_P(LinkGhosts, AreTheBackwardRanksLastSlices) {
  const std::vector<bool> places = places_for(context());
  for (int i = 0; i < 8 * std::ssize(places); ++i) {
    const Lattice lattice = split_along(context(), i % 4, {2, 4, 6, 2});
    const ArrayFormat format{i % 8 < 4 ? Order::milc : Order::qdp,
                             static_cast<Precision>((i + i / 4) % 4), 1};
    const Exchanged arrays =
        exchanged(lattice, 4, format, places[i / 8], places[i % 2 % places.size()]);
    for (int d = 0; d < 8; ++d) {
      EXPECT_TRUE(arrays.zones[d].bytes() ==
                  encoded(zone_of(random_field(1), lattice, d, 4), format.precision, 1))
          << "case " << i << ", zone " << d;
    }
  }
}

TEST_P(LinkGhosts, TheAccessorFindsTheLinkBehindEverySite) {
  for (int split = 0; split < 4; ++split) {
    const Lattice lattice = split_along(context(), split, {4, 2, 2, 6});
    Exchanged arrays = exchanged(lattice, 2, {Order::milc, Precision::f32}, false, false);
    const auto links = view_of<const float>(arrays, lattice, 2, 1);
    const Box box = lattice.local_box();
    for (std::int64_t i = 0; i < volume(box.extents) * 8; ++i) {
      const int d = static_cast<int>(i % 8);
      Extents x = reference::site_coordinates(box.extents, i / 8);
      --x[d % 4];
      Extents global{};
      for (int mu = 0; mu < 4; ++mu) {
        global[mu] = (box.origin[mu] + x[mu] + lattice.extents()[mu]) % lattice.extents()[mu];
      }
      ASSERT_EQ(
          links.at(d, x[0], x[1], x[2], x[3]).get<Complex>(1, 0),
          random_field(1)((reference::site_index(lattice.extents(), global) * 8 + d) * 4 + 2));
    }
  }
}

TEST_P(LinkGhosts, AZoneOfSeveralMessagesArrivesWholeAndOthersAreLeftOut) {
  constexpr int n = 256;
  const Lattice lattice = split_along(context(), 0, {2, 2, 2, 6});
  const auto marks = [](std::int64_t i) {
    const std::int64_t site = i / (8 * n * n);
    return Complex(static_cast<double>(site), static_cast<double>(i % (n * n)));
  };
  const auto one_link = [&](std::int64_t i) {
    return marks(i / (n * n) * 8 * n * n + i % (n * n));
  };
  Values links = in_order(Order::qdp, one_link, lattice, 1, n * n);
  std::array<void*, 8> parts{};
  parts.fill(links.data());
  Values zone(links.size() / 2); // 24 MiB
  exchange_link_ghosts(lattice, n, parts.data(), {Order::qdp}, std::array<void*, 8>{zone.data()});
  EXPECT_TRUE(zone == zone_of(marks, lattice, 0, n));
}

TEST_P(LinkGhosts, TheLastRanksMisuseIsRefused) {
  const Lattice lattice = split_along(context(), 3, {2, 2, 2, 2});
  Values links(16 * 8 * 4);
  Values zone(8 * 4);
  const bool last = context().rank() == ranks() - 1;
  const auto refusal = [&](const void* y, const ArrayFormat& format, void* ghost) {
    return message_of(
        [&] { exchange_link_ghosts(lattice, 2, y, format, std::array<void*, 8>{nullptr, ghost}); });
  };
  EXPECT_EQ(refusal(last ? nullptr : links.data(), {Order::milc}, zone.data()), "links is null");
  EXPECT_EQ(refusal(links.data(), {Order::milc}, last ? &links[7] : zone.data()),
            "ghosts[1] shares its values with links");
  EXPECT_THAT(refusal(links.data(), {}, zone.data()), HasSubstr("not lexicographic"));
}

TEST_P(LinkGhosts, NeedTheSameScaleOnAllRanks) {
  if (ranks() == 1) {
    GTEST_SKIP() << "it takes two ranks";
  }
  const Lattice lattice = split_along(context(), 3, {2, 2, 2, 2});
  const Values links(16 * 8 * 4);
  Values zone(8 * 4);
  const std::array<void*, 8> ghosts{nullptr, zone.data()};
  const ArrayFormat format{Order::milc, Precision::i8, context().rank() == ranks() - 1 ? 1.0 : 2.0};
  EXPECT_THAT(message_of([&] { exchange_link_ghosts(lattice, 2, links.data(), format, ghosts); }),
              HasSubstr("different ghost zones"));
}

TEST_F(OnAllTargets, TheAccessorDoesTheSameInAKernelAcrossTargets) {
  const Lattice lattice = split_along(context_for(Target::cuda_captured), 3, {4, 4, 4, 2});
  const ArrayFormat format{Order::milc, Precision::i16, 1};
  Exchanged host = exchanged(lattice, 4, format, false, false);
  Exchanged gpu = exchanged(lattice, 4, format, true, true);
  const Bytes before = gpu.links.bytes();
  struct Two {
    float x;
    float y;
  };
  auto links = view_of<std::int16_t>(host, lattice, 4, 1);
  links.rescale(2);
  for (int site = 0; site < 64; ++site) {
    add_ghosts<Two>(links, site, 4, 4);
  }
#if HALOGRAPH_WITH_CUDA
  rescale_and_add_on_gpu(view_of<std::int16_t>(gpu, lattice, 4, 1), 2, 4, 4);
#endif
  EXPECT_TRUE(gpu.links.bytes() != before);
  EXPECT_TRUE(gpu.links.bytes() == host.links.bytes());
  EXPECT_TRUE(gpu.zones[0].bytes() == host.zones[0].bytes());
}

} // namespace
} // namespace halograph::test
