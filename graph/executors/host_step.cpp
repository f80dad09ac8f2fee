#include "graph/executors/host_step.hpp"

#include "graph/context/work_queue.hpp"
#include "graph/transport/staging.hpp"

#include <algorithm>

namespace halograph::detail {
namespace {

std::span<std::byte> bytes_of(const SlotValues& values, const Buffer& buffer) {
  return values.resolve(Region::of(buffer)).bytes();
}

} // namespace

std::vector<Range> tiles_of(const Codelet& codelet) {
  const std::int64_t tile =
      codelet.tile > 0 ? std::min(codelet.tile, codelet.items) : codelet.items;
  std::vector<Range> tiles;
  for (std::int64_t begin = 0; begin < codelet.items; begin += tile) {
    tiles.push_back({begin, std::min(begin + tile, codelet.items)});
  }
  return tiles;
}

void HostSteps::run(const Node& node, const SlotValues& values) const {
  const Annotation annotation(name_of(node).c_str());
  if (const auto* messages = std::get_if<Messages>(&node.work)) {
    if (gpus_ != nullptr) {
      gpus_->deliver(*messages, *traffic_);
    } else {
      exchange_staged(*messages, copy_on_host, [&](const auto& has_arrived) {
        traffic_->exchange(for_mpi(messages->sends), for_mpi(messages->receives), {}, has_arrived);
      });
    }
  } else if (const auto* gather = std::get_if<Gather>(&node.work)) {
    traffic_->combine(bytes_of(values, gather->mine), bytes_of(values, gather->all), gather->merge);
  } else if (const auto* callback = std::get_if<Callback>(&node.work)) {
    queue_->lend_to(callback->function);
  } else {
    const auto& codelet = std::get<Codelet>(node.work);
    const Operands operands = values.operands(node);
    for (const Range tile : tiles_of(codelet)) {
      codelet.cpu(operands, tile);
    }
  }
}

bool HostSteps::goes_on(const Loop& loop) const {
  std::int32_t condition = 0;
  device_->copy(&condition, address_of(loop.condition), sizeof(condition));
  watchdog_->note_trip();
  return condition != 0;
}

} // namespace halograph::detail
