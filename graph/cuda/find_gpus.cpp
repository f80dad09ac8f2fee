#include "graph/machine/gpus.hpp"

#include <cuda_runtime_api.h>

#include <iomanip>

namespace halograph::detail {

VisibleGpus find_gpus() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    int driver = 0;
    cudaDriverGetVersion(&driver);
    return {.visible = {},
            .why_none = driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status)};
  }
  VisibleGpus found{.visible = {}, .why_none = "CUDA found no device"};
  for (int number = 0; number < count; ++number) {
    cudaDeviceProp gpu{};
    if (cudaGetDeviceProperties(&gpu, number) == cudaSuccess) {
      found.visible.push_back(
          {.number = number,
           .identity = digest({std::data(gpu.uuid.bytes), std::size(gpu.uuid.bytes)}),
           .bus = concat(std::hex, std::setfill('0'), std::setw(4), gpu.pciDomainID, ':',
                         std::setw(2), gpu.pciBusID, ':', std::setw(2), gpu.pciDeviceID, ".0")});
    }
  }
  return found;
}

} // namespace halograph::detail
