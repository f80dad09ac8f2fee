#include "support/fine.hpp"

#include <staggered.hpp>

namespace halograph::test {
namespace {

using reference::random_field;

HALOGRAPH_SUITE_ON_TARGETS(Staggered);
HALOGRAPH_SUITE_ON_POLICIES(StaggeredByPolicy);

struct StaggeredTwins {
  StaggeredOperator ours;
  reference::Staggered plain;
};

/// Its three-hop links are not products of the others, nor unitary.
StaggeredTwins staggered_twins(const Lattice& lattice, const StaggeredOptions& options) {
  const std::array<std::array<std::string, 4>, 4> phases{
      {{"", "x", "xy", "xyz"}, {"t", "tx", "txy", ""}, {"-yzt", "zt", "-t", ""}, {}}};
  StaggeredTwins d{StaggeredOperator(lattice, options),
                   {.lattice = lattice.extents(),
                    .one_hop = rough_gauge(lattice),
                    .three_hop = options.three_hop ? random_field(2, 0.1) : reference::Field(),
                    .mass = options.mass,
                    .time_sign = sign_of(options.time_boundary),
                    .phases = phases.at(static_cast<std::size_t>(options.phases))}};
  const Source one_hop = source_of(d.plain.one_hop, lattice.extents());
  if (options.three_hop) {
    d.ours.set_links(one_hop, Source::random(2, 0.1));
  } else {
    d.ours.set_links(one_hop);
  }
  return d;
}

TEST_P(Staggered, RowsThatFillARegisterAgreeWithTheReference) {
  for (const int x : {16, 18, 19}) {
    const Lattice lattice(context(), {x, 6, 2, 4 * ranks()}, {.grid = Extents{1, 2, 1, ranks()}});
    expect_long_rows(staggered_twins(lattice, {.mass = 0.1, .three_hop = x > 16}));
  }
}

TEST_P(Staggered, BoundaryPhasesGrowWithTheLengthOfAHop) {
  const Lattice lattice(context(), {4, 2, 6, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const BoundaryPhases theta{0.3, -0.2, 0.5, 1};
  StaggeredTwins d = staggered_twins(lattice, {.mass = 0.1, .three_hop = true, .theta = theta});
  d.plain.one_hop = with_phases(d.plain.one_hop, lattice, theta);
  d.plain.three_hop = with_phases(d.plain.three_hop, lattice, theta, 3);
  EXPECT_LT(error_of(d), 1e-14);
}

TEST_P(Staggered, EveryTermParityAndAdjointAgreesWithTheReference) {
  const Lattice lattice(context(), {6, 2, 2, 4 * ranks()}, {.grid = Extents{2, 1, 1, ranks()}});
  expect_all_applications(staggered_twins(lattice, {.mass = 0.1}));
  expect_all_applications(staggered_twins(lattice, {.mass = 0.1, .three_hop = true}));
  expect_all_applications(
      staggered_twins(lattice, {.mass = -2, .three_hop = true, .form = Form::split}));
}

TEST_P(Staggered, EachConventionHoldsOnOddThinAndWholeLattices) {
  const int r = ranks();
  const std::vector<std::pair<Extents, Extents>> cases{{{3, 1, 4, 5 * r}, {1, 1, 1, r}},
                                                       {{4 * r, 6, 6, 2}, {r, 2, 2, 1}},
                                                       {{2, 14, 4 * r, 1}, {1, 2, r, 1}},
                                                       {{6, 6, 4, 6 * r}, {2, 2, 1, 2 * r}},
                                                       {{4, 2, 3, 8 * r}, {1, 1, 1, r}}};
  for (int i = 0; const auto& [extents, grid] : cases) {
    const Lattice lattice(context(), extents, {.grid = grid});
    for (const bool three_hop : {false, true}) {
      const StaggeredOptions options{.mass = 0.2,
                                     .three_hop = three_hop,
                                     .phases = static_cast<StaggeredPhases>(i % 4),
                                     .time_boundary = static_cast<TimeBoundary>(i / 3 % 2),
                                     .form = forms.at(i % 3)};
      const StaggeredTwins d = staggered_twins(lattice, options);
      EXPECT_LT(error_of(d), 1e-14) << i;
      EXPECT_LT(error_of(d.ours.in_f32(), d.plain, {.dagger = true}), 1e-6) << i;
      if (i == 1 || i == 3) { // whose faces are odd, or start on either parity
        EXPECT_LT(error_of(d, {}, three_hop ? Parity::odd : Parity::even), 1e-14) << i;
      }
    }
    ++i;
  }
}

TEST_P(StaggeredByPolicy, GivesTheSameBitsInEachForm) {
  const Context tested = forced();
  const Context other = baseline();
  const auto expect_with = [&](const StaggeredOptions& options) {
    expect_same_bits(tested, other, [&](const Context& context) {
      const Lattice lattice(context, {6, 3, 4, 3 * ranks()},
                            {.grid = Extents{2, 1, 1, ranks()}, .self_halo = true});
      return staggered_twins(lattice, options);
    });
  };
  for (const Form form : forms) {
    expect_with({.mass = 0.1, .three_hop = true, .form = form});
  }
  expect_with({.mass = 0.1, .form = Form::split});
}

TEST_P(Staggered, HalosTakeAnyPrecision) {
  const Lattice lattice(context(), {2, 2, 3, 6 * ranks()}, {.grid = Extents{1, 1, 1, 2 * ranks()}});
  for (const bool three_hop : {false, true}) {
    expect_halo_errors([&](Precision halo) {
      return staggered_twins(
          lattice, {.three_hop = three_hop, .precision = Precision::f32, .f32_halo = halo});
    });
  }
}

TEST_P(Staggered, EvenOddCgSolvesAndFollowsNewLinksAndMass) {
  const Lattice lattice(context(), {2, 6, 2, 4 * ranks()}, {.grid = Extents{1, 2, 1, ranks()}});
  const std::array fields{random_field(1), random_field(2), random_field(3)};
  const Vector b = stack_of(lattice, {3}, fields);
  const Vector x(lattice, b.shape());
  for (const bool three_hop : {false, true}) {
    StaggeredTwins d = staggered_twins(lattice, {.mass = 0.5, .three_hop = three_hop});
    expect_exact_adjoint(SchurOperator(d.ours));
    expect_exact_adjoint(SchurOperator(d.ours, {.parity = Parity::odd, .symmetric = false}));
    const Solver cg(d.ours, SchurOperator(three_hop ? d.ours.in_f32() : d.ours),
                    {.method = Method::cg, .sources = 3});
    EXPECT_EQ(cg.solve(x, b).status, SolveStatus::converged);
    EXPECT_LT(residual_of(d.plain, source_in(x, 2), source_in(b, 2)), 1.01e-10);

    const std::int64_t captures = context().counters().captures;
    d.plain.mass = -0.7;
    d.ours.in_f32().set_mass(-0.7);
    if (three_hop) {
      d.plain.three_hop = random_field(5, 0.05);
      d.ours.set_links(source_of(d.plain.one_hop, lattice.extents()), Source::random(5, 0.05));
    }
    EXPECT_EQ(cg.solve(x, b).status, SolveStatus::converged);
    EXPECT_EQ(context().counters().captures, captures);
    EXPECT_LT(residual_of(d.plain, source_in(x, 1), source_in(b, 1)), 1.01e-10);
    EXPECT_LT(error_of(d.ours.in_f32(), d.plain), 1e-6);

    d.ours.set_mass(0);
    EXPECT_EQ(cg.solve(x, b).status, SolveStatus::singular);
  }
}

TEST_P(Staggered, EveryMethodTakesThreeNumbersASite) {
  const Lattice lattice(context(), {2, 1, 3, 2 * ranks()});
  const StaggeredTwins d = staggered_twins(lattice, {.mass = 3});
  const Vector b = vector_of(lattice, {3}, random_field(b_seed));
  const Vector x(lattice, b.shape());
  for (const Method method :
       {Method::gcr, Method::ca_gcr, Method::bicgstab, Method::mr, Method::cgnr}) {
    EXPECT_EQ(Solver(d.ours, {.method = method, .basis = 4}).solve(x, b).status,
              SolveStatus::converged);
    EXPECT_LT(residual_of(d.plain, x, b), 1.01e-10);
  }
}

TEST_P(Staggered, VectorsOfThreeColoursAreSummedCopiedAndSaved) {
  const Extents extents{2, 2, 6, 2 * ranks()};
  const std::array fields{random_field(1), random_field(2), random_field(3)};
  const Values exact = reference::values_of(fields[1], volume(extents) * 3);
  long double sum = 0; // so that its own rounding does not count
  double largest = 0;
  for (const auto value : exact) {
    sum += std::norm(value);
    largest = std::max({largest, std::abs(value.real()), std::abs(value.imag())});
  }
  const auto squares = static_cast<double>(sum);
  const ScratchFolder folder(context());
  std::vector<Values> exact_dots;
  for (const Extents& grid : {Extents{1, 1, 1, ranks()}, {2, 1, 3, ranks()}}) {
    const Lattice lattice(context(), extents, {.grid = grid});
    const std::array v{stack_of(lattice, {3, Precision::f32}, fields)};
    EXPECT_EQ(gathered(source_in(v[0], 1)), exact);
    EXPECT_NEAR(dots(v[0], v[0])[1].real(), squares, 1e-12);
    EXPECT_NEAR(block_dot(v, v)[1].real(), squares, 1e-12);
    EXPECT_EQ(maximum(v[0], Scope::global)[1], largest);
    exact_dots.push_back(block_dot(v, v, {.reproducible = true}));
    EXPECT_NEAR(exact_dots.back()[1].real(), squares, 1e-12);

    save_npy(v[0], folder.path() / "v.npy");
    const Vector read(lattice, {.n = 3, .sources = 3});
    fill(read, open_vectors(folder.path() / "v.npy").vectors);
    axpy(-1, v[0].view(Parity::odd), read.view(Parity::odd));
    EXPECT_EQ(norms(read.view(Parity::odd)), std::vector(3, 0.0));
    EXPECT_NEAR(norms(read)[2], norms(v[0].view(Parity::even))[2], 1e-12);
  }
  EXPECT_EQ(exact_dots[0], exact_dots[1]);
}

TEST_P(Staggered, ACutDimensionThinnerThanTheHaloIsRefused) {
  const Extents extents{4, 4, 2, 4 * ranks()};
  const auto refusal = [&](const LatticeOptions& how) {
    return message_of(
        [&] { StaggeredOperator(Lattice(context(), extents, how), {.three_hop = true}); });
  };
  EXPECT_THAT(
      refusal({.grid = Extents{1, 2, 1, ranks()}}),
      testing::StartsWith("a domain's extent in y is 2, which is thinner than the halo of 3 "
                          "sites: change the grid 1,2,1,"));
  EXPECT_THAT(refusal({.grid = Extents{1, 1, 1, ranks()}, .self_halo = true}),
              testing::AllOf(HasSubstr("extent in z is 2"), HasSubstr("without self-halo")));
}

TEST_P(Staggered, BadInputIsRefusedAndNothingChanges) {
  const Lattice lattice(context(), {2, 2, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  StaggeredTwins d = staggered_twins(lattice, {.mass = 0.1, .three_hop = true});
  const Source noise = Source::random(7);
  const reference::Field flawed = [](std::int64_t i) { return i == 40 ? NAN : 1.0; };
  EXPECT_THAT(message_of([&] { d.ours.set_links(noise, source_of(flawed, lattice.extents())); }),
              HasSubstr("1,0,0,0 is not finite"));
  EXPECT_THAT(message_of([&] { d.ours.set_links(noise, Source::array(nullptr, {})); }),
              HasSubstr("three_hop"));
  EXPECT_THAT(message_of([&] { d.ours.set_links(noise); }), HasSubstr("needs those too"));
  EXPECT_THAT(message_of([&] { StaggeredOperator(lattice).set_links(noise, noise); }),
              HasSubstr("without three-hop links"));
  EXPECT_EQ(message_of([&] { d.ours.apply(Vector(lattice, {3}), Vector(lattice, {12})); }),
            "in has n = 12, not 3");
  EXPECT_THAT(message_of([&] { StaggeredOperator(Lattice(context(), {3, 3, 1, 2 * ranks()})); }),
              HasSubstr("a multiple of 4 sites in a domain"));
  EXPECT_THAT(message_of([&] { CoarseOperator(lattice, {.n = 3}); }), HasSubstr("even"));
  EXPECT_THAT(message_of([&] { Vector(lattice, {5}); }), HasSubstr("3, or even"));
  EXPECT_LT(error_of(d), 1e-14);
}

} // namespace
} // namespace halograph::test
