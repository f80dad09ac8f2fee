#include "support/fine.hpp"

#include <domain_wall.hpp>

#include <climits>

namespace halograph::test {
namespace {

using reference::random_field;

HALOGRAPH_SUITE_ON_TARGETS(DomainWall);
HALOGRAPH_SUITE_ON_POLICIES(DomainWallByPolicy);

struct WallTwins {
  DomainWallOperator ours;
  reference::DomainWall plain;
};

WallTwins wall_twins(const Lattice& lattice, const DomainWallOptions& options) {
  WallTwins d{DomainWallOperator(lattice, options),
              {lattice.extents(), rough_gauge(lattice), options.mass, options.m5, options.ls,
               sign_of(options.time_boundary)}};
  d.ours.set_links(source_of(d.plain.links, lattice.extents()));
  return d;
}

TEST_P(DomainWall, EveryTermParityAndAdjointAgreesWithTheReference) {
  const Lattice lattice(context(), {4, 2, 2, 2 * ranks()}, {.grid = Extents{2, 1, 1, ranks()}});
  expect_all_applications(wall_twins(lattice, {.mass = 0.1, .ls = 4, .form = Form::split}));
}

TEST_P(DomainWall, TakesBoundaryPhases) {
  const Lattice lattice(context(), {4, 2, 2, 2 * ranks()});
  const BoundaryPhases theta{0.3, -0.2, 0.5, 1};
  WallTwins d = wall_twins(lattice, {.mass = 0.1, .ls = 2, .theta = theta});
  d.plain.links = with_phases(d.plain.links, lattice, theta);
  EXPECT_LT(error_of(d), 1e-14);
}

TEST_P(DomainWall, AnyEvenLsAgreesOnOddThinAndWholeLattices) {
  const int r = ranks();
  const std::vector<std::tuple<int, Extents, Extents>> cases{
      {2, {3, 1, 2, 5 * r}, {1, 1, 1, r}},
      {6, {2, 2, 2, 2 * r}, {2, 2, 2, 2 * r}},
      {10, {6, 3, 1, r}, {2, 1, 1, r}},
      {12, {2, 2, 2, 2 * r}, {1, 1, 1, r}},
      {256, {1, 1, 1, r}, {1, 1, 1, r}}};
  for (int i = 0; const auto& [ls, extents, grid] : cases) {
    const WallTwins d = wall_twins(
        Lattice(context(), extents, {.grid = grid}),
        {.mass = 0.3, .m5 = 0.4 * i, .ls = ls, .time_boundary = static_cast<TimeBoundary>(i % 2)});
    EXPECT_LT(error_of(d, {.dagger = i % 2 == 1}), 1e-14) << ls;
    EXPECT_LT(error_of(d.ours.in_f32(), d.plain, {}, i++ % 2 == 1 ? Parity::odd : Parity::both),
              1e-6)
        << ls;
  }
}

TEST_P(DomainWallByPolicy, GivesTheSameBitsInEachForm) {
  const Context tested = forced();
  const Context other = baseline();
  for (const Form form : forms) {
    expect_same_bits(tested, other, [&](const Context& context) {
      const Lattice lattice(context, {4, 2, 2, 2 * ranks()},
                            {.grid = Extents{2, 1, 1, ranks()}, .self_halo = true});
      return wall_twins(lattice, {.mass = 0.1, .ls = 6, .form = form});
    });
  }
}

TEST_P(DomainWall, HalosTakeAnyPrecision) {
  const Lattice lattice(context(), {2, 2, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, 2 * ranks()}});
  expect_halo_errors([&](Precision halo) {
    return wall_twins(lattice, {.m5 = 4, .ls = 4, .precision = Precision::f32, .f32_halo = halo});
  });
}

TEST_P(DomainWall, CgnrSolvesWithEverySchurFormAndFollowsANewMass) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()}, {.grid = Extents{1, 2, 1, ranks()}});
  for (int i = 0; i < 4; ++i) {
    WallTwins d = wall_twins(lattice, {.mass = 0.1, .m5 = 1, .ls = 2 + 2 * i, .form = Form::split});
    const SchurOptions how{.parity = static_cast<Parity>(i % 2), .symmetric = i < 2};
    expect_exact_adjoint(SchurOperator(d.ours, how));
    const Solver cgnr(d.ours, SchurOperator(i % 3 == 0 ? d.ours : d.ours.in_f32(), how),
                      {.method = Method::cgnr, .sources = 2});
    d.plain.mass = 0.6;
    d.ours.set_mass(0.6);
    const Vector b =
        stack_of(lattice, d.ours.shape(), std::array{random_field(1), random_field(2)});
    const Vector x(lattice, b.shape());
    EXPECT_EQ(cgnr.solve(x, b).status, SolveStatus::converged) << i;
    EXPECT_LT(residual_of(d.plain, source_in(x, 1), source_in(b, 1)), 1.01e-10) << i;
  }
}

