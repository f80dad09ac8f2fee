// The tuner picks launch shapes by their time alone, so each must be right.

#include "codelets/dslash/multi_rhs_dslash.hpp"
#include "codelets/dslash/symmetric_dslash.hpp"
#include "fields/geometry/domains.hpp"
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

TEST_P(LaunchShapes, AllThatAnExteriorMayHaveAgreeWithNoHalo) {
  if (GetParam() != Target::cuda_captured || ranks() > 1) {
    GTEST_SKIP() << "it is for one rank with a GPU's default executor";
  }
  const Extents extents{3, 1, 4, 3}; // so a site has from two to five legs that leave
  const Lattice whole(context(), extents);
  const Lattice cut(context(), extents, {.self_halo = true});
  for (int i = 0; const int n : {12, 48, 70}) {
    for (const Precision links : {Precision::f32, Precision::i16, Precision::i8}) {
      const CoarseOptions options{.n = n, .precision = Precision::f32, .links = links};
      const bool dagger = ++i % 2 == 0;
      const CoarseOperator plain = random_twins(whole, options).ours;
      const auto v = random_vectors(whole, plain.shape(), 2, 1);
      plain.apply(v[1], v[0], v[0], {.dagger = dagger});

      const CoarseOperator m = random_twins(cut, options).ours;
      const auto w = random_vectors(cut, m.shape(), 2, 1);
      const CoarseKernels kernels(state_of(m)->links());
      const Application job{.out = w[1], .in_a = w[0], .in_b = w[0], .dagger = dagger};
      const Stage stage{
          .role = Role::exterior, .name = "", .halo = Precision::f32, .ghost_hops = cut_of(cut)};
      DslashPipeline pipeline(Precision::f32, {{.peer = true, .mpi = Policy::basic}, Form::split});
      for (const DslashShape& each :
           shapes_for(kernels.plan(job, stage, 0), *gpu_traits_of(context()))) {
        Program program(context());
        pipeline.record(program, kernels, job, [&](Role) { return each; });
        program.launch();
        ASSERT_LE(reference::relative_error(gathered(w[1]), gathered(v[1])), 2e-6)
            << "n " << n << ", " << to_string(links) << ", slab " << each.slab << ", groups "
            << each.groups;
      }
    }
  }
}

} // namespace
} // namespace halograph::test
