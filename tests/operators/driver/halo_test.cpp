// The halo that a driver's own stencil reads.

#include "support/fields.hpp"

namespace halograph::test {
namespace {

/// What `Halo::ghosts` says that a zone holds. Places that stay empty keep what `found` has.
Values expected_ghosts(const Vector& vector, std::span<const reference::Field> fields,
                       const Box& domain, int direction, int depth, Values found) {
  const VectorShape& shape = vector.shape();
  const Extents& whole = vector.lattice().extents();
  const int mu = direction % 4;
  const int halved = shape.parity == Parity::both ? 1 : 2;
  Extents face = domain.extents;
  face[mu] = 1;
  const std::int64_t places = (volume(face) + halved - 1) / halved;
  EXPECT_EQ(std::ssize(found), depth * places * shape.sources * shape.n);
  for (std::int64_t k = 0; k < depth * volume(face); ++k) {
    const auto slice = static_cast<int>(k / volume(face));
    Extents x = reference::site_coordinates(face, k % volume(face));
    x[mu] = slice + (direction < 4 ? -depth : domain.extents[mu]);
    for (int nu = 0; nu < 4; ++nu) {
      x[nu] = (x[nu] + domain.origin[nu] + whole[nu]) % whole[nu];
    }
    const bool is_held =
        halved == 1 || (x[0] + x[1] + x[2] + x[3]) % 2 == static_cast<int>(shape.parity);
    const std::int64_t place = slice * places + k % volume(face) / halved;
    for (int i = 0; is_held && i < shape.sources * shape.n; ++i) {
      found.at(place * shape.sources * shape.n + i) =
          fields[i / shape.n](reference::site_index(whole, x) * shape.n + i % shape.n);
    }
  }
  return found;
}

void expect_ghosts(const Halo& halo, const Vector& vector, std::span<const reference::Field> fields,
                   int depth, int cut_dimensions) {
  for (std::size_t i = 0; const Box& domain : vector.lattice().local_domains()) {
    int zones = 0;
    for (int direction = 0; const Buffer& zone : halo.ghosts(i++)) {
      if (zone) {
        Values found(zone.size() / sizeof(reference::Complex));
        zone.read(std::span(found));
        EXPECT_TRUE(found == expected_ghosts(vector, fields, domain, direction, depth, found))
            << "direction " << direction;
        ++zones;
      }
      ++direction;
    }
    EXPECT_EQ(zones, 2 * cut_dimensions);
  }
}

HALOGRAPH_SUITE_ON_TARGETS(OwnHalos);
HALOGRAPH_SUITE_ON_POLICIES(OwnHalosByPolicy);

TEST_P(OwnHalosByPolicy, EachExchangeBringsTheNeighboursFaces) {
  const Lattice lattice(forced(), {4, 2, 2, 2 * ranks()}, {.self_halo = true});
  const Halo halo(lattice, {.n = 3});
  EXPECT_EQ(halo.policy(), policy());
  for (const std::uint32_t seed : {1, 2, 3}) {
    const std::array fields{reference::random_field(seed)};
    const Vector vector = stack_of(lattice, {.n = 3}, fields);
    halo.exchange(vector);
    expect_ghosts(halo, vector, fields, 1, 4);
  }
}

TEST_P(OwnHalos, AreDeepAndServeEitherParityOnOddDomains) {
  const Lattice lattice(context(), {6, 6, 6, 6 * ranks()}, {.grid = Extents{2, 2, 2, 2 * ranks()}});
  const std::array fields{reference::random_field(1), reference::random_field(2)};
  const Vector vector = stack_of(lattice, {.n = 4, .sources = 2}, fields);
  for (const int depth : {1, 3}) {
    const Halo whole(lattice, vector.shape(), depth);
    whole.exchange(vector);
    expect_ghosts(whole, vector, fields, depth, 4);
    const Halo half(lattice, vector.view(Parity::even).shape(), depth);
    for (const Parity parity : {Parity::odd, Parity::even}) {
      half.exchange(vector.view(parity));
      expect_ghosts(half, vector.view(parity), fields, depth, 4);
    }
  }
}

TEST_P(OwnHalos, AreTunedAndRecordedAroundAnInterior) {
  const ScratchFolder cache(context());
  const Context tuned = context_with({.tuning = {.measure = true, .cache = cache.path()}});
  const Lattice lattice(tuned, {2, 2, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, 2 * ranks()}});
  const std::array fields{reference::random_field(1)};
  const Vector vector = stack_of(lattice, {.n = 2}, fields);
  const Vector other(lattice, {.n = 2});
  const Halo halo(lattice, vector.shape());
  EXPECT_THAT(tuned.policies(), testing::Contains(halo.policy()));
  Program program(tuned);
  halo.record(program, vector, [&] { record_copy(program, other, vector); });
  program.launch();
  expect_ghosts(halo, vector, fields, 1, 1);
  EXPECT_EQ(local_values(other), local_values(vector));
}

TEST_P(OwnHalos, MisuseIsRefused) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()}, {.self_halo = true});
  EXPECT_THAT(message_of([&] { return Halo(lattice, {.n = 2}, 0); }), HasSubstr("depth is 0"));
  EXPECT_THAT(message_of([&] { return Halo(lattice, {.n = 2}, 3); }), HasSubstr("thinner"));
  const Halo halo(lattice, {.n = 2});
  EXPECT_THAT(message_of([&] { return halo.ghosts(1); }), HasSubstr("domain is 1"));
  const Vector vector(lattice, {.n = 2});
  EXPECT_THAT(message_of([&] { halo.exchange(vector.view(Parity::odd)); }), HasSubstr("vector"));
  EXPECT_THAT(message_of([&] { halo.exchange(Vector(lattice, {.n = 4})); }), HasSubstr("vector"));
}

} // namespace
} // namespace halograph::test