TEST_P(DomainWall, TheTermWithinASiteIsInvertedExactlyOrNamedAsSingular) {
  // With no links, a solve is that inverse alone.
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()});
  for (const auto& [m5, ls] : {std::pair(4.0, 256), {3.0, 2}}) {
    DomainWallOperator d(lattice, {.mass = 0.5, .m5 = m5, .ls = ls});
    const SchurOperator schur(d);
    const std::vector<Vector> v = random_vectors(lattice, d.shape(), 3, 1);
    schur.prepare(v[1].view(Parity::even), v[0]);
    schur.reconstruct(v[1], v[0]);
    d.apply(v[2], v[1]);
    axpy(-1, v[0], v[2]);
    EXPECT_LT(norm(v[2]) / norm(v[0]), 1e-14);
    d.set_mass(-std::pow(5 - m5, ls));
    EXPECT_THAT(message_of<SingularClover>([&] { schur.reconstruct(v[1], v[0]); }),
                HasSubstr("= 0,0,0,0"));
  }
}

TEST_P(DomainWall, SpinorsGoOntoTheWallsOrTheSlicesAndComeOff) {
  constexpr int ls = 4;
  const Lattice lattice(context(), {6, 2, 2, 2 * ranks()}, {.grid = Extents{2, 2, 2, 2 * ranks()}});
  const std::array fields{random_field(1), random_field(2)};
  const auto each_number = [&](const Vector& four, const Vector& five, const auto& check) {
    const Values small = gathered(four);
    const Values large = gathered(source_in(five, 1));
    for (int i = 0; i < std::ssize(large); ++i) {
      const int site = i / (12 * ls);
      const int s = i / 12 % ls;
      check(s, i % 12 < 6, small[site * 12 + i % 12],
            large[site * 12 * ls + reference::place_in_site(ls, s, i % 12)]);
    }
  };
  for (const auto& [precision, parity] :
       {std::pair(Precision::f64, Parity::both), {Precision::f32, Parity::odd}}) {
    const Vector five = stack_of(lattice, {12 * ls, precision, parity}, fields);
    const Vector slices(lattice, {12, precision, parity, 2 * ls});
    extract(slices, five, Embedding::slices);
    each_number(source_in(slices, ls + 2), five,
                [](int s, bool, auto small, auto large) { ASSERT_TRUE(s != 2 || small == large); });
    const Vector again(lattice, five.shape());
    embed(again, slices, Embedding::slices);
    EXPECT_EQ(local_values(again), local_values(five));

    const Vector quark(lattice, {12, precision, parity, 2});
    extract(quark, five, Embedding::walls);
    each_number(source_in(quark, 1), five, [](int s, bool upper, auto small, auto large) {
      ASSERT_TRUE(s != (upper ? ls - 1 : 0) || small == large);
    });
    embed(again, quark, Embedding::walls);
    each_number(source_in(quark, 1), again, [](int s, bool upper, auto small, auto large) {
      ASSERT_EQ(large, s == (upper ? 0 : ls - 1) ? small : 0.0);
    });
  }
}

TEST_P(DomainWall, BadInputIsRefused) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()});
  for (const int ls : {-2, 0, 7, 258, INT_MAX - 1}) {
    EXPECT_THAT(message_of([&] { DomainWallOperator(lattice, {.ls = ls}); }),
                HasSubstr("even and from 2 to 256"));
  }
  EXPECT_EQ(message_of([&] { DomainWallOperator(lattice, {.m5 = NAN}); }), "m5 is not finite");
  EXPECT_EQ(message_of([&] { DomainWallOperator(lattice, {.m5 = 5}); }),
            "m5 is 5, but must be at most 4");
  const Lattice large(context(), {32, 32, 32, 32 * ranks()});
  EXPECT_THAT(message_of([&] { DomainWallOperator(large, {.ls = 256}); }), HasSubstr("2^27"));
  EXPECT_THAT(message_of([&] { Vector(large, {.n = 3072, .sources = 8}); }), HasSubstr("2^34"));

  const Vector five(lattice, {48});
  const Vector four(lattice, {12});
  EXPECT_THAT(message_of([&] { embed(four, four, Embedding::walls); }),
              HasSubstr("five has n = 12"));
  EXPECT_EQ(message_of([&] { extract(five, five, Embedding::walls); }), "four has n = 48, not 12");
  EXPECT_EQ(message_of([&] { extract(four, five, Embedding::slices); }),
            "four has sources = 1, not 4");
  EXPECT_THAT(
      message_of([&] { Transfer(Vector(lattice, {.n = 288, .sources = 2}), {1, 1, 1, 1}); }),
      HasSubstr("up to 256"));
}

} // namespace
} // namespace halograph::test
