#pragma once

// What the tests of the fine operators share.

#include "support/fields.hpp"

#include <numbers>

namespace halograph::test {

/// Of an application to the random vector `a_seed`, into a vector that held other values.
template <class Plain>
double error_of(const FineOperator& d, const Plain& plain, const ApplyOptions& options = {},
                Parity parity = Parity::both) {
  const reference::Field in = reference::random_field(a_seed);
  const Vector out(d.lattice(), {d.shape().n, d.shape().precision, parity});
  fill(out, Source::random(9));
  d.apply(out, vector_of(d.lattice(), d.shape(), in), options);
  return reference::relative_error(
      gathered(out), reference::apply(plain, in, flags_of(d.lattice(), options, parity)));
}

template <class Twins>
double error_of(const Twins& d, const ApplyOptions& options = {}, Parity parity = Parity::both) {
  return error_of(d.ours, d.plain, options, parity);
}

/// |b - D x| / |b|, by the reference.
template <class Plain>
double residual_of(const Plain& plain, const Vector& x, const Vector& b) {
  return reference::relative_error(reference::apply(plain, reference::field_of(gathered(x))),
                                   gathered(b));
}

/// The links as hops of that `length` have them under `theta`.
inline reference::Field with_phases(const reference::Field& links, const Lattice& lattice,
                                    const BoundaryPhases& theta, int length = 1) {
  return [=, extents = lattice.extents()](std::int64_t i) {
    const auto mu = static_cast<std::size_t>(i / 9 % 4);
    return links(i) * std::polar(1.0, std::numbers::pi * length * theta[mu] / extents[mu]);
  };
}

/// For every term, parity and adjoint, in both precisions, with and without the hops between
/// domains.
template <class Twins>
void expect_all_applications(const Twins& d) {
  for (int i = 0; i < 18; ++i) {
    const ApplyOptions options{.terms = static_cast<Terms>(i % 3),
                               .dagger = i / 3 % 2 == 1,
                               .comm_dim = {i % 4 != 0, true, true, i % 5 != 0}};
    const auto parity = static_cast<Parity>(i / 6);
    EXPECT_LT(error_of(d, options, parity), 1e-14) << i;
    EXPECT_LT(error_of(d.ours.in_f32(), d.plain, options, parity), 1e-6) << i;
  }
}

/// For a lattice with 16 sites or more along x, on which a CPU's lanes hop alike.
template <class Twins>
void expect_long_rows(const Twins& d) {
  const std::array fields{reference::random_field(1), reference::random_field(2)};
  for (const auto& [ours, bound] :
       {std::pair<FineOperator, double>(d.ours, 1e-14), {d.ours.in_f32(), 1e-6}}) {
    const Parity parity = ours.lattice().extents()[0] % 2 == 0 ? Parity::odd : Parity::both;
    EXPECT_LT(error_of(ours, d.plain, {.dagger = true}, parity), bound);
    const Vector in = stack_of(ours.lattice(), ours.shape(), fields);
    const Vector out(in.lattice(), in.shape());
    ours.apply(out, in);
    EXPECT_LT(reference::relative_error(gathered(source_in(out, 1)),
                                        reference::apply(d.plain, fields[1])),
              bound);
  }
}

/// Checks the operator of `baseline` against the reference, and that of `forced` against its bits.
template <class Make>
void expect_same_bits(const Context& forced, const Context& baseline, Make twins_in) {
  const std::array fields{reference::random_field(1), reference::random_field(2)};
  const auto second_image = [&](const FineOperator& d) {
    const Vector out(d.lattice(), {.n = d.shape().n, .sources = 2});
    d.apply(out, stack_of(d.lattice(), d.shape(), fields));
    EXPECT_THAT(d.lattice().context().policies(),
                testing::ElementsAre(d.route(Parity::both, 2).policy));
    return gathered(source_in(out, 1));
  };
  const auto d = twins_in(baseline);
  const Values expected = second_image(d.ours);
  EXPECT_LT(reference::relative_error(expected, reference::apply(d.plain, fields[1])), 1e-14);
  EXPECT_EQ(second_image(twins_in(forced).ours), expected);
}

/// `twins_with` makes an f32 operator with the halos that it is given.
template <class Make>
void expect_halo_errors(Make twins_with) {
  for (const auto& [halo, least, most] : {std::tuple(Precision::f32, 0.0, 1e-6),
                                          {Precision::i16, 1e-6, 3e-5},
                                          {Precision::i8, 1e-4, 1e-2}}) {
    EXPECT_THAT(error_of(twins_with(halo)), testing::AllOf(testing::Gt(least), testing::Lt(most)));
  }
}

inline void expect_exact_adjoint(const SchurOperator& schur) {
  const std::vector<Vector> v = random_vectors(schur.lattice(), schur.shape(), 4, 1);
  schur.apply(v[2], v[0]);
  schur.apply_adjoint(v[3], v[1]);
  EXPECT_LT(std::abs(dot(v[1], v[2]) / dot(v[3], v[0]) - 1.0), 1e-12);
}

} // namespace halograph::test
