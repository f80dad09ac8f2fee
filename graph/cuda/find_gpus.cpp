#include "graph/machine/gpu_fitness.hpp"
#include "graph/machine/gpus.hpp"

#include <cuda_runtime_api.h>

#include <iomanip>

namespace halograph::detail {
namespace {

void note_links(std::vector<GpuAddress>& gpus) {
  for (GpuAddress& gpu : gpus) {
    for (const GpuAddress& other : gpus) {
      int atomics = gpu.number == other.number ? 1 : 0;
      if (atomics == 0 && cudaDeviceGetP2PAttribute(&atomics, cudaDevP2PAttrNativeAtomicSupported,
                                                    gpu.number, other.number) != cudaSuccess) {
        cudaGetLastError();
      }
      gpu.links[other.identity] = atomics != 0 ? GpuLink::atomic : GpuLink::plain;
    }
  }
}

} // namespace

VisibleGpus find_gpus() {
  const CudaBuild build{.runtime = CUDART_VERSION, .architectures = HALOGRAPH_CUDA_ARCHITECTURES};
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) {
    return {.why_none = "no NVIDIA driver is installed"};
  }
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  cudaGetLastError();
  if (status == cudaErrorNoDevice) {
    return {.why_none = cudaGetErrorString(status)};
  }
  if (const std::string why = why_unfit_driver(build, driver);
      !why.empty() || status != cudaSuccess) {
    return {.why_none = why.empty() ? cudaGetErrorString(status) : why, .some_unfit = true};
  }
  VisibleGpus found{.why_none = "CUDA found no device"};
  for (int number = 0; number < count; ++number) {
    cudaDeviceProp gpu{};
    if (cudaGetDeviceProperties(&gpu, number) != cudaSuccess) {
      continue;
    }
    if (const std::string why = why_unfit_gpu(build, driver, 10 * gpu.major + gpu.minor);
        !why.empty()) {
      found.why_none = why;
      found.some_unfit = true;
      continue;
    }
    found.visible.push_back(
        {.number = number,
         .identity = digest({std::data(gpu.uuid.bytes), std::size(gpu.uuid.bytes)}),
         .bus = concat(std::hex, std::setfill('0'), std::setw(4), gpu.pciDomainID, ':',
                       std::setw(2), gpu.pciBusID, ':', std::setw(2), gpu.pciDeviceID, ".0")});
  }
  note_links(found.visible);
  return found;
}

} // namespace halograph::detail
