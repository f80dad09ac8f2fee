#pragma once

// One source for CPU and GPU, as in team.hpp, for work whose items share nothing. The body has
//
//     template <class Thread> constexpr void operator()(int item, Thread thread) const;
//
// and an item is one thread on either device. Or else, in simd/lanes.hpp, a CPU's thread takes
// `Thread::width` items from `item` on, one in each lane of its registers.

#include "codelets/launch/team.hpp"

#include <array>

namespace halograph::detail {

constexpr int threads_in_block = 128;

struct CpuThread {
  static void raise(std::uint64_t& target, std::uint64_t value) { Solo::raise(target, value); }
};

/// Calls `function` with 0, 1, ..., each as a type, so that all that depends on it is folded.
template <int Count, class Function>
constexpr void unrolled(Function function) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (function(std::integral_constant<int, I>()), ...);
  }(std::make_integer_sequence<int, Count>());
}

/// What `function` gives for each lane.
template <class Thread, class Function>
constexpr auto each_lane(Function function) {
  std::array<decltype(function(0)), Thread::width> all; // NOLINT(*-member-init)
  for (int lane = 0; lane < Thread::width; ++lane) {
    all[lane] = function(lane);
  }
  return all;
}

/// A record for each lane, by its position in an array. A negative one reads as zeros on a CPU, and
/// is neither read by a GPU nor written.
template <class Int>
struct Records {
  Int each;
  int row; ///< the first, if they lie in a row, and then `each` does not count; or else negative
};

/// What a thread with one lane knows of lanes. `simd::Lanes` documents the members.
struct OneLane {
  static constexpr int width = 1;
  using Int = int;

  template <class T>
  using Each = std::array<T, 1>;

  static constexpr int counting(int first) { return first; }
  static constexpr int in_lane(int all, int /*lane*/) { return all; }
  static constexpr unsigned lanes_where(bool holds) { return holds ? 1 : 0; }

  static constexpr int kept(int position) { return position; }
  static constexpr Records<int> records(int position) { return {position, position}; }

  template <class Function>
  static constexpr int ints(Function function) {
    return function(0);
  }

  template <int N, int Later>
  static constexpr void await() {}

  template <int N, class Number>
  static constexpr void look_ahead(const Number* /*array*/, Records<int> /*at*/) {}
  template <class Tiles>
  static constexpr void look_ahead(const Tiles& /*tiles*/, int /*direction*/) {}

  template <int Count, class Function>
  static constexpr void repeat(Function function) {
    unrolled<Count>(function);
  }

  template <int N, class Number>
  static constexpr Each<Number*> places(Number* array, int position) {
    return {position >= 0 ? array + std::size_t{static_cast<unsigned>(position)} * N : nullptr};
  }

  template <class Number>
  static constexpr const Number* or_zeros(const Number* place) {
    return place;
  }
};

/// Numbers the pairs of an index and a group, so that a warp has consecutive indices of one group,
/// and the next warps the same indices of the others. What they all read then comes from memory
/// once.
class Interleaving {
public:
  struct Item {
    int index; ///< may be past the last
    int group;
  };

  static constexpr int run = 32;

  constexpr Interleaving(int indices, int groups) : indices_(indices), groups_(groups) {}

  [[nodiscard]] constexpr int indices() const { return indices_; }
  [[nodiscard]] constexpr int items() const {
    return divide_up(indices_, run) * run * groups_.value();
  }

  [[nodiscard]] constexpr Item operator[](int item) const {
    const auto warp = static_cast<int>(static_cast<unsigned>(item) / run);
    return {warp / groups_ * run + (item - warp * run), warp % groups_};
  }

  /// As if a run were one index.
  [[nodiscard]] constexpr Item plain(int item) const { return {item / groups_, item % groups_}; }

private:
  int indices_;
  Divisor groups_;
};

/// Defined in thread_body.cuh. The .cu file of each body instantiates it.
template <class Body>
void launch_threads(const Body& body, int items, CudaQueue& queue);

/// `bind` makes the body from the addresses of a run.
template <class Bind>
void add_gpu_threads(Codelet& codelet, int items, const Bind& bind) {
  if constexpr (built_with_cuda) {
    codelet.cuda = [bind, items](const Operands& operands, CudaQueue& queue) {
      launch_threads(bind(operands), items, queue);
    };
  }
}

/// Gives `codelet` both bodies, likewise.
template <class Bind>
Codelet with_thread_body(Codelet codelet, const Workload& work, const Bind& bind) {
  codelet.items = work.items;
  codelet.tile = tile_for(work.items, work.bytes_per_item);
  codelet.flops = work.flops;
  codelet.cpu = [bind](const Operands& operands, Range range) {
    const auto body = bind(operands);
    for (std::int64_t item = range.begin; item < range.end; ++item) {
      body(static_cast<int>(item), CpuThread{});
    }
  };
  add_gpu_threads(codelet, work.items, bind);
  return codelet;
}

} // namespace halograph::detail
