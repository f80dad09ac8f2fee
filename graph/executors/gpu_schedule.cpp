#include "graph/executors/gpu_schedule.hpp"

#include <map>
#include <numeric>
#include <set>

namespace halograph::detail {
namespace {

using Steps = std::set<std::size_t>;

/// A schedule as it grows.
class ScheduleBuilder {
public:
  explicit ScheduleBuilder(const Dag& dag) : dag_(&dag) {}

  std::size_t add(decltype(Step::work) work, Steps after) {
    if (after.empty()) {
      after = barrier_;
    }
    for (const std::size_t step : after) {
      last_.erase(step);
    }
    last_.insert(steps_.size());
    steps_.push_back({std::move(work), {after.begin(), after.end()}});
    return steps_.size() - 1;
  }

  /// A step that another GPU or rank waits for.
  std::size_t signal(decltype(Step::work) work, Steps after) {
    after.merge(signal_);
    signal_ = {add(std::move(work), std::move(after))};
    return *signal_.begin();
  }

  /// One that waits for another.
  std::size_t await(decltype(Step::work) work, Steps after) {
    after.merge(await_);
    after.insert(signal_.begin(), signal_.end());
    await_ = {add(std::move(work), std::move(after))};
    return *await_.begin();
  }

  std::size_t add_node(const Node& node, Steps after, Contact contact) {
    switch (contact) {
    case Contact::sends: return signal(&node, std::move(after));
    case Contact::waits: return await(&node, std::move(after));
    default: return add(&node, std::move(after));
    }
  }

  /// Adds a step that comes after all earlier ones, and before all later ones.
  void add_barrier(decltype(Step::work) work) {
    barrier_ = {add(std::move(work), last_)};
    signal_.clear();
    await_.clear();
  }

  [[nodiscard]] GpuSchedule schedule() && {
    return {dag_, std::move(steps_), {last_.begin(), last_.end()}};
  }

private:
  const Dag* dag_;
  std::vector<Step> steps_;
  Steps last_;
  // The latest of each kind, or none.
  Steps barrier_;
  Steps signal_;
  Steps await_;
};

/// By node and then by GPU: the step after which that GPU knows that the node has ended.
using Ends = std::map<std::size_t, std::map<int, std::size_t>>;

/// What `node` comes after in its own schedule, with signals and waits added for the other edges.
Steps steps_before(const Dag& dag, const Node& node, Ends& ends,
                   std::vector<ScheduleBuilder>& builders) {
  Steps before;
  std::map<int, std::vector<std::size_t>> elsewhere;
  for (const std::size_t predecessor : node.predecessors) {
    const auto end = ends.find(predecessor);
    if (end == ends.end()) {
      continue; // it ended in an earlier graph, or before a barrier
    }
    if (end->second.contains(node.gpu)) {
      before.insert(end->second[node.gpu]);
    } else {
      elsewhere[dag.nodes()[predecessor].gpu].push_back(predecessor);
    }
  }
  for (const auto& [gpu, predecessors] : elsewhere) {
    Steps theirs;
    for (const std::size_t predecessor : predecessors) {
      theirs.insert(ends[predecessor][gpu]);
    }
    builders[gpu].signal(Signal{node.gpu}, theirs);
    const std::size_t wait = builders[node.gpu].await(Await{gpu}, {});
    for (const std::size_t predecessor : predecessors) {
      ends[predecessor][node.gpu] = wait;
    }
    before.insert(wait);
  }
  return before;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as loops nest
std::vector<ScheduleBuilder> build_schedules(const Dag& dag, std::span<const std::size_t> members,
                                             int gpus) {
  std::vector<ScheduleBuilder> builders(static_cast<std::size_t>(gpus), ScheduleBuilder(dag));
  Ends ends;
  for (const std::size_t member : members) {
    const Node& node = dag.nodes()[member];
    const auto* loop = std::get_if<Loop>(&node.work);
    if (loop == nullptr) {
      // On one GPU, the ordering token has given the program all the edges that it needs.
      ends[member][node.gpu] = builders[node.gpu].add_node(
          node, steps_before(dag, node, ends, builders), gpus > 1 ? node.contact : Contact::none);
      continue;
    }
    std::vector<std::size_t> all(loop->body->nodes().size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<ScheduleBuilder> bodies = build_schedules(*loop->body, all, gpus);
    const auto cycle = [&](int gpu) {
      return Cycle{loop, std::make_shared<const GpuSchedule>(std::move(bodies[gpu]).schedule())};
    };
    if (gpus == 1) {
      ends[member][0] = builders[0].add(cycle(0), steps_before(dag, node, ends, builders));
    } else {
      for (int gpu = 0; gpu < gpus; ++gpu) {
        builders[gpu].add_barrier(cycle(gpu));
      }
      ends.clear();
    }
  }
  return builders;
}

} // namespace

std::vector<GpuSchedule> gpu_schedules_of(const Dag& dag, std::span<const std::size_t> members,
                                          int gpus) {
  std::vector<GpuSchedule> schedules;
  for (ScheduleBuilder& builder : build_schedules(dag, members, gpus)) {
    if (gpus > 1) {
      builder.add_barrier(Meet{});
    }
    schedules.push_back(std::move(builder).schedule());
  }
  return schedules;
}

} // namespace halograph::detail
