#include "support/arrays.hpp"
#include "support/fine.hpp"

namespace halograph::test {
namespace {

using reference::random_field;
using reference::relative_error;

HALOGRAPH_SUITE_ON_TARGETS(Wilson);
HALOGRAPH_SUITE_ON_POLICIES(WilsonByPolicy);
HALOGRAPH_SUITE_ON(WilsonOnCpus, Target::cpu);

constexpr WilsonOptions with_clover{.mass = 0.1, .csw = 1.3};

TEST_P(Wilson, EveryTermParityAndAdjointAgreesWithTheReference) {
  const Lattice lattice(context(), {4, 2, 2, 2 * ranks()}, {.grid = Extents{2, 1, 1, ranks()}});
  expect_all_applications(wilson_twins(lattice, with_clover));
}

TEST_P(Wilson, OddAndThinExtentsAgreeWithTheReference) {
  const int r = ranks();
  const std::vector<std::pair<Extents, Extents>> cases{{{3, 1, 2, 5 * r}, {1, 1, 1, r}},
                                                       {{2, 2, 2, 2 * r}, {2, 2, 2, 2 * r}},
                                                       {{6, 3, 1, r}, {2, 1, 1, r}},
                                                       {{2, 2, 6, 3 * r}, {1, 1, 2, r}}};
  for (int i = 0; const auto& [extents, grid] : cases) {
    const Lattice lattice(context(), extents, {.grid = grid});
    const WilsonTwins d = wilson_twins(
        lattice,
        {.mass = -0.2, .csw = i == 2 ? 0 : 1.0, .time_boundary = static_cast<TimeBoundary>(i % 2)});
    EXPECT_LT(error_of(d, {.dagger = i++ % 2 == 1}), 1e-14) << i;
  }
}

TEST_P(Wilson, RowsThatFillARegisterAgreeWithTheReference) {
  for (const int x : {16, 19}) {
    const Lattice lattice(context(), {x, 4, 2, 2 * ranks()}, {.grid = Extents{1, 2, 1, ranks()}});
    expect_long_rows(wilson_twins(lattice, with_clover));
  }
}

TEST_P(Wilson, ADomainOfOneSiteHasOneParity) {
  const Extents extents{2, 2, 2, 2 * ranks()};
  const WilsonTwins d = wilson_twins(Lattice(context(), extents, {.grid = extents}), with_clover);
  EXPECT_LT(error_of(d, {}, Parity::even), 1e-14);
  EXPECT_LT(error_of(d, {.dagger = true}, Parity::odd), 1e-14);
}

TEST_P(Wilson, SourcesAreAppliedEachByItselfWhateverTheOrderOfSites) {
  // So many that a slab of the kernel's order is thinner than the lattice.
  constexpr int sources = 130;
  const Lattice lattice(context(), {8, 8, 4, 2 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const WilsonTwins d = wilson_twins(lattice, {.mass = 0.1});
  const Vector in(lattice, {.n = 12, .sources = sources});
  const Vector out(lattice, in.shape());
  for (const int source : {0, 77, sources - 1}) {
    copy_source(in, source, vector_of(lattice, d.ours.shape(), random_field(source)), 0);
  }
  d.ours.apply(out, in);
  for (const int source : {0, 77, sources - 1}) {
    EXPECT_LT(relative_error(gathered(source_in(out, source)),
                             reference::apply(d.plain, random_field(source))),
              1e-14);
  }
  EXPECT_EQ(norms(out)[1], 0);
}

TEST_P(WilsonByPolicy, GivesTheSameBitsInEachForm) {
  const Context tested = forced();
  const Context other = baseline();
  for (const Form form : forms) {
    expect_same_bits(tested, other, [&](const Context& context) {
      const Lattice lattice(context, {4, 2, 2, 2 * ranks()},
                            {.grid = Extents{2, 1, 1, ranks()}, .self_halo = true});
      return wilson_twins(lattice, {.mass = 0.1, .csw = 1, .form = form});
    });
  }
}

TEST_P(Wilson, HalosTakeAnyPrecision) {
  const Lattice lattice(context(), {2, 2, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, 2 * ranks()}});
  expect_halo_errors([&](Precision halo) {
    return wilson_twins(lattice, {.precision = Precision::f32, .f32_halo = halo});
  });
}

TEST_P(WilsonOnCpus, HalosHoldTwoSpins) {
  if (ranks() > 1) {
    GTEST_SKIP() << "it counts the bytes of one rank's faces";
  }
  const Lattice lattice(context(), {2, 2, 2, 4}, {.grid = Extents{1, 1, 1, 2}});
  const WilsonOperator d(lattice);
  const auto held = [&] {
    return context().counters().device_bytes + context().counters().host_bytes;
  };
  const Vector in(lattice, {.n = 12, .sources = 64});
  const Vector out(lattice, in.shape());
  const int copies = d.route(Parity::both, 64).policy == Policy::peer ? 1 : 2;
  const std::int64_t before = held();
  Program program(context());
  d.record(program, out, in);
  // Two domains, each with two faces of 8 sites.
  EXPECT_EQ(held() - before, copies * 2 * 2 * 8 * 64 * 6 * 16);
}

TEST_P(Wilson, EverySchurFormSolvesTheFullSystemAndHasAnExactAdjoint) {
  const Lattice lattice(context(), {2, 4, 2, 2 * ranks()}, {.grid = Extents{1, 2, 1, ranks()}});
  const Vector b = vector_of(lattice, {12}, random_field(b_seed));
  const Vector x(lattice, b.shape());
  for (int i = 0; i < 5; ++i) {
    const WilsonTwins d =
        wilson_twins(lattice, {.mass = 0.5, .csw = i < 4 ? 1.0 : 0.0, .form = Form::split});
    const SchurOperator schur(d.ours,
                              {.parity = static_cast<Parity>(i % 2), .symmetric = i / 2 != 1});
    expect_exact_adjoint(schur);

    const Method method = i % 2 == 0 ? Method::bicgstab : Method::cgnr;
    EXPECT_EQ(Solver(d.ours, schur, {.method = method}).solve(x, b).status, SolveStatus::converged);
    EXPECT_LT(residual_of(d.plain, x, b), 1.01e-10);
  }
}

TEST_P(Wilson, ProgramsAndTheCopyInF32FollowNewLinksAndMass) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()});
  WilsonTwins d = wilson_twins(lattice, with_clover);
  const Solver solver(d.ours, SchurOperator(d.ours.in_f32()), {.method = Method::bicgstab});
  const Vector b = vector_of(lattice, {12}, random_field(b_seed));
  const Vector x(lattice, b.shape());
  solver.solve(x, b);
  const std::int64_t captures = context().counters().captures;

