// The tuner picks launch shapes by their time alone, so each must be right.

#include "codelets/dslash/multi_rhs_dslash.hpp"
#include "codelets/dslash/symmetric_dslash.hpp"
#include "graph/context/parts.hpp"
#include "graph/machine/gpus.hpp"
#include "operators/coarse/coarse_state.hpp"
#include "support/fields.hpp"

namespace halograph::test {
namespace {

using namespace detail; // NOLINT(google-build-using-namespace): it is what is tested

class LaunchShapes : public OnTarget {
protected:
  static void expect_all_agree(const CoarseOperator& m, int sources, bool dagger) {
    VectorShape shape = m.shape();
    shape.sources = sources;
    const Vector in = stack_of(m.lattice(), shape, uneven_fields(sources, 10));
    const Vector out(m.lattice(), shape);
    const Vector expected(m.lattice(), shape);
    m.apply(expected, in, in, {.dagger = dagger});
    const std::vector<double> sizes = norms(expected);

    const CoarseKernels kernels(state_of(m)->links());
    const Application job{.out = out, .in_a = in, .in_b = in, .dagger = dagger};
    Stage stage{.role = Role::fused, .name = "fused", .halo = shape.precision};
    const DslashPlan plan = kernels.plan(job, stage, 0);
    const auto general_shapes = sources > 1 ? multi_rhs_shapes : shapes_for;
    const std::vector<DslashShape> shapes =
        (is_symmetric_dslash(plan) ? symmetric_dslash_shapes
                                   : general_shapes)(plan, *gpu_traits_of(context()));
    ASSERT_FALSE(shapes.empty());
    for (const DslashShape& each : shapes) {
      stage.shape = each;
      Shares shares;
      Program program(context());
      record_zero(program, out);
      kernels.record(program, job, stage, shares);
      record_axpy(program, -1, expected, out);
      program.submit();
      const std::vector<double> gaps = norms(out);
      for (int i = 0; i < sources; ++i) {
        ASSERT_LE(gaps[i], (shape.precision == Precision::f64 ? 1e-14 : 2e-6) * sizes[i])
            << "slab " << each.slab << ", groups " << each.groups << ", source " << i;
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, LaunchShapes, every_target(), testing::PrintToStringParamName());

TEST_P(LaunchShapes, AllThatTheTunerMayChooseAgree) {
  if (gpu_traits_of(context()) == nullptr || ranks() > 1) {
    GTEST_SKIP() << "it is for one rank with a GPU";
  }
  const Lattice lattice(context(), {3, 1, 2, 2});
  int i = 0;
  for (const int n : {12, 48, 70}) {
    for (const Precision links : {Precision::f64, Precision::f32, Precision::i16, Precision::i8}) {
      SCOPED_TRACE(testing::Message() << "n " << n << ", " << to_string(links));
      const CoarseOptions options{
          .n = n, .precision = links == Precision::f64 ? links : Precision::f32, .links = links};
      const std::array operators{random_twins(lattice, options).ours,
                                 symmetric_twins(lattice, options, 0).ours};
      for (const CoarseOperator& m : operators) {
        expect_all_agree(m, 1, i % 3 == 0);
        expect_all_agree(m, i / 2 % 2 == i % 2 ? 3 : 17, i % 3 == 1);
        ++i;
      }
    }
  }
}

} // namespace
} // namespace halograph::test
