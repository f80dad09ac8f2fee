#include "codelets/dslash/launch_shape.hpp"

#include <algorithm>
#include <tuple>

namespace halograph::detail {
namespace {

template <int... Tuned>
constexpr bool is_tuned(int n, std::integer_sequence<int, Tuned...> /*tuned*/) {
  return ((n == Tuned) || ...);
}

int tuned_n(const DslashPlan& plan) {
  return is_tuned(plan.n, TunedSizes{}) ? plan.n : 0;
}

std::int64_t threads_of(const KernelLaunch& launch) {
  return std::int64_t{launch.block[0]} * launch.block[1] * launch.block[2];
}

bool fits(const DslashPlan& plan, const DslashShape& shape, std::int64_t most_threads) {
  const KernelLaunch launch = launch_for(plan, shape);
  return threads_of(launch) <= most_threads && launch.shared_bytes <= max_dslash_shared_bytes;
}

} // namespace

int width_of(const DslashPlan& plan) {
  return packet_width(complex_bytes(plan.links), tuned_n(plan));
}

void sort_by_likeness(std::vector<DslashShape>& shapes) {
  std::ranges::sort(shapes, {}, [rule = shapes[0]](const DslashShape& shape) {
    const auto apart = [](int a, int b) { return 1.0 * std::max(a, b) / std::min(a, b); };
    return std::tuple(apart(shape.slab, rule.slab) * apart(shape.groups, rule.groups), shape.slab,
                      shape.groups);
  });
}

// The constants come from a sweep of all shapes on an H100.
DslashShape choose_shape(const DslashPlan& plan, const GpuTraits& gpu) {
  const int n = plan.n;
  const int width = width_of(plan);
  const int number_bytes = complex_bytes(plan.links);
  const int packets = n * n / width;             // of a matrix
  const int terms = plan.dagger ? n / width : n; // that the groups share

  // A small lattice is bound by latency: it gets the most threads that can all run at once. A large
  // one is bound by bandwidth, and there a few passes a thread spread the cost of staging.
  const std::int64_t at_once = std::int64_t{gpu.multiprocessors} * max_dslash_threads;
  const std::int64_t waves = divide_up(std::int64_t{items_of(plan)} * packets, at_once);
  const bool small = waves <= 4;
  const int light_passes = sites_a_block(number_bytes, tuned_n(plan)) > 1 ? 2 : 1;
  const int heavy_passes = is_exterior(plan) ? 6 : 3; // an exterior's site has few legs
  const int least_passes = packets < 256 ? light_passes : heavy_passes;
  const int passes = small ? static_cast<int>(waves)
                           : std::max(plan.dagger ? 1 : least_passes, divide_up(terms, 48));
  const std::int64_t most_threads = small || plan.dagger ? 512 : 800;

  // The widest slab that fits, and that leaves blocks for a fair share of the multiprocessors.
  // Narrower than a warp, or than half a cache line down a column, is worse than having fewer
  // groups.
  const int unit = plan.dagger ? 1 : width;
  DslashShape shape{.slab = unit, .groups = divide_up(terms, passes)};
  for (DslashShape wider = shape; (wider.slab += unit) <= n;) {
    const bool too_narrow = threads_of(launch_for(plan, shape)) < 32 ||
                            (!plan.dagger && shape.slab * number_bytes < 64);
    const bool enough_blocks =
        items_of(plan) * std::int64_t{n / wider.slab} >= gpu.multiprocessors / 5;
    if (n % wider.slab == 0 && (too_narrow || (fits(plan, wider, most_threads) && enough_blocks))) {
      while (!fits(plan, wider, most_threads)) {
        --wider.groups;
      }
      shape = wider;
    }
  }
  return shape;
}

std::vector<DslashShape> shapes_for(const DslashPlan& plan, const GpuTraits& gpu) {
  const int unit = plan.dagger ? 1 : width_of(plan);
  const int terms = plan.dagger ? plan.n / width_of(plan) : plan.n;
  std::vector shapes{choose_shape(plan, gpu)};
  for (int slab = unit; slab <= plan.n; slab += unit) {
    for (const int passes : {1, 2, 3, 4, 6, 8, 12, 16}) {
      const DslashShape shape{.slab = slab, .groups = divide_up(terms, passes)};
      if (plan.n % slab == 0 && threads_of(launch_for(plan, shape)) >= 32 &&
          fits(plan, shape, max_dslash_threads) && std::ranges::count(shapes, shape) == 0) {
        shapes.push_back(shape);
      }
    }
  }
  sort_by_likeness(shapes);
  return shapes;
}

int resident_sites(const DslashPlan& plan, const GpuTraits& gpu) {
  const int matrices = legs - (plan.symmetric ? dimensions : 0);
  const int site_bytes = matrices * plan.n * plan.n * complex_bytes(plan.links);
  const std::int64_t more_sources = std::int64_t{2} * (plan.sources - 1) * plan.n *
                                    plan.geometry.sites(plan.parity) * vector_number_bytes(plan);
  return static_cast<int>((gpu.l2_bytes / 2 / plan.cache_sharers - more_sources) / site_bytes);
}

KernelLaunch launch_for(const DslashPlan& plan, const DslashShape& shape) {
  const auto slab = static_cast<unsigned>(shape.slab);
  const auto groups = static_cast<unsigned>(shape.groups);
  const auto width = static_cast<unsigned>(width_of(plan));
  const int sites = sites_a_block(complex_bytes(plan.links), tuned_n(plan));
  const auto deep = static_cast<unsigned>(sites);
  const int numbers = sites * stencil_numbers(plan.n, shape);
  return {.grid = {static_cast<unsigned>(divide_up(items_of(plan), sites) * (plan.n / shape.slab)),
                   1, 1},
          .block =
              plan.dagger ? std::array{groups, slab, deep} : std::array{slab / width, groups, deep},
          .shared_bytes = static_cast<std::size_t>(numbers * vector_number_bytes(plan)),
          .starts_early = true};
}

} // namespace halograph::detail
