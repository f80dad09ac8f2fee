#pragma once

// The codelet of a dslash of fine_dslash.hpp: which of its kernels runs, on either device.

#include "codelets/fine/fine_dslash.hpp"
#include "codelets/simd/lanes.hpp"

namespace halograph::detail {

/// What a dslash's thread moves and does for each hop.
struct HopCost {
  int numbers;
  double flops;
};

struct DslashTraits {
  int depth = 1;            ///< of the halo
  bool many_on_cpu = false; ///< whether the body has a form for many sources
  bool many_on_gpu = false; ///< and whether a GPU has the registers for that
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
  const SpotOrder order =
      spot_order(call, call.multiprocessors > 0 ? Traits.many_on_gpu : Traits.many_on_cpu);
  const auto binder = [&]<KernelKind Kind>() {
    return [=, buffers = call.buffers](const Operands& at) {
      return bind(SiteWalk<Kind, Traits.depth>{bound(plan, buffers, at), order}, at);
    };
  };
  const Workload work{
      .items = order.points.items(),
      .bytes_per_item = directions * cost.numbers * complex_bytes(plan.links) * order.sources_each,
      .flops = cost.flops * static_cast<double>(matrices_read(plan)) * plan.sources * call.slices};
  simd::add_lanes_body<Stored>(codelet, work,
                               binder.template operator()<KernelKind{false, Traits.many_on_cpu}>());
  const auto add_gpu_body = [&]<bool Whole>() {
    if (order.sources_each > 1) {
      add_gpu_threads(codelet, work.items,
                      binder.template operator()<KernelKind{Whole, Traits.many_on_gpu}>());
    } else {
      add_gpu_threads(codelet, work.items, binder.template operator()<KernelKind{Whole, false}>());
    }
  };
  if (plan.inner_hops && plan.cut.empty() && plan.hops == all_directions) {
    add_gpu_body.template operator()<true>();
  } else {
    add_gpu_body.template operator()<false>();
  }
  return codelet;
}

} // namespace halograph::detail
