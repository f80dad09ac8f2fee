#include "operators/transfer/transfer_state.hpp"
#include "support/fields.hpp"

#include <cmath>

namespace halograph::test {
namespace {

using reference::field_of;
using reference::random_field;
using reference::relative_error;

HALOGRAPH_SUITE_ON_TARGETS(Transfers);

Vector random_stack(const Lattice& lattice, const VectorShape& shape, int count,
                    std::uint32_t seed = 20) {
  std::vector<reference::Field> fields;
  while (std::ssize(fields) < count) {
    fields.push_back(random_field(seed++));
  }
  return stack_of(lattice, shape, fields);
}

/// The largest relative distance of a source of `a` from that of `b`.
double distance(const Vector& a, const Vector& b) {
  const Vector gap(a.lattice(), a.shape());
  copy(gap, a);
  axpy(-1, b, gap);
  double worst = 0;
  for (std::size_t i = 0; const double size : norms(b)) {
    const double relative = norms(gap)[i++] / size;
    worst = std::isnan(relative) ? HUGE_VAL : std::max(worst, relative);
  }
  return worst;
}

Vector restricted(const Transfer& p, const Vector& fine) {
  VectorShape shape = p.coarse_shape();
  shape.sources = fine.shape().sources;
  Vector coarse(p.coarse_lattice(), shape);
  p.restrict_to(coarse, fine);
  return coarse;
}

Vector prolonged(const Transfer& p, const Vector& coarse, const Vector& like) {
  VectorShape shape = like.shape();
  shape.sources = coarse.shape().sources;
  Vector fine(like.lattice(), shape);
  p.prolong_to(fine, coarse);
  return fine;
}

/// Of `coarse` from P^+ D P, where `apply` is the plain reference's D.
template <class Apply>
double galerkin_error(const CoarseOperator& coarse, const Transfer& p, const Vector& like,
                      Apply apply) {
  const Vector in = random_stack(p.coarse_lattice(), p.coarse_shape(), 1);
  const Vector out(in.lattice(), in.shape());
  coarse.apply(out, in);
  const Vector fine = prolonged(p, in, like);
  return distance(out, restricted(p, vector_of(fine.lattice(), fine.shape(),
                                               field_of(apply(field_of(gathered(fine)))))));
}

TEST_P(Transfers, InSixteenBitsAgreeWithThoseInF32AndFollowTheirVectors) {
  const Lattice lattice(context(), {6, 4, 2, 2 * ranks()}, {.grid = Extents{2, 1, 1, ranks()}});
  const VectorShape shape{12, Precision::f32};
  for (const auto& [block, sources] : {std::pair(Extents{3, 4, 2, 2}, 7), {{3, 1, 1, 1}, 1}}) {
    Transfer p(random_stack(lattice, shape, 8), block);
    detail::TransferState& state = detail::Internals::of(p);
    state.keep_halves();
    p.set_vectors(random_stack(lattice, shape, 8, 40));
    const Vector fine = random_stack(lattice, shape, sources, 60).view(Parity::even);
    const Vector coarse = restricted(p, fine);
    const Vector rough_fine(lattice, fine.shape());
    const Vector rough_coarse(coarse.lattice(), coarse.shape());
    Program program(context());
    state.record_rough_restrict(program, rough_coarse, fine);
    state.record_rough_prolong(program, rough_fine, coarse);
    program.launch();
    const auto is_rounding = testing::AllOf(testing::Gt(1e-5), testing::Lt(5e-4));
    EXPECT_THAT(distance(rough_coarse, coarse), is_rounding);
    EXPECT_THAT(distance(rough_fine, prolonged(p, coarse, fine)), is_rounding);
  }
}

TEST_P(Transfers, AreOrthonormalAndKeepTheirVectors) {
  struct Case {
    Extents block;
    int n;
    int vectors;
    int sources;
  };
  const Lattice lattice(context(), {6, 4, 2, 2 * ranks()}, {.grid = Extents{2, 1, 1, ranks()}});
  for (const auto& [block, n, count, sources] :
       {Case{{3, 2, 2, 2}, 12, 8, 7}, Case{{1, 1, 1, 1}, 12, 6, 1}, Case{{3, 1, 2, 1}, 4, 2, 2},
        Case{{1, 4, 1, 2}, 20, 34, 13}}) {
    for (const auto& [precision, bound] :
         {std::pair(Precision::f64, 1e-13), {Precision::f32, 2e-5}}) {
      const Vector vectors = random_stack(lattice, {n, precision}, count);
      const Transfer p(vectors, block);
      const Vector coarse = random_stack(p.coarse_lattice(), p.coarse_shape(), sources);
      EXPECT_LT(distance(restricted(p, prolonged(p, coarse, vectors)), coarse), bound / 10) << n;
      EXPECT_LT(distance(prolonged(p, restricted(p, vectors), vectors), vectors), bound) << n;
    }
  }
}

TEST_P(Transfers, RestrictionIsTheAdjointAlsoOnOneParity) {
  const Lattice lattice(context(), {6, 2, 2, 2 * ranks()}, {.grid = Extents{2, 1, 1, ranks()}});
  const Transfer p(random_stack(lattice, {12}, 4), {3, 1, 1, 1});
  const Vector coarse = random_stack(p.coarse_lattice(), p.coarse_shape(), 3);
  const Vector fine = random_stack(lattice, {12}, 3, 50);
  const Vector whole = prolonged(p, coarse, fine);
  for (const Parity parity : {Parity::even, Parity::odd, Parity::both}) {
    const Vector part = prolonged(p, coarse, fine.view(parity));
    EXPECT_EQ(distance(part, whole.view(parity)), 0);
    EXPECT_LT(relative_error(dots(restricted(p, fine.view(parity)), coarse),
                             dots(fine.view(parity), part)),
              1e-13);
  }
}

TEST_P(Transfers, ACoarseNumberStaysInItsBlockAndChirality) {
  const Extents extents{4, 2, 2, 2 * ranks()};
  const Vector vectors = random_stack(Lattice(context(), extents), {12}, 2);
  const Transfer p(vectors, {2, 2, 1, 1});
  const Vector unit(p.coarse_lattice(), p.coarse_shape());
  set_value(unit, {1, 0, 1, 1}, 2, 1);
  for (std::int64_t i = 0;
       const std::complex<double> value : gathered(prolonged(p, unit, vectors))) {
    const Extents x = reference::site_coordinates(extents, i / 12);
    EXPECT_EQ(value != 0.0, x[0] >= 2 && x[2] == 1 && x[3] == 1 && i % 12 >= 6) << i;
    ++i;
  }
}

TEST_P(Transfers, NearlyDependentVectorsStillGiveAnOrthonormalBasis) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()});
  std::vector<reference::Field> fields;
  fields.reserve(8);
  for (std::uint32_t i = 0; i < 8; ++i) {
    fields.emplace_back(
        [i](std::int64_t k) { return random_field(1)(k) + 1e-6 * random_field(2 + i)(k); });
  }
  const Vector vectors = stack_of(lattice, {12, Precision::f32}, fields);
  const Transfer p(vectors, {2, 2, 2, 1});
  const Vector coarse = random_stack(p.coarse_lattice(), p.coarse_shape(), 1);
  EXPECT_LT(distance(restricted(p, prolonged(p, coarse, vectors)), coarse), 2e-6);
}

