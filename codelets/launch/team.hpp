#pragma once

// One source for CPU and GPU. A *body* is a plain struct of arguments with
//
//     template <class Team> constexpr void operator()(int item, Team team) const;
//
// A team does one item: it is one thread on the CPU, and a warp (team.cuh) on the GPU.

#include "fields/geometry/divisor.hpp"

#include <halograph/graph/codelet.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace halograph::detail {

constexpr bool built_with_cuda = HALOGRAPH_WITH_CUDA != 0;

/// A team of one thread. What is constexpr also serves a GPU's thread.
struct Solo {
  /// Whether it is only ever given vectors of one source.
  static constexpr bool one_source = false;

  /// Shares the indices below `count` among the members.
  template <class Function>
  static constexpr void for_each(int count, Function function) {
    for (int i = 0; i < count; ++i) {
      function(i);
    }
  }

  /// True for one member.
  static constexpr bool leads() { return true; }

  /// A body that says `takes_over` calls this before it touches any buffer. Until then, it may run
  /// beside the preceding kernel.
  static void take_over() {}

  /// Lets each member see what the others have written.
  static void sync() {}

  /// Fast memory that the members share, for a body that says `uses_scratch`. It starts with any
  /// contents.
  template <class T>
  static T& scratch() {
    thread_local T memory;
    return memory;
  }

  /// More of it, of the `stash_bytes` that such a body asks for. A CPU's caches make `slow` fast.
  template <class T>
  static T* stash(T* slow) {
    return slow;
  }

  /// Combine the members' values in a fixed order, and give the result to each.
  template <class Real>
  static Real sum(Real value) {
    return value;
  }
  template <class Real>
  static constexpr Real max(Real magnitude) {
    return magnitude;
  }

  /// Raises `target`, which other teams may be raising too, to at least `value`.
  static void raise(std::uint64_t& target, std::uint64_t value) {
    const std::atomic_ref shared(target);
    std::uint64_t seen = shared.load();
    while (seen < value && !shared.compare_exchange_weak(seen, value)) {
    }
  }

  /// Adds to `target`, as other teams may be doing.
  static void add(std::int64_t& target, std::int64_t value) {
    std::atomic_ref(target).fetch_add(value, std::memory_order_relaxed);
  }
};

/// The larger of `largest` and |value|. A NaN in either wins, so that it is not lost.
template <class Real>
constexpr Real max_magnitude(Real largest, Real value) {
  // On CPUs this is one maximum, where a test of the sign would be a branch.
  const Real size = value < -value ? -value : value;
  return size > largest || size != size ? size : largest; // NOLINT(misc-redundant-expression)
}

/// The items in a CPU task: about a megabyte of traffic, which hides the cost of a task, and few
/// enough tasks that one thread can submit them ahead of many workers.
constexpr std::int64_t tile_for(std::int64_t items, std::int64_t bytes_per_item) {
  constexpr std::int64_t task_bytes = 1 << 20;
  constexpr std::int64_t max_tasks = 256;
  return std::max(divide_up(task_bytes, std::max<std::int64_t>(bytes_per_item, 1)),
                  divide_up(items, max_tasks));
}

/// Defined in team.cuh. The .cu file of each body instantiates it.
template <class Body>
void launch_teams(const Body& body, int items, CudaQueue& queue);

struct Workload {
  int items = 1;
  std::int64_t bytes_per_item = 0;
  double flops = 0;
};

/// `bind` makes the body from the addresses of a run.
template <class Bind>
void add_gpu_teams(Codelet& codelet, int items, const Bind& bind) {
  if constexpr (built_with_cuda) {
    codelet.cuda = [bind, items](const Operands& operands, CudaQueue& queue) {
      launch_teams(bind(operands), items, queue);
    };
  }
}

/// A codelet for both devices, likewise.
template <class Bind>
Codelet team_codelet(std::string name, std::vector<Access> accesses, Workload work,
                     const Bind& bind) {
  Codelet codelet{.name = std::move(name),
                  .accesses = std::move(accesses),
                  .items = work.items,
                  .tile = tile_for(work.items, work.bytes_per_item),
                  .flops = work.flops};
  codelet.cpu = [bind](const Operands& operands, Range range) {
    const auto body = bind(operands);
    for (std::int64_t item = range.begin; item < range.end; ++item) {
      body(static_cast<int>(item), Solo{});
    }
  };
  add_gpu_teams(codelet, work.items, bind);
  return codelet;
}

} // namespace halograph::detail
