#pragma once

#include "graph/cuda/api.hpp"
#include "graph/cuda/flags.hpp"

#include <string>

namespace halograph::detail::cuda {

/// One GPU of a rank.
struct Card {
  int number = 0; ///< CUDA's
  std::string name;
  std::size_t capacity = 0;
  GpuTraits traits;
  Stream own_stream;
  cudaStream_t stream = nullptr; ///< that one, or the caller's
  Owner<Flags*, cudaFree> flags;
};

Card open_card(int number);

/// Lets the kernels of `card` use the memory of `other`. Throws `InvalidArgument` if they cannot.
void connect(const Card& card, const Card& other);

} // namespace halograph::detail::cuda
