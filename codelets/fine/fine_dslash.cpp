#include "codelets/fine/fine_dslash.hpp"

#include "graph/util/text.hpp"

namespace halograph::detail {

namespace {

int sources_each(const DslashCall& call) {
  // More would spread the sites in flight over too much of the last cache.
  constexpr int most = 16;
  constexpr int threads_to_fill = 1024; // a multiprocessor a few times over
  const int sources = call.plan.sources;
  const int to_fill = divide_up(call.multiprocessors * threads_to_fill,
                                std::max(items_of(call.plan) * call.slices, 1));
  return divide_up(sources, std::max(to_fill, divide_up(sources, most)));
}

TileOrder tile_order(const DslashCall& call) {
  const DslashPlan& plan = call.plan;
  // For two time slices of three vectors.
  const std::int64_t cache_bytes = call.multiprocessors > 0 ? 16 << 20 : 4 << 20;
  const bool mixes = plan.parity == Parity::both && plan.clover;
  const std::int64_t site_bytes =
      std::int64_t{mixes ? 12 : 6} * plan.n * complex_bytes(plan.links) * plan.sources;
  // With slices, a block of a GPU has only a few sites, which had better not be one row.
  const bool has_few_sites = call.multiprocessors > 0 && call.slices > 1;
  return {plan.geometry,
          plan.parity,
          {.row = has_few_sites ? 2 : plan.geometry.extent(0),
           .across = call.multiprocessors > 0 ? 2 : 1, // a CPU needs long runs more
           .column = static_cast<int>(cache_bytes / site_bytes),
           .mixes_parities = mixes}};
}

} // namespace

SpotOrder spot_order(const DslashCall& call, bool many) {
  const DslashPlan& plan = call.plan;
  const Geometry& geometry = plan.geometry;
  const int each = many && geometry.sites() % 2 == 0 ? sources_each(call) : 1;
  const Interleaving points(items_of(plan) * call.slices, divide_up(plan.sources, each));
  const Positions positions{geometry.sites(Parity::even), geometry.sites(Parity::odd),
                            position_in(geometry, plan.parity, plan.sources, 0, Parity::odd, 0)};
  // The sites of a face are scattered, but a site's sources share its links, and their ghosts
  // follow each other.
  const bool sources_first = call.multiprocessors > 0 && is_exterior(plan) && call.slices == 1;
  return {.points = points,
          .blocks = {points.items() / threads_in_block, call.swizzle},
          .sites = tile_order(call),
          .slices = Divisor(call.slices),
          .positions = positions,
          .sources_each = each,
          .sources_first = sources_first};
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