  d.plain.links = reference::random_gauge(2, 0.3);
  d.plain.mass = 0.7;
  d.ours.in_f32().set_links(source_of(d.plain.links, lattice.extents()));
  d.ours.set_mass(0.7);
  EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged);
  EXPECT_EQ(context().counters().captures, captures);
  EXPECT_LT(residual_of(d.plain, x, b), 1.01e-10);
  EXPECT_LT(error_of(d.ours.in_f32(), d.plain), 1e-6);
  EXPECT_EQ(d.ours.in_f32().options().mass, 0.7);
}

TEST_P(Wilson, LinksComeInADriversOrders) {
  const Lattice lattice(context(), {2, 4, 2, 2 * ranks()}, {.grid = Extents{1, 2, 1, ranks()}});
  WilsonTwins d = wilson_twins(lattice, with_clover);
  for (const bool on_gpu : places_for(context())) {
    for (const Order order : {Order::milc, Order::qdp}) {
      d.plain.links =
          reference::random_gauge(static_cast<std::uint32_t>(order) + (on_gpu ? 4 : 2), 0.3);
      MatrixArray array(context(),
                        encoded(in_order(order, d.plain.links, lattice, 4, 9), Precision::f64),
                        order, 4, on_gpu);
      d.ours.set_links(Source::array(array.pointer(), {.order = order}));
      EXPECT_LT(error_of(d), 1e-14);
    }
  }
}

