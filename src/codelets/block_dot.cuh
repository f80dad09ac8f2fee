#pragma once

// A block of dots is a matrix product with a very long inner dimension, which suits the f64 tensor
// cores: operands go from memory straight into their registers, once, and the sum over lanes is
// part of the instruction. A warp holds a tile of 16 x 16 dots as four quarters of 8 x 8. Within a
// quarter, four lanes read each of eight vectors, together 128 bytes at a time.

#include "codelets/block_dot.hpp"
#include "codelets/reduce.cuh"

namespace halograph::detail {

constexpr int dot_warps = 16;
constexpr int dot_tile = 16;
constexpr int dot_quarter = 8;

/// A lane's share of 8 x 8 dots: those of row lane / 4, in the columns 2 (lane % 4) and the next.
struct DotQuarter {
  double re[2];
  double im[2];

  /// Each lane gives a number of x[lane / 4] and of y[lane / 4], from the place lane % 4.
  __device__ void add(Scalar x, Scalar y) {
    multiply(x.re, -x.im, y.re);
    multiply(x.im, x.re, y.im);
  }

private:
  /// re += for_re b and im += for_im b, as products of 8 x 4 by 4 x 8 matrices.
  __device__ void multiply(double for_re, double for_im, double b) {
#if __CUDA_ARCH__ >= 900
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
                 "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+d"(re[0]), "+d"(re[1]), "+d"(im[0]), "+d"(im[1])
                 : "d"(for_re), "d"(for_im), "d"(b));
#else
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(re[0]), "+d"(re[1])
                 : "d"(for_re), "d"(b));
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(im[0]), "+d"(im[1])
                 : "d"(for_im), "d"(b));
#endif
  }
};

/// One warp's tile. blockIdx.y and z say which.
template <class Real>
class DotTile {
public:
  __device__ DotTile(const BlockDot& job, int rows) : job_(job), rows_(rows) {
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const int i = row(h) + static_cast<int>(threadIdx.x / 4);
      const int j = column(h) + static_cast<int>(threadIdx.x / 4);
      x_[h] = i < rows ? job.x.get<Real>(i, job.pairs) : nullptr;
      y_[h] = j < job.y.count() ? job.y.get<Real>(j, job.pairs) : nullptr;
      copy_[h] =
          row(0) == 0 && j < job.copies.count() ? job.copies.get<Real>(j, job.pairs) : nullptr;
    }
  }

  [[nodiscard]] __device__ bool is_needed() const { return needs(0, 0) || needs(0, 1); }

  __device__ void accumulate() {
    constexpr int loads = 8 / sizeof(Real); // of each vector, a lane
    for (std::int64_t first = (blockIdx.x * dot_warps + threadIdx.y) * 4 * loads;
         first < job_.pairs; first += gridDim.x * dot_warps * 4 * loads) {
      const auto place = [&](int l) { return first + 4 * l + threadIdx.x % 4; };
      Pair<Real> x[loads][2];
      Pair<Real> y[loads][2];
#pragma unroll
      for (int l = 0; l < loads; ++l) {
#pragma unroll
        for (int h = 0; h < 2; ++h) {
          x[l][h] = x_[h] != nullptr && place(l) < job_.pairs ? x_[h][place(l)] : Pair<Real>{};
          y[l][h] = y_[h] != nullptr && place(l) < job_.pairs ? y_[h][place(l)] : Pair<Real>{};
        }
      }
#pragma unroll
      for (int l = 0; l < loads; ++l) {
#pragma unroll
        for (int h = 0; h < 2; ++h) {
          if (copy_[h] != nullptr && place(l) < job_.pairs) {
            copy_[h][place(l)] = y[l][h];
          }
        }
        add(x[l][0].first, x[l][1].first, y[l][0].first, y[l][1].first);
        add(x[l][0].second, x[l][1].second, y[l][0].second, y[l][1].second);
      }
    }
  }

  /// Adds the tiles of the block's warps, and leaves that as the block's part.
  __device__ void leave_part() const {
    constexpr int size = dot_quarter * dot_quarter;
    __shared__ Scalar of_warp[dot_warps][size];
    const int thread = static_cast<int>(threadIdx.y * Warp::size + threadIdx.x);
    const int columns = job_.y.count();
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      if (!needs(q / 2, q % 2)) {
        continue;
      }
      __syncthreads();
      of_warp[threadIdx.y][2 * threadIdx.x] = {sums_[q].re[0], sums_[q].im[0]};
      of_warp[threadIdx.y][2 * threadIdx.x + 1] = {sums_[q].re[1], sums_[q].im[1]};
      __syncthreads();
      const int i = row(q / 2) + thread / dot_quarter;
      const int j = column(q % 2) + thread % dot_quarter;
      if (thread < size && i < rows_ && j < columns) {
        Scalar sum{};
#pragma unroll
        for (int warp = 0; warp < dot_warps; ++warp) {
          sum = sum + of_warp[warp][thread];
        }
        job_.reduction.parts[(static_cast<int>(blockIdx.x) * rows_ + i) * columns + j] = sum;
      }
    }
  }

