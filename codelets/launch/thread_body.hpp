#pragma once

// One source for CPU and GPU, as in team.hpp, for work whose items share nothing. The body has
//
//     template <class Thread> constexpr void operator()(int item, Thread thread) const;
//
// and an item is one thread on either device.

#include "codelets/launch/team.hpp"

namespace halograph::detail {

constexpr int threads_in_block = 128;

/// Moves whole records between a thread and arrays of them. All threads of a warp make each call
/// together, and give a negative `position` to take no part.
template <class Record>
class CpuPort {
public:
  /// Starts to read one, or with a null `array` none.
  void fetch(const Record* array, int position) {
    earlier_ =
        std::exchange(latest_, array != nullptr && position >= 0 ? array + position : &nothing);
  }

  /// The one before the latest, which stays in flight. If none was read, it holds anything.
  [[nodiscard]] const Record& take() const { return *earlier_; }

  static void store(Record* array, int position, const Record& record) {
    if (position >= 0) {
      array[position] = record;
    }
  }

private:
  static constexpr Record nothing{};

  const Record* earlier_ = &nothing;
  const Record* latest_ = &nothing;
};

struct CpuThread {
  template <class Record>
  using Port = CpuPort<Record>;

  /// Reads what need not stay in a cache.
  template <class T>
  static T read_once(const T* at) {
    return *at;
  }

  /// Writes likewise.
  template <class T>
  static void write_once(T* at, const T& value) {
    *at = value;
  }

  static void raise(std::uint64_t& target, std::uint64_t value) { Solo::raise(target, value); }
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

private:
  int indices_;
  Divisor groups_;
};

/// Defined in thread_body.cuh. The .cu file of each body instantiates it.
template <class Body>
void launch_threads(const Body& body, int items, CudaQueue& queue);

/// Gives `codelet` both bodies. `bind` makes the body from the addresses of a run.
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
  if constexpr (built_with_cuda) {
    codelet.cuda = [bind, items = work.items](const Operands& operands, CudaQueue& queue) {
      launch_threads(bind(operands), items, queue);
    };
  }
  return codelet;
}

/// Calls `function` with 0, 1, ..., each as a type, so that all that depends on it is folded.
template <int Count, class Function>
constexpr void unrolled(Function function) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (function(std::integral_constant<int, I>()), ...);
  }(std::make_integer_sequence<int, Count>());
}

} // namespace halograph::detail
