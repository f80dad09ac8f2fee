#include "graph/executors/gpu_schedule.hpp"
#include "support/fields.hpp"

#include <map>
#include <numeric>
#include <random>
#include <set>

namespace halograph::test {
namespace {

using detail::GpuSchedule;

/// GPUs at their worst: each takes any ready step, and does nothing else until that has ended.
class Simulation {
public:
  Simulation(std::vector<GpuSchedule> schedules, unsigned seed)
      : schedules_(std::move(schedules)), gpus_(schedules_.size()), random_(seed) {}

  /// The nodes in the order of their ends; fewer than all if the GPUs wait for each other.
  std::vector<const detail::Node*> run() {
    for (int idle = 0; idle < 200;) {
      idle = advance(random_() % gpus_.size()) ? 0 : idle + 1;
    }
    for (std::size_t i = 0; i < gpus_.size(); ++i) {
      EXPECT_EQ(gpus_[i].done.size(), schedules_[i].steps.size()) << "GPU " << i << " is stuck";
    }
    return order_;
  }

private:
  struct Gpu {
    std::set<std::size_t> done;
    std::optional<std::size_t> busy;
    std::map<std::size_t, int> unread; ///< signals, by sender
  };

  bool advance(std::size_t self) {
    Gpu& gpu = gpus_[self];
    if (!gpu.busy) {
      return begin_step(self);
    }
    const auto& work = schedules_[self].steps[*gpu.busy].work;
    const std::vector<std::size_t> awaited = partners(work, self, &detail::Await::from);
    if (!std::ranges::all_of(awaited, [&](std::size_t other) { return gpu.unread[other] > 0; })) {
      return false;
    }
    for (const std::size_t other : awaited) {
      --gpu.unread[other];
    }
    if (const auto* const* node = std::get_if<const detail::Node*>(&work)) {
      EXPECT_EQ((*node)->gpu, self);
      order_.push_back(*node);
    }
    gpu.done.insert(*std::exchange(gpu.busy, std::nullopt)); // NOLINT(*-unchecked-optional-access)
    return true;
  }

  bool begin_step(std::size_t self) {
    Gpu& gpu = gpus_[self];
    const std::vector<detail::Step>& steps = schedules_[self].steps;
    std::vector<std::size_t> ready;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (!gpu.done.contains(i) && std::ranges::includes(gpu.done, steps[i].after)) {
        ready.push_back(i);
      }
    }
    if (ready.empty()) {
      return false;
    }
    const std::size_t step = ready[random_() % ready.size()];
    gpu.busy = step;
    for (const std::size_t other : partners(steps[step].work, self, &detail::Signal::to)) {
      ++gpus_[other].unread[self];
    }
    return true;
  }

  template <class Kind>
  [[nodiscard]] std::vector<std::size_t> partners(const auto& work, std::size_t self,
                                                  int Kind::* which) const {
    std::vector<std::size_t> others;
    for (std::size_t other = 0; other < gpus_.size(); ++other) {
      const Kind* step = std::get_if<Kind>(&work);
      if (step != nullptr ? std::cmp_equal(step->*which, other)
                          : other != self && std::holds_alternative<detail::Meet>(work)) {
        others.push_back(other);
      }
    }
    return others;
  }

  std::vector<GpuSchedule> schedules_;
  std::vector<Gpu> gpus_;
  std::mt19937 random_;
  std::vector<const detail::Node*> order_;
};

TEST(GpuSchedules, KeepEveryEdgeAndNeverDeadlockInAnyOrder) {
  constexpr std::size_t count = 60;
  const Buffer memory(context_for(Target::cpu), 16);
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const int gpus = 1 + static_cast<int>(seed % 4);
    detail::Dag dag;
    std::vector<std::size_t> members(count);
    std::iota(members.begin(), members.end(), 0);
    for (std::size_t i = 0; i < count; ++i) {
      const auto any_byte = [&] { return memory.slice(random() % 16, 1); };
      detail::Node node = detail::make_node(
          {.name = "node", .accesses = {{any_byte(), Mode::read}, {any_byte(), Mode::write}}},
          true);
      node.gpu = static_cast<int>(random() % 12) % gpus;
      dag.add(node);
    }
    const auto order = Simulation(detail::gpu_schedules_of(dag, members, gpus), seed).run();
    ASSERT_EQ(order.size(), count) << seed;
    for (const detail::Node& node : dag.nodes()) {
      for (const std::size_t predecessor : node.predecessors) {
        ASSERT_LT(std::ranges::find(order, &dag.nodes()[predecessor]),
                  std::ranges::find(order, &node));
      }
    }
  }
}

TEST(GpuSchedules, OrderSendsAndWaitsBetweenRanksAsThoseBetweenGpus) {
  const Buffer memory(context_for(Target::cpu), 2);
  detail::Dag dag;
  const auto add = [&](int gpu, detail::Contact contact, std::vector<Access> accesses) {
    detail::Node node = detail::make_node({.name = "node", .accesses = std::move(accesses)}, true);
    node.gpu = gpu;
    node.contact = contact;
    dag.add(node);
  };
  add(0, detail::Contact::sends, {});
  add(0, detail::Contact::none, {{memory.slice(0, 1), Mode::write}});
  add(1, detail::Contact::none, {{memory, Mode::read_write}});
  add(0, detail::Contact::waits, {});
  add(0, detail::Contact::none, {{memory.slice(1, 1), Mode::read}});
  const std::array<std::size_t, 5> members{0, 1, 2, 3, 4};
  const std::vector<detail::Step> steps = detail::gpu_schedules_of(dag, members, 2)[0].steps;
  ASSERT_EQ(steps.size(), 7U);
  EXPECT_TRUE(std::holds_alternative<detail::Signal>(steps[2].work));
  EXPECT_THAT(steps[2].after, testing::ElementsAre(0, 1));
  EXPECT_THAT(steps[3].after, testing::ElementsAre(2)) << "the wait for a rank";
  EXPECT_TRUE(std::holds_alternative<detail::Await>(steps[4].work));
  EXPECT_THAT(steps[4].after, testing::Contains(3));
}

} // namespace
} // namespace halograph::test