TEST_P(Transfers, TheCoarsenedWilsonOperatorIsGalerkinsAndSymmetric) {
  const Lattice lattice(context(), {6, 4, 3, 2 * ranks()}, {.grid = Extents{1, 2, 1, ranks()}});
  const WilsonTwins d = wilson_twins(lattice, {.mass = -0.1, .csw = 1});
  const auto apply = [&](const reference::Field& in) { return reference::apply(d.plain, in); };
  for (const auto& [fine, links, bound] : {std::tuple(d.ours, Precision::f64, 1e-14),
                                           {d.ours.in_f32(), Precision::f32, 1e-6},
                                           {d.ours.in_f32(), Precision::i16, 2e-4}}) {
    const Vector vectors = random_stack(lattice, fine.shape(), 14);
    const Transfer p(vectors, {2, 2, 1, 2});
    CoarseOperator coarse(p.coarse_lattice(),
                          {.n = 28, .precision = fine.shape().precision, .links = links});
    p.coarsen(coarse, fine);
    EXPECT_LT(galerkin_error(coarse, p, vectors, apply), bound);
    EXPECT_TRUE(coarse.is_symmetric());
  }
}

TEST_P(Transfers, AnyCoarseOperatorIsCoarsenedToo) {
  const Lattice lattice(context(), {6, 2, 3, 4 * ranks()}, {.grid = Extents{1, 1, 1, 2 * ranks()}});
  const Vector vectors = random_stack(lattice, {8}, 4);
  const Transfer p(vectors, {2, 2, 1, 2});
  CoarseOperator coarse(p.coarse_lattice(), {.n = 8});
  for (const auto& [fine, symmetric] :
       {std::pair(symmetric_twins(lattice, {.n = 8, .kappa = 0.5}), true),
        {symmetric_twins(lattice, {.n = 8, .twisted_mass = 0.3}), false},
        {random_twins(lattice, {.n = 8, .kappa = 2}), false}}) {
    p.coarsen(coarse, fine.ours);
    const reference::Operator& plain = fine.plain;
    EXPECT_LT(
        galerkin_error(coarse, p, vectors,
                       [&](const reference::Field& in) { return reference::apply(plain, in, in); }),
        1e-14);
    EXPECT_EQ(coarse.is_symmetric(), symmetric);
  }
}

