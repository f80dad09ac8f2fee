#pragma once

// A method's .cu file names each of its passes with one of these, which makes the GPU's kernels.

#include "codelets/launch/pass.cuh"

#define HALOGRAPH_PASS(...)                                                                        \
  template void launch_pass<__VA_ARGS__>(const Pass&, Precision, CudaQueue&)

#define HALOGRAPH_PASS_WITH_SUMS(...)                                                              \
  HALOGRAPH_PASS(__VA_ARGS__);                                                                     \
  template void launch_teams(const SumDomains<__VA_ARGS__>&, int, CudaQueue&)
