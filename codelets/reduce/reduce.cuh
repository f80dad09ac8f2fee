#pragma once

#include "codelets/launch/team.cuh"
#include "codelets/reduce/reduce.hpp"

namespace halograph::detail {

/// For one of `blocks` of whole warps (x) that has left its parts. `store(totals, i, total)` puts
/// each total in its place.
template <class Epilogue, class Store>
__device__ void finish_on_gpu(const Reduction& reduction, unsigned blocks, int parts, int sums,
                              Store store) {
  const int thread = static_cast<int>(threadIdx.y * Warp::size + threadIdx.x);
  const int threads = static_cast<int>(blockDim.y * Warp::size);
  __shared__ bool last;
  __syncthreads();
  if (thread == 0) {
    const unsigned others = blocks - 1;
    unsigned earlier = 0; // wraps to zero after the last
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(earlier)
                 : "l"(reduction.arrivals), "r"(others)
                 : "memory");
    last = earlier == others;
  }
  __syncthreads();
  if (!last) {
    return;
  }

  // Each trip to the L2 cache takes half a microsecond. So an epilogue finds its totals in shared
  // memory, and its state fetched alongside the parts.
  __shared__ Scalar near[128];
  Scalar* totals = reduction.runs_epilogue && sums <= 128 ? near : reduction.totals;
  const int offset = 32 * (threads - 1 - thread);
  __shared__ volatile char fetched[Epilogue::state_bytes / 32 + 1];
  const bool fetches = reduction.runs_epilogue && offset < Epilogue::state_bytes;
  const char byte = fetches ? static_cast<const char*>(reduction.scalars.state)[offset] : 0;

  // As many lanes share a sum as the block can spare.
  int shift = 5;
  while (shift > 0 && sums > threads >> shift) {
    --shift;
  }
  const int lanes = 1 << shift;
  const int lane = thread & (lanes - 1);
  const auto* terms = reinterpret_cast<const double2*>(reduction.parts);
  for (int first = 0; first < sums; first += threads >> shift) {
    const int i = first + (thread >> shift);
    Scalar total{};
    constexpr int batch = 12; // loads in flight
    for (int part = lane; i < sums && part < parts; part += batch * lanes) {
      double2 term[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const int at = part + b * lanes;
        term[b] = at < parts ? __ldcg(terms + at * sums + i) : double2{};
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        total = total + Scalar{term[b].x, term[b].y};
      }
    }
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      total = total + Scalar{__shfl_xor_sync(~0U, total.re, distance),
                             __shfl_xor_sync(~0U, total.im, distance)};
    }
    if (i < sums && lane == 0) {
      store(totals, i, total);
    }
  }
  if (fetches) {
    fetched[offset / 32] = byte; // or the load would be optimised away
  }
  if (reduction.runs_epilogue) {
    __syncthreads();
    if (threadIdx.y == 0) {
      Epilogue::epilogue(reduction.scalars, totals, LoneWarp{});
    }
  }
}

} // namespace halograph::detail
