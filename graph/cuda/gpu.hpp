#pragma once

#include "graph/cuda/api.hpp"
#include "graph/cuda/flags.hpp"

#include <string>

namespace halograph::detail::cuda {

/// One GPU of a rank.
struct Gpu {
  int number = 0; ///< CUDA's
  std::string name;
  std::size_t capacity = 0;
  GpuTraits traits;
  Stream own_stream;
  cudaStream_t stream = nullptr; ///< that one, or the caller's
  Owner<Flags*, cudaFree> flags;
};

Gpu open_gpu(int number);

/// Lets the kernels of `gpu` use the memory of `other`. Throws `InvalidArgument` if they cannot.
void connect(const Gpu& gpu, const Gpu& other);

} // namespace halograph::detail::cuda
