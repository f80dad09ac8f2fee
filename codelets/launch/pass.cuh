#pragma once

#include "codelets/launch/pass.hpp"
#include "codelets/reduce/reduce.cuh"

namespace halograph::detail {

constexpr int pass_warps = pass_threads / Warp::size;

template <class Step, class Real>
__global__ void __launch_bounds__(pass_threads, 2) pass_kernel(const __grid_constant__ Pass pass) {
  constexpr int count = Step::shape.sums;
  const auto source = static_cast<int>(blockIdx.y);
  const Reduction reduction = pass.reductions[source];
  const unsigned thread = threadIdx.y * Warp::size + threadIdx.x;
  take_over_briefly();
  if (Step::skips(reduction.scalars)) {
    return;
  }
  const auto weights = Step::weights(reduction.scalars);
  PassSums<Step> sums{};
  for (std::int64_t at = blockIdx.x * pass_threads + thread; at < pass.pairs.length;
       at += gridDim.x * pass_threads) {
    pass_over_pair<Step, Real>(pass, pass.pairs.at(source, at), weights, sums);
  }
  if constexpr (count > 0) {
    __shared__ Scalar of_warp[count][pass_warps];
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const Scalar sum{Warp::sum(sums[i].re), Warp::sum(sums[i].im)};
      if (Warp::leads()) {
        of_warp[i][threadIdx.y] = sum;
      }
    }
    __syncthreads();
    if (thread < count) {
      Scalar sum{};
      for (const Scalar term : of_warp[thread]) {
        sum = sum + term;
      }
      reduction.parts[blockIdx.x * count + thread] = sum;
    }
    finish_on_gpu<Step>(reduction, gridDim.x, pass.parts, count,
                        [](Scalar* totals, int i, Scalar total) { totals[i] = total; });
  }
}

template <class Step>
void launch_pass(const Pass& pass, Precision precision, CudaQueue& queue) {
  queue.launch(
      precision == Precision::f64 ? pass_kernel<Step, double> : pass_kernel<Step, float>,
      {.grid = {static_cast<unsigned>(pass.parts), static_cast<unsigned>(pass.pairs.sources), 1},
       .block = {Warp::size, pass_warps, 1},
       .starts_early = true},
      pass);
}

} // namespace halograph::detail
