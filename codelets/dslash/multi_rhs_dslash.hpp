#pragma once

// The coarse dslash for several right-hand sides (sources). On a GPU, a block takes a slab of one
// site's rows for up to 16 sources, and its shape's groups are warps.

#include "codelets/dslash/launch_shape.hpp"

namespace halograph::detail {

// The sides of one product on the tensor cores.
constexpr int tile_rows = 16;
constexpr int tile_columns = 8;
constexpr int tile_sources = 8;

constexpr int most_multi_rhs_groups = 6;

/// As many as a warp has registers for.
constexpr int most_row_tiles(int real_bytes) {
  return real_bytes == 8 ? 2 : 4;
}

constexpr int source_tiles(const DslashPlan& plan) {
  return plan.sources > tile_sources ? 2 : 1;
}

/// Those worth timing, with the fixed rule's first.
std::vector<DslashShape> multi_rhs_shapes(const DslashPlan& plan, const GpuTraits& gpu);
KernelLaunch multi_rhs_launch(const DslashPlan& plan, const DslashShape& shape);

void run_multi_rhs_dslash(const DslashArgs& dslash, Range items);
void launch_multi_rhs_dslash(const DslashArgs& dslash, std::optional<DslashShape> tuned,
                             CudaQueue& queue);

} // namespace halograph::detail
