#pragma once

#include <halograph/graph/codelet.hpp>

#include <cstdint>

namespace halograph::detail::cuda {

enum class Moment : std::uint32_t {
  begin, ///< of a node
  end,
  run,      ///< of a program
  trip,     ///< of a loop with others inside
  iteration ///< a trip of an innermost loop
};

struct Timestamp {
  std::uint64_t nanoseconds; ///< by the GPU's clock
  std::uint32_t label;
  Moment moment;
};

/// A list in GPU memory. The first entry's `label` counts the others, dropped ones included.
struct TimestampList {
  static constexpr std::uint32_t capacity = 1U << 22;
  Timestamp* entries;
};

void launch_timestamp(TimestampList list, std::uint32_t label, Moment moment, CudaQueue& queue);

#ifdef __CUDACC__
inline __device__ std::uint64_t gpu_nanoseconds() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}
#endif

} // namespace halograph::detail::cuda
