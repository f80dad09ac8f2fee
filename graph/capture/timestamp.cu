#include "graph/capture/timestamp.hpp"

namespace halograph::detail::cuda {
namespace {

struct Arguments {
  StampList list;
  std::uint32_t label;
  Moment moment;
};

__global__ void stamp_kernel(const Arguments arguments) {
  const Stamp stamp{gpu_nanoseconds(), arguments.label, arguments.moment};
  Stamp* entries = arguments.list.entries;
  if (const std::uint32_t place = atomicAdd(&entries[0].label, 1) + 1;
      place < StampList::capacity) {
    entries[place] = stamp;
  }
}

} // namespace

void launch_stamp(StampList list, std::uint32_t label, Moment moment, CudaQueue& queue) {
  queue.launch(stamp_kernel, {}, {list, label, moment});
}

} // namespace halograph::detail::cuda
