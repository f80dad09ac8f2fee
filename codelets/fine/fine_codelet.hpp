#pragma once

// The codelet of a dslash of fine_dslash.hpp: which of its kernels runs, on either device.

#include "codelets/fine/fine_dslash.hpp"
#include "codelets/simd/lanes.hpp"

namespace halograph::detail {

/// What a dslash's thread reads and does for each hop.
struct HopCost {
  int matrices;
  double flops;
};

struct DslashTraits {
  int depth = 1;            ///< of the halo
  bool many_on_cpu = false; ///< whether the body has a form for many sources
  bool many_on_gpu = false; ///< and whether a GPU has the registers for that
  bool has_lean = false;    ///< forms for a GPU
};

/// `bind(walk, operands)` makes the body, for a `SiteWalk`. Beside the call's buffers it may read
/// `fields`.
template <class Stored, DslashTraits Traits, class Bind>
Codelet fine_dslash_codelet(const DslashCall& call, std::initializer_list<Buffer> fields,
                            HopCost cost, Bind bind) {
  const DslashPlan& plan = call.plan;
  Codelet codelet = dslash_outline(call.name, plan, call.buffers);
  for (const Buffer& field : fields) {
    codelet.accesses.push_back({field, Mode::read});
  }
  const auto binder = [&]<KernelKind Kind>(const SpotOrder& order) {
    return [=, buffers = call.buffers](const Operands& at) {
      return bind(SiteWalk<Kind, Traits.depth>{bound(plan, buffers, at), order}, at);
    };
  };
  const SpotOrder on_cpu = spot_order(call, Traits.many_on_cpu);
  const int numbers =
      directions * cost.matrices * link_numbers + 2 * plan.n / call.slices * on_cpu.sources_each;
  simd::add_lanes_body<Stored>(
      codelet,
      {.items = on_cpu.points.items(),
       .bytes_per_item = numbers * complex_bytes(plan.links),
       .flops = cost.flops * static_cast<double>(matrices_read(plan)) * plan.sources * call.slices},
      binder.template operator()<KernelKind{false, Traits.many_on_cpu}>(on_cpu));
  // With a branch for each hop, a GPU lacks the registers for many sources.
  const bool is_inner = plan.inner_hops && plan.ghost_hops.empty() && plan.hops == all_directions;
  const SpotOrder on_gpu = spot_order(call, Traits.many_on_gpu && is_inner);
  const auto add_gpu_body = [&]<KernelKind Kind>() {
    constexpr KernelKind lean{Kind.whole, Kind.many, Traits.has_lean};
    const int items = on_gpu.points.items();
    call.is_lean ? add_gpu_threads(codelet, items, binder.template operator()<lean>(on_gpu))
                 : add_gpu_threads(codelet, items, binder.template operator()<Kind>(on_gpu));
  };
  if (on_gpu.sources_each > 1) {
    add_gpu_body.template operator()<KernelKind{true, Traits.many_on_gpu}>();
  } else if (is_inner && plan.cut.empty()) {
    add_gpu_body.template operator()<without_halos>();
  } else {
    add_gpu_body.template operator()<with_halos>();
  }
  return codelet;
}

} // namespace halograph::detail
