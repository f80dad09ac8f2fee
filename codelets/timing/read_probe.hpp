#pragma once

#include <halograph/graph/codelet.hpp>

#include <array>

namespace halograph::detail {

/// A buffer for the probe is a whole number of these.
constexpr std::size_t probe_block = 1 << 16;

/// The numbers of places that a CPU worker may read from at once. Processors differ in the best.
inline constexpr std::array probe_streams{1, 2, 4, 8};

struct ReadProbe {
  const void* data;
  std::size_t bytes;
  unsigned* sink; ///< may be written, so that the loads cannot be optimised away
};

void launch_read_probe(const ReadProbe& probe, CudaQueue& queue);

/// Reads all of `data` and does nothing else, to find the ceiling for kernels that memory bounds.
Codelet read_probe_codelet(const Buffer& data, const Buffer& sink, int streams);

} // namespace halograph::detail
