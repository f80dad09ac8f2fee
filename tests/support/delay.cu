#include "support/delay.hpp"

namespace halograph::test {
namespace {

__global__ void delay_kernel(const std::int64_t nanoseconds) {
  const auto now = [] {
    std::int64_t time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const std::int64_t start = now(); now() - start < nanoseconds;) {
  }
}

} // namespace

void launch_delay(std::int64_t nanoseconds, CudaQueue& queue) {
  queue.launch(delay_kernel, {}, nanoseconds);
}

} // namespace halograph::test