TEST_P(Wilson, ASingularCloverTermIsNamedWhenItsInverseIsNeeded) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()});
  for (const double csw : {0.0, 1.0}) {
    WilsonOperator d(lattice, {.mass = -4, .csw = csw}); // whose links are zero
    const SchurOperator schur(d, {.symmetric = false});
    const std::vector<Vector> v = random_vectors(lattice, schur.shape(), 2, 1);
    EXPECT_THAT(message_of<SingularClover>([&] { schur.apply(v[0], v[1]); }),
                HasSubstr("= 1,0,0,0"));
    d.set_mass(-6);
    schur.apply(v[0], v[1]);
    EXPECT_LT(std::abs(dot(v[1], v[0]) / dot(v[1], v[1]) + 2.0), 1e-14);
  }
}

TEST_P(Wilson, BadInputIsRefusedAndNothingChanges) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()});
  WilsonTwins d = wilson_twins(lattice, with_clover);
  const reference::Field flawed = [](std::int64_t i) { return i == 3 * 36 + 35 ? NAN : 1.0; };
  EXPECT_THAT(message_of([&] { d.ours.set_links(source_of(flawed, lattice.extents())); }),
              HasSubstr("1,1,0,0 is not finite"));
  EXPECT_THAT(message_of([&] { d.ours.set_links(Source::random_symmetric(1)); }),
              HasSubstr("no gauge field"));
  EXPECT_EQ(message_of([&] { d.ours.set_mass(INFINITY); }), "the mass is not finite");
  EXPECT_EQ(message_of([&] { WilsonOperator(lattice, {.csw = NAN}); }), "csw is not finite");
  EXPECT_THAT(message_of([&] { WilsonOperator(lattice, {.precision = Precision::i16}); }),
              HasSubstr("not i16"));
  EXPECT_THAT(message_of([&] { WilsonOperator(lattice, {.f32_halo = Precision::f64}); }),
              HasSubstr("f32_halo"));
  const Vector v(lattice, {12});
  EXPECT_EQ(message_of([&] { d.ours.apply(v, v); }), "out shares its values with in");
  EXPECT_EQ(message_of([&] { d.ours.apply(v, Vector(lattice, {6})); }), "in has n = 6, not 12");
  EXPECT_THAT(message_of([&] { d.ours.apply(v, v, {.kappa = 1}); }), HasSubstr("no kappa"));
  EXPECT_LT(error_of(d), 1e-14);
}

TEST_P(Wilson, PointsAreSetAndSummedByTimeSlice) {
  const int slices = 2 * ranks();
  const Lattice lattice(context(), {6, 2, 4, slices}, {.grid = Extents{2, 1, 2, ranks()}});
  for (const Precision precision : {Precision::f64, Precision::f32}) {
    const Vector v(lattice, {12, precision, Parity::both, 2});
    set_value(v, {5, 1, 3, slices - 1}, 7, {3, 4}, 1);
    set_value(v.view(Parity::odd), {0, 0, 1, 0}, 0, 2);
    set_value(v, {4, 0, 2, 0}, 11, 1);
    EXPECT_EQ(gathered(source_in(v, 1)).at(volume(lattice.extents()) * 12 - 5),
              std::complex(3.0, 4.0));
    std::vector<double> expected(2 * static_cast<std::size_t>(slices));
    expected.front() = 5;
    expected.back() = 25;
    EXPECT_EQ(time_slice_squares(v), expected);
    expected.front() = 1;
    EXPECT_EQ(time_slice_squares(v.view(Parity::even)), expected);
    EXPECT_THAT(message_of([&] { set_value(v, {6, 0, 0, 0}, 0, 1); }),
                HasSubstr("outside the lattice"));
    EXPECT_THAT(message_of([&] { set_value(v, {}, 12, 1); }), HasSubstr("index is 12"));
    EXPECT_THAT(message_of([&] { set_value(v, {}, 0, 1, 2); }), HasSubstr("source is 2"));
    EXPECT_THAT(message_of([&] { set_value(v.view(Parity::odd), {}, 0, 1); }), HasSubstr("parity"));
  }
}

} // namespace
} // namespace halograph::test
