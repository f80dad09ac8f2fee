#pragma once

#include <halograph/graph/codelet.hpp>

/// out = G in, with G = diag(+1, ..., -1, ...) at each site. A site's `n` complex numbers lie side
/// by side, which is all that this needs to know of a vector's order.
struct Gamma5 {
  double* out;
  const double* in;
  std::int64_t sites;
  int n;
};

/// The CUDA body.
void launch(const Gamma5& gamma5, halograph::CudaQueue& queue);
