#include "codelets/dslash/launch_shape.hpp"
#include "codelets/dslash/multi_rhs_dslash.hpp"
#include "codelets/dslash/symmetric_dslash.hpp"

#include <gtest/gtest.h>

namespace halograph::detail {
namespace {

void expect_launchable(const DslashPlan& plan, const DslashShape& shape) {
  const KernelLaunch launch = launch_for(plan, shape);
  const int width = plan.dagger ? packet_width(complex_bytes(plan.links), 0) : 1; // at the least
  EXPECT_EQ(plan.n % shape.slab, 0);
  EXPECT_GE(shape.groups, 1);
  EXPECT_LE(shape.groups * width, plan.n) << "a thread's first load would be out of bounds";
  EXPECT_LE(launch.block[0] * launch.block[1] * launch.block[2], 1024U);
  EXPECT_LE(launch.shared_bytes, max_dslash_shared_bytes);
  EXPECT_EQ(launch.grid[0] * shape.slab,
            divide_up<unsigned>(items_of(plan), launch.block[2]) * plan.n);
}

void expect_general_launchable(const DslashPlan& plan, const GpuTraits& gpu) {
  const std::vector<DslashShape> shapes = shapes_for(plan, gpu);
  ASSERT_FALSE(shapes.empty());
  EXPECT_EQ(shapes[0], choose_shape(plan, gpu));
  for (const DslashShape& shape : shapes) {
    expect_launchable(plan, shape);
  }
}

void expect_symmetric_launchable(const DslashPlan& plan, const GpuTraits& gpu) {
  const std::vector<DslashShape> shapes = symmetric_dslash_shapes(plan, gpu);
  EXPECT_FALSE(shapes.empty());
  for (const DslashShape& shape : shapes) {
    const KernelLaunch launch = symmetric_dslash_launch(plan, shape);
    EXPECT_EQ(launch.block[0] % 4, 0U);
    EXPECT_LE(launch.block[0] * launch.block[1], 1024U);
    EXPECT_LE(launch.shared_bytes, max_dslash_shared_bytes);
  }
}

void expect_multi_rhs_launchable(DslashPlan plan, const GpuTraits& gpu) {
  plan.sources = plan.dagger ? 17 : 3;
  const std::vector<DslashShape> shapes = multi_rhs_shapes(plan, gpu);
  EXPECT_FALSE(shapes.empty());
  for (const DslashShape& shape : shapes) {
    EXPECT_EQ(shape.slab % tile_rows, 0);
    EXPECT_LE(shape.slab, plan.links == Precision::f64 ? 32 : 64);
    EXPECT_LE(multi_rhs_launch(plan, shape).shared_bytes, max_dslash_shared_bytes);
  }
}

TEST(DslashShape, IsLaunchableForEverySize) {
  constexpr std::array gpus{GpuTraits{132, 50 << 20}, GpuTraits{108, 40 << 20},
                            GpuTraits{4, 1 << 20}};
  for (int n = 2; n <= max_n; n += 2) {
    for (int i = 0; i < 8; ++i) {
      for (const int extent : {1, 2, 3, 4, 6, 16}) {
        const DslashPlan plan{.geometry = Geometry({{}, {extent, extent, extent, extent}}),
                              .n = n,
                              .links = static_cast<Precision>(i / 2),
                              .dagger = i % 2 == 1};
        for (const GpuTraits& gpu : gpus) {
          expect_general_launchable(plan, gpu);
          expect_symmetric_launchable(plan, gpu);
          expect_multi_rhs_launchable(plan, gpu);
          ASSERT_FALSE(HasFailure()) << "n " << n << ", case " << i << ", extent " << extent;
        }
      }
    }
  }
}

} // namespace
} // namespace halograph::detail
