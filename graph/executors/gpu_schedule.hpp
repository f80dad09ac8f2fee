#pragma once

// A CUDA graph with a loop is confined to one GPU. So a program on several becomes one schedule for
// each, and an edge between two schedules becomes a signal and a wait.

#include "graph/program/dag.hpp"

#include <memory>
#include <span>
#include <variant>
#include <vector>

namespace halograph::detail {

struct Signal {
  int to;
};

/// Waits for the next signal of another schedule.
struct Await {
  int from;
};

/// Signals to all other schedules, and waits for them all.
struct Meet {};

struct GpuSchedule;

/// A loop, which stands in every schedule. They meet before and after each test of its condition.
struct Cycle {
  const Loop* loop;
  std::shared_ptr<const GpuSchedule> body;
};

struct Step {
  std::variant<const Node*, Cycle, Signal, Await, Meet> work;
  std::vector<std::size_t> after; ///< earlier steps of the same schedule
};

struct GpuSchedule {
  const Dag* dag;
  std::vector<Step> steps;
  std::vector<std::size_t> last; ///< the steps that no other comes after
};

/// Deals `members`, GPU nodes of `dag` in the order of recording, to `gpus` schedules. These end by
/// meeting, so when one has ended, so has all the work.
///
/// A GPU may run its ready steps one at a time in any order, and still none waits for ever, since
/// every wait comes after all earlier signals of its own schedule, those to other ranks too.
std::vector<GpuSchedule> gpu_schedules_of(const Dag& dag, std::span<const std::size_t> members,
                                          int gpus);

} // namespace halograph::detail
