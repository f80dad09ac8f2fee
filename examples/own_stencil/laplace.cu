#include "laplace.hpp"

namespace {

constexpr unsigned threads = 128;

__global__ void laplace_kernel(const Laplace laplace) {
  if (laplace.guard != nullptr && *laplace.guard == 0) {
    return;
  }
  if (const int site = static_cast<int>(blockIdx.x * threads + threadIdx.x); site < laplace.sites) {
    laplace(site);
  }
}

} // namespace

void launch(const Laplace& laplace, halograph::CudaQueue& queue) {
  const unsigned blocks = (static_cast<unsigned>(laplace.sites) + threads - 1) / threads;
  queue.launch(laplace_kernel, {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}}, laplace);
}
