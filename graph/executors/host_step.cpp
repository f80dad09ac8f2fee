#include "graph/executors/host_step.hpp"

#include "graph/context/storage.hpp"
#include "graph/machine/gpus.hpp"

#include <algorithm>

namespace halograph::detail {
namespace {

std::span<std::byte> bytes_of(const SlotValues& values, const Buffer& buffer) {
  return values.resolve(Region::of(buffer)).bytes();
}

void deliver_between_hosts(const Messages& messages, const Communicator& communicator) {
  const auto copy = [](const Buffer& to, const Buffer& from) {
    if (to && from) {
      std::ranges::copy(Region::of(from).bytes(), Region::of(to).bytes().begin());
    }
  };
  for (const Message& message : messages.sends) {
    copy(message.staging, message.buffer);
  }
  communicator.exchange(parcels_of(messages.sends), parcels_of(messages.receives));
  for (const Message& message : messages.receives) {
    copy(message.buffer, message.staging);
  }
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

void run_on_host(Engine& engine, const Node& node, const SlotValues& values) {
  const Annotation annotation(name_of(node).c_str());
  if (const auto* messages = std::get_if<Messages>(&node.work)) {
    if (Gpus* gpus = engine.gpus()) {
      gpus->deliver(*messages, engine.traffic());
    } else {
      deliver_between_hosts(*messages, engine.traffic());
    }
  } else if (const auto* gather = std::get_if<Gather>(&node.work)) {
    engine.traffic().gather(bytes_of(values, gather->mine), bytes_of(values, gather->all));
  } else {
    const auto& codelet = std::get<Codelet>(node.work);
    const Operands operands = values.operands(node);
    for (const Range tile : tiles_of(codelet)) {
      codelet.cpu(operands, tile);
    }
  }
}

bool goes_on(Engine& engine, const Loop& loop) {
  std::int32_t condition = 0;
  engine.device().copy(&condition, Region::of(loop.condition).bytes().data(), sizeof(condition));
  engine.watchdog().note_trip();
  return condition != 0;
}

} // namespace halograph::detail
