#pragma once

// A block of dots is a matrix product with a very long inner dimension, which suits the f64 tensor
// cores: operands go from memory straight into their registers, once, and the sum over lanes is
// part of the instruction. A block takes a tile of up to 16 x 16 dots over a share of the vectors'
// length. Its warps divide themselves among the quarters of 8 x 8 that the tile really has. In a
// warp, four lanes read each of eight x and of eight y.

#include "codelets/launch/ptx.cuh"
#include "codelets/reduce/block_dot.hpp"
#include "codelets/reduce/reduce.cuh"

namespace halograph::detail {

constexpr int dot_warps = 16;
constexpr int dot_threads = dot_warps * Warp::size;
constexpr int dot_tile = 16; ///< at most
constexpr int dot_quarter = 8;

/// A lane's share of 8 x 8 dots: those of row lane / 4, in the columns 2 (lane % 4) and the next.
struct DotQuarter {
  double re_im[4]; ///< both real parts, and then both imaginary ones

  /// Each lane gives a number of x[lane / 4] and of y[lane / 4], from the place lane % 4.
  __device__ void add(Scalar x, Scalar y) {
    ptx::multiply_add(re_im, x.re, -x.im, y.re);
    ptx::multiply_add(re_im, x.im, x.re, y.im);
  }
};

/// What a block works on: blockIdx.x is its part, y its tile's row, and z the column and source.
struct DotBlock {
  Stack pairs;
  int source;
  int first_row;
  int first_column;
  unsigned siblings; ///< the blocks of its source

  __device__ DotBlock(const BlockDot& job, const Stack& stack) : pairs(stack) {
    const bool several = pairs.sources != 1;
    const unsigned across = several ? gridDim.z / pairs.sources : gridDim.z;
    source = several ? static_cast<int>(blockIdx.z / across) : 0;
    first_row = static_cast<int>(blockIdx.y) * job.shape.tile;
    first_column = static_cast<int>(blockIdx.z - source * across) * job.shape.tile;
    siblings = gridDim.x * gridDim.y * across;
  }
};

/// The vectors of a block's tile; null past the end of a list.
template <class Real>
struct TileVectors {
  Pair<Real>* x[dot_tile];
  Pair<Real>* y[dot_tile];
  Pair<Real>* copies[dot_tile];

