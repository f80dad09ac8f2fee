#include "operators/transfer/agglomeration.hpp"
#include "support/fields.hpp"

namespace halograph::test {
namespace {

HALOGRAPH_SUITE_ON_TARGETS(Agglomerations);

/// With domains of an odd size, which start on both parities.
Lattice odd_domains(const Context& context) {
  return {context, {2, 6, 2, 2 * context.size()}, {.grid = Extents{2, 2, 2, 2 * context.size()}}};
}

TEST_P(Agglomerations, EveryRankGetsAllSitesAndTakesItsOwnBack) {
  for (const Lattice& lattice :
       {odd_domains(context()), Lattice(context(), {2, 4, 2, 2 * ranks()})}) {
    const detail::Agglomeration agglomeration(lattice);
    for (const VectorShape& shape : {VectorShape{6, Precision::f32, Parity::both, 3},
                                     {2, Precision::f64, Parity::even, 3},
                                     {4, Precision::f32, Parity::odd, 3}}) {
      const std::vector<reference::Field> fields = uneven_fields(shape.sources, 1);
      const Vector part = stack_of(lattice, shape, fields);
      const Vector back(lattice, shape);
      const Vector whole(agglomeration.whole(), shape);
      Program program(context());
      agglomeration.record_gather(program, whole, part);
      agglomeration.record_scatter(program, back, whole);
      program.launch();
      EXPECT_EQ(local_values(whole), local_values(stack_of(whole.lattice(), shape, fields)));
      EXPECT_EQ(local_values(back), local_values(part));
      EXPECT_NEAR(norms(whole)[2] / norms(part)[2], 1, 1e-12);
      EXPECT_EQ(maximum(whole, Scope::global), maximum(part, Scope::global));
    }
  }
}

TEST_P(Agglomerations, TheCopyOfAnOperatorIsTheSameOperator) {
  const CoarseOptions options{.n = 4, .precision = Precision::f32, .links = Precision::i16};
  const Lattice lattice = odd_domains(context());
  const detail::Agglomeration agglomeration(lattice);
  CoarseOperator whole(agglomeration.whole(), options);
  for (const Twins& m : {random_twins(lattice, options), symmetric_twins(lattice, options)}) {
    agglomeration.gather_links(whole, m.ours);
    EXPECT_EQ(whole.is_symmetric(), m.ours.is_symmetric());
    const reference::Field in = reference::random_field(a_seed);
    const Vector out(whole.lattice(), whole.shape());
    whole.apply(out, vector_of(whole.lattice(), whole.shape(), in));
    EXPECT_LT(reference::relative_error(local_values(out), reference::apply(m.plain, in, in)),
              tolerance_of(options));
  }
}

} // namespace
} // namespace halograph::test
