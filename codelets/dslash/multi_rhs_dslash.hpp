#pragma once

// The stencil for several sources. On a GPU, a block takes a slab of one site's rows for up to 16
// sources, and its shape's groups are warps.

#include "codelets/dslash/launch_shape.hpp"

namespace halograph::detail {

// The sides of one product on the tensor cores.
constexpr int tile_rows = 16;
constexpr int tile_columns = 8;
constexpr int tile_sources = 8;

constexpr int most_wide_groups = 6;

/// As many as a warp has registers for.
constexpr int most_row_tiles(int real_bytes) {
  return real_bytes == 8 ? 2 : 4;
}

constexpr int source_tiles(const StencilPlan& plan) {
  return plan.sources > tile_sources ? 2 : 1;
}

/// Those worth timing, with the fixed rule's first.
std::vector<StencilShape> wide_shapes(const StencilPlan& plan, const GpuTraits& gpu);
KernelLaunch wide_launch(const StencilPlan& plan, const StencilShape& shape);

void run_wide_stencil(const Stencil& stencil, Range items);
void launch_wide_stencil(const Stencil& stencil, std::optional<StencilShape> tuned,
                         CudaQueue& queue);

} // namespace halograph::detail