TEST_P(Transfers, ASavedOperatorOpensAsTheSame) {
  const Lattice lattice(context(), {4, 2, 3, ranks()}, {.grid = Extents{2, 1, 1, ranks()}});
  const ScratchFolder scratch(context());
  for (const Precision links : {Precision::f64, Precision::i16}) {
    const CoarseOptions options{
        .n = 4, .precision = std::min(links, Precision::f32), .links = links};
    const Twins m = links == Precision::f64 ? random_twins(lattice, options)
                                            : symmetric_twins(lattice, options);
    save_operator(m.ours, scratch.path() / "new");
    const OperatorFiles files = open_operator(scratch.path() / "new");
    Twins again{CoarseOperator(lattice, {.n = files.n}), m.plain};
    again.ours.set_links(files.links, files.clover);
    EXPECT_LT(application_error(again), tolerance_of(options));
    EXPECT_THAT(message_of([&] { save_operator(m.ours, scratch.path() / "no" / "parent"); }),
                HasSubstr("cannot make the folder"));
  }
}

TEST_P(Transfers, BadInputIsRefusedAndNothingChanges) {
  const Lattice lattice(context(), {4, 2, 2, 2 * ranks()}, {.grid = Extents{2, 1, 1, ranks()}});
  const Vector vectors = random_stack(lattice, {12}, 4);
  const auto refusal = [&](const VectorShape& shape, const Extents& block) {
    return message_of([&] { Transfer(Vector(lattice, shape), block); });
  };
  EXPECT_THAT(refusal(vectors.shape(), {4, 1, 1, 1}),
              HasSubstr("does not divide a domain's extents 2,2,2,2"));
  EXPECT_THAT(refusal(vectors.shape(), {0, 1, 1, 1}), HasSubstr("does not divide"));
  EXPECT_THAT(refusal({.n = 12, .sources = 3}, {2, 2, 2, 2}), HasSubstr("an even number"));
  EXPECT_THAT(refusal({.n = 12, .sources = 8}, {1, 1, 1, 1}), HasSubstr("only 6 numbers"));
  EXPECT_THAT(refusal({.n = 6, .sources = 2}, {2, 2, 2, 2}), HasSubstr("multiple of 4"));
  EXPECT_THAT(refusal({.n = 12, .parity = Parity::odd, .sources = 2}, {2, 2, 2, 2}),
              HasSubstr("both parities"));

  Transfer p(vectors, {2, 2, 2, 2});
  const Vector before = restricted(p, vectors);
  const Vector flawed = random_stack(lattice, {12}, 4, 70);
  set_value(flawed, {3, 0, 0, 0}, 0, NAN, 2);
  EXPECT_THAT(message_of([&] { p.set_vectors(flawed); }),
              HasSubstr("coarse site x,y,z,t = 1,0,0,0"));
  EXPECT_THAT(message_of([&] { p.set_vectors(Vector(lattice, vectors.shape())); }),
              HasSubstr("not independent"));
  EXPECT_EQ(distance(restricted(p, vectors), before), 0);
  EXPECT_EQ(message_of([&] { p.restrict_to(vectors, vectors); }), "coarse is on another lattice");
  CoarseOperator narrow(p.coarse_lattice(), {.n = 4});
  const WilsonOperator d(lattice);
  EXPECT_THAT(message_of([&] { p.coarsen(narrow, d); }), HasSubstr("with n = 8"));
  EXPECT_THAT(message_of([&] { p.coarsen(narrow, d.in_f32()); }), HasSubstr("precision"));
}

} // namespace
} // namespace halograph::test
