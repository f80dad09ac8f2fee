#include "codelets/fine/fine_dslash.hpp"

#include "graph/util/text.hpp"

namespace halograph::detail {

SpotOrder spot_order(const DslashCall& call) {
  // Of three vectors, which leaves an H100's cache room for two such slabs.
  constexpr std::int64_t slab_bytes = 16 << 20;
  const DslashPlan& plan = call.plan;
  const std::int64_t site_bytes =
      std::int64_t{3} * plan.n * complex_bytes(plan.links) * plan.sources;
  const Interleaving points(items_of(plan) * call.slices, plan.sources);
  return {.points = points,
          .blocks = {points.items() / threads_in_block, call.swizzle},
          .sites = {plan.geometry, is_exterior(plan) ? 0 : items_of(plan),
                    static_cast<int>(slab_bytes / site_bytes)},
          .fifth = FifthDimension(call.slices),
          .positions = {plan.geometry.sites(Parity::even), plan.geometry.sites(Parity::odd),
                        position_in(plan.geometry, plan.parity, plan.sources, 0, Parity::odd, 0)}};
}

void require_threads(const VectorShape& written, const Geometry& geometry, int slices) {
  require(std::int64_t{written.sources} * geometry.sites() * slices <= 1 << 27,
          "too large: the sources times a domain's sites times ls are limited to 2^27");
}

std::vector<DslashShape> swizzles_for(const DslashPlan& plan, int slices, const GpuTraits& gpu) {
  constexpr int blocks_in_waves = 16; // of a multiprocessor; the order of fewer does not matter
  const int blocks = items_of(plan) * slices * plan.sources / threads_in_block;
  if (blocks < blocks_in_waves * gpu.multiprocessors) {
    return {};
  }
  return {{.swizzle = 1}, {.swizzle = 2}, {.swizzle = 4}};
}

} // namespace halograph::detail
