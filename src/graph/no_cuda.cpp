#include "graph/gpu.hpp"

namespace halograph::detail {

GpuCensus count_gpus() {
  return {.count = 0, .why_none = "halograph was built without CUDA"};
}

std::unique_ptr<Gpu> open_gpu(int /*number*/, Watchdog& /*watchdog*/) {
  throw Error(count_gpus().why_none);
}

} // namespace halograph::detail
