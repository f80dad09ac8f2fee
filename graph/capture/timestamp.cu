#include "graph/capture/timestamp.hpp"

namespace halograph::detail::cuda {
namespace {

struct Arguments {
  TimestampList list;
  std::uint32_t label;
  Moment moment;
};

__global__ void timestamp_kernel(const Arguments arguments) {
  const Timestamp stamp{gpu_nanoseconds(), arguments.label, arguments.moment};
  Timestamp* entries = arguments.list.entries;
  if (const std::uint32_t place = atomicAdd(&entries[0].label, 1) + 1;
      place < TimestampList::capacity) {
    entries[place] = stamp;
  }
}

} // namespace

void launch_timestamp(TimestampList list, std::uint32_t label, Moment moment, CudaQueue& queue) {
  queue.launch(timestamp_kernel, {}, {list, label, moment});
}

} // namespace halograph::detail::cuda
