#pragma once

#include "graph/machine/gpus.hpp"

#include <vector>

namespace halograph::detail {

class WorkQueue;

/// The ranges that a codelet's CPU body is called with, whoever calls it.
std::vector<Range> tiles_of(const Codelet& codelet);

/// What either executor does on the calling thread.
class HostSteps {
public:
  HostSteps(Device& device, Gpus* gpus, const Communicator& traffic, Watchdog& watchdog,
            WorkQueue& queue)
      : device_(&device), gpus_(gpus), traffic_(&traffic), watchdog_(&watchdog), queue_(&queue) {}

  [[nodiscard]] const Communicator& traffic() const { return *traffic_; }

  /// Does a host node that is no loop. The nodes that it depends on must have ended.
  void run(const Node& node, const SlotValues& values) const;

  /// Reads a loop's condition, after what is on the GPU's own stream. No task may be writing it.
  [[nodiscard]] bool goes_on(const Loop& loop) const;

private:
  Device* device_;
  Gpus* gpus_; ///< null on the CPU backend
  const Communicator* traffic_;
  Watchdog* watchdog_;
  WorkQueue* queue_;
};

} // namespace halograph::detail
