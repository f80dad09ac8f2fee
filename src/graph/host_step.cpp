#include "graph/host_step.hpp"

#include "graph/storage.hpp"

#include <algorithm>

namespace halograph::detail {
namespace {

std::span<std::byte> bytes_of(const Buffer& buffer) {
  return Region::of(buffer).bytes();
}

std::vector<Communicator::Parcel> parcels_of(const std::vector<Message>& messages) {
  std::vector<Communicator::Parcel> parcels;
  parcels.reserve(messages.size());
  for (const auto& [buffer, peer, tag] : messages) {
    parcels.push_back({bytes_of(buffer), peer, tag});
  }
  return parcels;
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

void run_on_host(const Communicator& communicator, const Node& node, const SlotValues& values) {
  if (const auto* messages = std::get_if<Messages>(&node.work)) {
    communicator.exchange(parcels_of(messages->sends), parcels_of(messages->receives));
  } else if (const auto* gather = std::get_if<Gather>(&node.work)) {
    communicator.gather(bytes_of(gather->mine), bytes_of(gather->all));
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
  engine.device().copy(&condition, bytes_of(loop.condition).data(), sizeof(condition));
  engine.watchdog().note_trip();
  return condition != 0;
}

} // namespace halograph::detail
