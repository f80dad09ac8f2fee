#include "graph/program/dag.hpp"

#include "graph/util/text.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace halograph {

void* Operands::find(const Buffer& buffer) const {
  if (!buffer) {
    return nullptr;
  }
  const auto found = std::ranges::find(accesses_, buffer, &Access::buffer);
  detail::require(found != accesses_.end(), "a codelet used a buffer that it did not declare");
  return addresses_[static_cast<std::size_t>(found - accesses_.begin())];
}

namespace detail {

SlotValues::SlotValues(const std::vector<Binding>& bindings) {
  for (const Binding& binding : bindings) {
    for (const auto& [slot, value] : binding.slots_and_values) {
      require(bound_.emplace(&storage_of(slot), Region::of(value)).second, "a slot is bound twice");
    }
  }
}

Region SlotValues::resolve(const Region& region) const {
  if (!region.storage->is_slot()) {
    return region;
  }
  const auto found = bound_.find(region.storage);
  require(found != bound_.end(), "a slot of the program is not bound");
  const Region& value = found->second;
  return {value.storage, value.begin + region.begin, value.begin + region.end};
}

Operands SlotValues::operands(const Node& node) const {
  std::vector<void*> addresses;
  addresses.reserve(node.accesses.size());
  for (const Access& access : node.accesses) {
    addresses.push_back(resolve(Region::of(access.buffer)).bytes().data());
  }
  return {node.accesses, std::move(addresses)};
}

Node make_node(Codelet codelet, bool on_gpu) {
  auto accesses = std::exchange(codelet.accesses, {});
  std::optional<int> gpu;
  for (const Access& access : accesses) {
    gpu = gpu ? gpu : storage_of(access.buffer).gpu();
  }
  return {.work = std::move(codelet),
          .accesses = std::move(accesses),
          .on_gpu = on_gpu,
          .gpu = gpu.value_or(0)};
}

Node make_node(Messages messages) {
  std::vector<Access> accesses;
  for (const auto& [list, mode] :
       {std::pair(&messages.sends, Mode::read), {&messages.receives, Mode::write}}) {
    for (const Message& message : *list) {
      accesses.push_back({message.buffer, mode});
      if (message.staging) {
        accesses.push_back({message.staging, Mode::write});
      }
    }
  }
  return {.work = std::move(messages), .accesses = std::move(accesses)};
}

Node make_node(Gather gather) {
  std::vector<Access> accesses{
      {gather.mine, gather.merge != nullptr ? Mode::read_write : Mode::read},
      {gather.all, Mode::write}};
  return {.work = std::move(gather), .accesses = std::move(accesses)};
}

Node make_node(Callback callback) {
  return {.work = std::move(callback), .accesses = {}, .calls_back = true};
}

Node make_node(Loop loop, bool on_gpu) {
  const bool calls_back = loop.body->calls_back();
  std::vector<Access> accesses{{loop.condition, Mode::read}};
  std::set<std::tuple<const Storage*, std::size_t, std::size_t, bool>> seen;
  std::set<std::shared_ptr<Relayed>> relayed;
  for (const Node& node : loop.body->nodes()) {
    relayed.insert(node.relayed.begin(), node.relayed.end());
    for (const auto& [buffer, mode] : node.accesses) {
      if (const Region at = Region::of(buffer);
          seen.emplace(at.storage, at.begin, at.end, writes(mode)).second) {
        accesses.push_back({buffer, writes(mode) ? Mode::read_write : Mode::read});
      }
    }
  }
  return {.work = std::move(loop),
          .accesses = std::move(accesses),
          .on_gpu = on_gpu,
          .calls_back = calls_back,
          .relayed = std::move(relayed)};
}

std::string name_of(const Node& node) {
  if (const auto* codelet = std::get_if<Codelet>(&node.work)) {
    return codelet->name;
  }
  if (std::holds_alternative<Loop>(node.work)) {
    return "while";
  }
  if (std::holds_alternative<Callback>(node.work)) {
    return "callback";
  }
  return std::holds_alternative<Messages>(node.work) ? "communicate" : "gather";
}

bool is_innermost(const Loop& loop) {
  return std::ranges::none_of(
      loop.body->nodes(), [](const Node& node) { return std::holds_alternative<Loop>(node.work); });
}

void Dag::add(Node node) {
  const auto* loop = std::get_if<Loop>(&node.work);
  has_messages_ = has_messages_ || std::holds_alternative<Messages>(node.work) ||
                  (loop != nullptr && loop->body->has_messages());
  calls_back_ = calls_back_ || node.calls_back;
  if (node.fenced || node.calls_back || (!nodes_.empty() && nodes_.back().calls_back)) {
    fence_ = nodes_.size();
    before_fence_ = sinks_;
  }
  std::set<std::size_t> conflicts;
  const auto collect = [&](const std::vector<Use>& uses, const Buffer& buffer) {
    for (const Use& use : uses) {
      if (use.node >= fence_ && use.region.overlaps(Region::of(buffer))) {
        conflicts.insert(use.node);
      }
    }
  };
  for (const auto& [buffer, mode] : node.accesses) {
    const History& history = histories_[&storage_of(buffer)];
    collect(history.writes, buffer);
    if (writes(mode)) {
      collect(history.reads, buffer);
    }
    node.uses_slots = node.uses_slots || storage_of(buffer).is_slot();
  }
  node.predecessors = pruned(conflicts.empty() ? before_fence_ : conflicts);
  for (const std::size_t predecessor : node.predecessors) {
    sinks_.erase(predecessor);
  }
  sinks_.insert(nodes_.size());
  for (const Access& access : node.accesses) {
    remember(access, nodes_.size());
  }
  nodes_.push_back(std::move(node));
}

/// A kernel can start early only behind a single edge, so implied ones matter. The search goes back
/// a bounded way, which keeps recording linear; an edge that it leaves is merely redundant.
std::vector<std::size_t> Dag::pruned(std::set<std::size_t> conflicts) const {
  constexpr int max_visits = 512;
  std::set<std::size_t> to_visit = conflicts;
  for (int visits = 0; conflicts.size() > 1 && !to_visit.empty() && visits < max_visits; ++visits) {
    const std::size_t latest = to_visit.extract(std::prev(to_visit.end())).value();
    for (const std::size_t implied : nodes_[latest].predecessors) {
      conflicts.erase(implied);
      if (implied > *conflicts.begin()) {
        to_visit.insert(implied);
      }
    }
  }
  return {conflicts.begin(), conflicts.end()};
}

void Dag::remember(const Access& access, std::size_t node) {
  const Region region = Region::of(access.buffer);
  History& history = histories_[region.storage];
  if (history.hull.storage == nullptr) {
    history.hull = region;
    if (region.storage->is_slot()) {
      slots_.push_back(region.storage);
    }
  }
  history.hull.begin = std::min(history.hull.begin, region.begin);
  history.hull.end = std::max(history.hull.end, region.end);
  if (!writes(access.mode)) {
    history.reads.push_back({region, node});
    return;
  }
  // Whatever conflicts with a use inside this write conflicts with the write, which comes later.
  const auto superseded = [&](const Use& use) { return region.covers(use.region); };
  std::erase_if(history.reads, superseded);
  std::erase_if(history.writes, superseded);
  history.writes.push_back({region, node});
}

bool Dag::is_written(const Buffer& buffer) const {
  const auto found = histories_.find(&storage_of(buffer));
  return found != histories_.end() && !found->second.writes.empty();
}

void Dag::validate(const SlotValues& values) const {
  for (const Storage* slot : slots_) {
    const History& mine = histories_.at(slot);
    const Region value = values.resolve(mine.hull);
    const auto check = [&](const History& other) {
      const bool harmless = &other == &mine || (mine.writes.empty() && other.writes.empty());
      require(harmless || !value.overlaps(values.resolve(other.hull)),
              "a slot is bound to bytes that the program also uses otherwise, and writes");
    };
    for (const Storage* other : slots_) {
      check(histories_.at(other));
    }
    if (const auto direct = histories_.find(value.storage); direct != histories_.end()) {
      check(direct->second);
    }
  }
}

} // namespace detail
} // namespace halograph
