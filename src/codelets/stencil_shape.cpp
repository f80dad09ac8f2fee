#include "codelets/stencil_shape.hpp"

#include <cstdio>
#include <cstdlib>

namespace halograph::detail {
namespace {

template <int... Tuned>
constexpr bool is_tuned(int n, std::integer_sequence<int, Tuned...> /*tuned*/) {
  return ((n == Tuned) || ...);
}

int width_of(const StencilPlan& plan) {
  return packet_width(complex_bytes(plan.links), is_tuned(plan.n, TunedSizes{}) ? plan.n : 0);
}

} // namespace

StencilShape choose_shape(const StencilPlan& plan, const GpuTraits& gpu) {
  const int width = width_of(plan);
  const int site_bytes = legs * plan.n * plan.n * complex_bytes(plan.links);
  StencilShape shape{.slab = plan.n, .groups = 1, .resident_sites = 0};
  int keep = 24;
  if (plan.dagger) {
    shape.groups = plan.n / width;
    while (shape.slab * shape.groups > 512 || plan.n % shape.slab != 0) {
      --shape.slab;
    }
    if (shape.slab * shape.groups < 32) {
      shape.slab = plan.n;
    }
  } else {
    shape.groups = std::min(plan.n, 384 / (plan.n / width));
  }
  if (const char* text = std::getenv("HG_SHAPE")) {
    std::sscanf(text, "%d,%d,%d", &shape.slab, &shape.groups, &keep);
  }
  (void)gpu;
  shape.resident_sites = keep < 0 ? 1 << 30 : keep * 1000000 / site_bytes / plan.cache_sharers;
  return shape;
}

KernelLaunch launch_for(const StencilPlan& plan, const StencilShape& shape) {
  const auto slab = static_cast<unsigned>(shape.slab);
  const auto groups = static_cast<unsigned>(shape.groups);
  const auto width = static_cast<unsigned>(width_of(plan));
  const int numbers = legs * plan.n + shape.groups * (shape.slab + 1);
  const int number_bytes =
      complex_bytes(plan.links == Precision::f64 ? plan.links : Precision::f32);
  return {.grid = {static_cast<unsigned>(items_of(plan) * (plan.n / shape.slab)), 1, 1},
          .block =
              plan.dagger ? std::array{groups, slab, 1U} : std::array{slab / width, groups, 1U},
          .shared_bytes = static_cast<std::size_t>(numbers * number_bytes),
          .starts_early = true};
}

} // namespace halograph::detail