  __device__ void look_up(const BlockDot& job, const DotBlock& block) {
    const auto fill = [&](Pair<Real>** table, const ArrayList& list, int first) {
      const auto i = first + static_cast<int>(threadIdx.x);
      table[threadIdx.x] = i < list.count() ? list.get<Real>(i, block.pairs.size()) : nullptr;
    };
    if (threadIdx.x < dot_tile && threadIdx.y == 0) {
      fill(x, job.x, block.first_row);
    } else if (threadIdx.x < dot_tile && threadIdx.y == 1) {
      fill(y, job.y, block.first_column);
    } else if (threadIdx.x < dot_tile && threadIdx.y == 2) {
      fill(copies, job.copies, block.first_column);
    }
  }
};

/// A warp's sums over every `slices`th run of 8 pairs in the block's share.
template <class Real>
__device__ DotQuarter sum_quarter(const BlockDot& job, const DotBlock& block, const Pair<Real>* x,
                                  const Pair<Real>* y, Pair<Real>* copy, int slice, int slices) {
  constexpr int loads = 32 / sizeof(Real); // of each vector, that a lane keeps in flight
  const std::int64_t begin = blockIdx.x * job.shape.share;
  const std::int64_t left = job.pairs.length - begin;
  const auto length = static_cast<int>(left < job.shape.share ? left : job.shape.share);
  DotQuarter sums{};
  for (int first = slice * 8; first < length; first += loads * 4 * slices) {
    const auto run = [&](int l) { return first + l / 2 * 8 * slices + l % 2 * 4; };
    const auto place = [&](int l) { return run(l) + static_cast<int>(threadIdx.x % 4); };
    const auto at = [&](int l) { return block.pairs.at(block.source, begin + place(l)); };
    Pair<Real> xs[loads] = {};
    Pair<Real> ys[loads] = {};
#pragma unroll
    for (int l = 0; l < loads; ++l) {
      if (x != nullptr && place(l) < length) {
        xs[l] = x[at(l)];
      }
      if (y != nullptr && place(l) < length) {
        ys[l] = y[at(l)];
      }
    }
#pragma unroll
    for (int l = 0; l < loads; ++l) {
      if (run(l) >= length) {
        break;
      }
      if (copy != nullptr && place(l) < length) {
        copy[at(l)] = ys[l];
      }
      sums.add(convert<double>(xs[l].first), convert<double>(ys[l].first));
      sums.add(convert<double>(xs[l].second), convert<double>(ys[l].second));
    }
  }
  return sums;
}

/// Leaves the block's part of the first `rows` rows.
template <class Real>
__device__ void sum_tile(const BlockDot& job, const DotBlock& block,
                         const TileVectors<Real>& vectors, int rows) {
  constexpr int size = dot_quarter * dot_quarter;
  __shared__ Scalar of_warp[dot_warps][size];
  const int columns = job.y.count();
  const int first_row = block.first_row;
  const int first_column = block.first_column;
  const int tall = job.shape.tile > dot_quarter && rows > first_row + dot_quarter ? 1 : 0;
  const int wide = job.shape.tile > dot_quarter && columns > first_column + dot_quarter ? 1 : 0;
  const int slices = dot_warps >> (tall + wide);
  const auto top = [&](int quarter) { return (quarter >> wide) * dot_quarter; };
  const auto left = [&](int quarter) { return (quarter & wide) * dot_quarter; };

  const auto warp = static_cast<int>(threadIdx.y);
  const auto lane = static_cast<int>(threadIdx.x);
  if (const int q = warp & ((1 << (tall + wide)) - 1);
      job.place.needs(first_row + top(q), first_column + left(q))) {
    const int i = top(q) + lane / 4;
    const int j = left(q) + lane / 4;
    const DotQuarter sums = sum_quarter<Real>(
        job, block, first_row + i < rows ? vectors.x[i] : nullptr, vectors.y[j],
        first_row + top(q) == 0 ? vectors.copies[j] : nullptr, warp >> (tall + wide), slices);
    of_warp[warp][2 * lane] = {sums.re_im[0], sums.re_im[2]};
    of_warp[warp][2 * lane + 1] = {sums.re_im[1], sums.re_im[3]};
  }
  __syncthreads();

  const int thread = warp * Warp::size + lane;
  const int q = thread / size;
  const int i = first_row + top(q) + thread % size / dot_quarter;
  const int j = first_column + left(q) + thread % dot_quarter;
  if (q < 1 << (tall + wide) && i < rows && j < columns && job.place.needs(i, j)) {
    Scalar sum{};
#pragma unroll 4
    for (int slice = 0; slice < slices; ++slice) {
      sum = sum + of_warp[q + (slice << (tall + wide))][thread % size];
    }
    job.reductions[block.source].parts[(static_cast<int>(blockIdx.x) * rows + i) * columns + j] =
        sum;
  }
}

template <class Epilogue, class Real, bool OneSource>
__global__ void __launch_bounds__(dot_threads, 1)
    block_dot_kernel(const __grid_constant__ BlockDot job) {
  const DotBlock block(job, job.pairs.known<OneSource>());
  const Reduction reduction = job.reductions[block.source];
  __shared__ TileVectors<Real> vectors;
  vectors.look_up(job, block);
  __syncthreads();
  take_over();
  const int rows = Epilogue::rows(reduction.scalars, job.x.count());
  const int columns = job.y.count();
  if (rows == 0) {
    if (reduction.runs_epilogue &&
        blockIdx.x + block.first_row + block.first_column + threadIdx.y == 0) {
      Epilogue::epilogue(reduction.scalars, reduction.totals, LoneWarp{});
    }
    return;
  }
  if (block.first_row < rows) {
    sum_tile(job, block, vectors, rows);
  }
  finish_on_gpu<Epilogue>(reduction, block.siblings, job.shape.parts, rows * columns,
                          [&](Scalar* totals, int i, Scalar dot) {
                            job.place.store(totals, i / columns, i % columns, dot);
                          });
}

template <class Epilogue>
void launch_block_dot(const BlockDot& job, Precision precision, CudaQueue& queue) {
  const auto tiles = [&](const ArrayList& list) {
    return static_cast<unsigned>(divide_up(list.count(), job.shape.tile));
  };
  const auto kernel = with_real(precision, [&]<class Real>(Real) {
    return job.pairs.sources == 1 ? block_dot_kernel<Epilogue, Real, true>
                                  : block_dot_kernel<Epilogue, Real, false>;
  });
  queue.launch(kernel,
               {.grid = {static_cast<unsigned>(job.shape.parts), tiles(job.x),
                         tiles(job.y) * static_cast<unsigned>(job.pairs.sources)},
                .block = {Warp::size, dot_warps, 1},
                .starts_early = true},
               job);
}

} // namespace halograph::detail