private:
  __device__ static int row(int half) {
    return static_cast<int>(blockIdx.y) * dot_tile + half * dot_quarter;
  }

  __device__ static int column(int half) {
    return static_cast<int>(blockIdx.z) * dot_tile + half * dot_quarter;
  }

  /// The same for the whole block.
  [[nodiscard]] __device__ bool needs(int a, int b) const {
    return row(a) < rows_ && column(b) < job_.y.count() &&
           job_.place.needs(row(a), column(b) + dot_quarter - 1);
  }

  __device__ void add(Complex<Real> x0, Complex<Real> x1, Complex<Real> y0, Complex<Real> y1) {
    const Scalar x[2] = {convert<double>(x0), convert<double>(x1)};
    const Scalar y[2] = {convert<double>(y0), convert<double>(y1)};
#pragma unroll
    for (int q = 0; q < 4; ++q) {
      if (needs(q / 2, q % 2)) {
        sums_[q].add(x[q / 2], y[q % 2]);
      }
    }
  }

  const BlockDot& job_;
  int rows_;
  const Pair<Real>* x_[2];
  const Pair<Real>* y_[2];
  Pair<Real>* copy_[2];
  DotQuarter sums_[4] = {};
};

template <class Conclusion, class Real>
__global__ void __launch_bounds__(dot_warps* Warp::size, 1)
    block_dot_kernel(const __grid_constant__ BlockDot job) {
  const Reduction& reduction = job.reduction;
  take_over();
  const int rows = Conclusion::rows(reduction.scalars, job.x.count());
  const int columns = job.y.count();
  if (rows == 0) {
    if (reduction.concludes && blockIdx.x + blockIdx.y + blockIdx.z + threadIdx.y == 0) {
      Conclusion::conclude(reduction.scalars, reduction.totals, Warp{});
    }
    return;
  }
  if (DotTile<Real> tile(job, rows); tile.is_needed()) {
    tile.accumulate();
    tile.leave_part();
  }
  finish_on_gpu<Conclusion>(reduction, job.parts, rows * columns, [&](int i, Scalar dot) {
    job.place.store(reduction.totals, i / columns, i % columns, dot);
  });
}

template <class Conclusion>
void launch_block_dot(const BlockDot& job, Precision precision, CudaQueue& queue) {
  const auto tiles = [](const ArrayList& list) {
    return static_cast<unsigned>(divide_up(list.count(), dot_tile));
  };
  queue.launch(precision == Precision::f64 ? block_dot_kernel<Conclusion, double>
                                           : block_dot_kernel<Conclusion, float>,
               {.grid = {static_cast<unsigned>(job.parts), tiles(job.x), tiles(job.y)},
                .block = {Warp::size, dot_warps, 1},
                .starts_early = true},
               job);
}

} // namespace halograph::detail
