// A block takes one site, and copies its matrices to shared memory before the preceding kernel has
// ended. threadIdx.x is a row, and threadIdx.y a direction or, for X^-1, every eighth column.

#include "codelets/dslash/packet.cuh"
#include "codelets/dslash/symmetric_schur.hpp"

namespace halograph::detail {
namespace {

struct Arguments {
  SymmetricSchur job;
  int at_once; ///< the blocks that the GPU holds
  int resident_sites;
};

/// A block's shared memory.
template <class Stored>
class Workbench {
public:
  using Real = RealFor<Stored>;
  static constexpr Real unit = Packet<Stored, 2>::unit;

  __device__ explicit Workbench(int n) : n_(n) {}

  /// Two sets of eight.
  __device__ Complex<Real>* vector(int set, int direction) const {
    extern __shared__ Pair<double> dynamic_memory[];
    auto* pairs = reinterpret_cast<Pair<Real>*>(dynamic_memory);
    return &pairs[(set * directions + direction) * (n_ / 2)].first;
  }

  __device__ int matrix_bytes() const { return n_ * packets() * 16; }

  /// Of matrix `i`, where X^-1 is 0 and the links follow. By `threads`, of which this is `thread`.
  __device__ void start_copy(int i, const void* from, int thread, int threads,
                             std::uint64_t policy) const {
    for (int at = thread; at < n_ * packets(); at += threads) {
      ptx::start_copy(column(i, at / packets()) + at % packets(),
                      static_cast<const uint4*>(from) + at, policy);
    }
  }

  /// The thread's row of a product, over every `Stride`th column from `first` on.
  template <int Stride>
  __device__ Complex<Real> multiply(int i, const Complex<Real>* by, int first) const {
    Complex<Real> sum[2] = {};
#pragma unroll 8
    for (int k = 0; first + k * Stride < n_; ++k) {
      const int at = first + k * Stride;
      const auto entry = reinterpret_cast<const Packet<Stored, 1>*>(column(i, at))[threadIdx.x];
      sum[0] = sum[0] + entry[0].re * by[at];
      sum[1] = sum[1] + entry[0].im * by[at];
    }
    return {sum[0].re - sum[1].im, sum[0].im + sum[1].re};
  }

  /// The same for the adjoint, over all columns.
  __device__ Complex<Real> multiply_adjoint(int i, const Complex<Real>* by) const {
    Complex<Real> sum[2] = {};
#pragma unroll 4
    for (int k = 0; k < packets(); ++k) {
      const auto entries =
          reinterpret_cast<const Packet<Stored, width>*>(column(i, threadIdx.x))[k];
#pragma unroll
      for (int w = 0; w < width; ++w) {
        sum[w % 2] = multiply_add(conj(entries[w]), by[k * width + w], sum[w % 2]);
      }
    }
    return sum[0] + sum[1];
  }

  /// The thread's row of X^-1 times the sum of set 1. It waits for the block on its way in.
  __device__ Complex<Real> invert(Real factor) const {
    const auto direction = static_cast<int>(threadIdx.y);
    __syncthreads();
    if (direction == 0) {
      vector(0, 0)[threadIdx.x] = factor * unit * total();
    }
    __syncthreads();
    vector(1, direction)[threadIdx.x] = multiply<directions>(0, vector(0, 0), direction);
    __syncthreads();
    return total();
  }

private:
  static constexpr int width = 16 / sizeof(Complex<Stored>);

  /// Of 16 bytes, in a column.
  __device__ int packets() const { return n_ / width; }

  __device__ uint4* column(int i, int k) const {
    return reinterpret_cast<uint4*>(vector(2, 0)) + (i * n_ + k) * padded(packets());
  }

  __device__ Complex<Real> total() const {
    Complex<Real> sum{};
#pragma unroll
    for (int d = 0; d < directions; ++d) {
      sum = sum + vector(1, d)[threadIdx.x];
    }
    return sum;
  }

  int n_;
};

template <class Stored, int N>
__global__ void __launch_bounds__(max_dslash_threads, 1)
    eliminated_kernel(const __grid_constant__ Arguments arguments) {
  using Real = RealFor<Stored>;
  const SymmetricSchur& job = arguments.job;
  const DslashPlan& plan = job.hop.plan;
  const int n = N > 0 ? N : plan.n;
  const auto row = static_cast<int>(threadIdx.x);
  const auto d = static_cast<int>(threadIdx.y);
  const int site = site_of(plan, static_cast<int>(blockIdx.x));
  const Workbench<Stored> bench(n);

  // As in coarse_dslash.cu, a stale guard only costs work.
  if (job.hop.guard != nullptr && __syncthreads_or(row + d == 0 && *job.hop.guard == 0) != 0) {
    take_over_briefly();
    return;
  }
  const Leg<Stored> leg = find_leg<Stored, true>(job.hop, site, d);
  const std::uint64_t policy = ptx::cache_policy(site < arguments.resident_sites);
  bench.start_copy(1 + d, leg.matrix, row, n, policy);
  bench.start_copy(0, job.inverse<Stored>(site, nullptr).matrix, d * n + row, directions * n,
                   policy);
  const Real factor = static_cast<Real>(factor_of(job.hop, d)) * bench.unit;
  const auto inverse_factor = static_cast<Real>(job.inverse_factors->clover);
  Complex<Real>* share = job.share<Real>(d, plan.geometry.neighbour(site, d));
  take_over();
  if (row < n / 2) {
    reinterpret_cast<Pair<Real>*>(bench.vector(0, d))[row] = load_pair(plan, leg, row, factor);
  }
  ptx::finish_copies();
  __syncthreads();

  // There may be no room for another block, so this keeps memory busy for the one that comes next.
  if (const int later = static_cast<int>(blockIdx.x) + arguments.at_once;
      row == 0 && later < items_of(plan)) {
    const int its_site = site_of(plan, later);
    ptx::prefetch(find_leg<Stored, true>(job.hop, its_site, d).matrix, bench.matrix_bytes());
    if (d == 0) {
      ptx::prefetch(job.inverse<Stored>(its_site, nullptr).matrix, bench.matrix_bytes());
    }
  }

  const auto hop = [&](const Leg<Stored>& along) {
    return static_cast<Real>(along.sign(row, n)) *
           (along.adjoint ? bench.multiply_adjoint(1 + d, bench.vector(0, d))
                          : bench.template multiply<1>(1 + d, bench.vector(0, d), 0));
  };
  bench.vector(1, d)[row] = hop(leg);
  const Leg<Stored> back = turned_round(leg, nullptr);
  bench.vector(0, d)[row] =
      -factor * static_cast<Real>(back.sign(row, n)) * bench.invert(inverse_factor);
  __syncthreads();
  share[row] = hop(back);
}

// Only these have room for 2048 threads on a multiprocessor.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
constexpr int most_kept_blocks = 2;
#else
constexpr int most_kept_blocks = 1;
#endif

template <class Stored, int N>
__global__ void __launch_bounds__(max_dslash_threads, sizeof(Stored) == 8 ? 1 : most_kept_blocks)
    kept_kernel(const __grid_constant__ Arguments arguments) {
  using Real = RealFor<Stored>;
  const SymmetricSchur& job = arguments.job;
  const DslashPlan& plan = job.hop.plan;
  const int n = N > 0 ? N : plan.n;
  const auto row = static_cast<int>(threadIdx.x);
  const auto d = static_cast<int>(threadIdx.y);
  const int site = plan.geometry.nth_site(static_cast<int>(blockIdx.x), job.kept());
  const Workbench<Stored> bench(n);

  bench.start_copy(0, job.inverse<Stored>(site, nullptr).matrix, d * n + row, directions * n,
                   ptx::cache_policy(site < arguments.resident_sites));
  const auto factor = static_cast<Real>(job.inverse_factors->clover);
  const std::int64_t offset = offset_of(plan, site);
  const Complex<Real>* share = job.share<Real>(d, site);
  take_over_briefly();
  const Complex<Real> addend =
      d == 0 ? diagonal_number<Real>(job.hop, offset, row) : Complex<Real>{};
  bench.vector(1, d)[row] = share[row];
  ptx::finish_copies();
  const Complex<Real> product = bench.invert(factor);
  if (d == 0) {
    static_cast<Complex<Real>*>(job.hop.out)[offset / 2 + row] = addend + product;
  }
}

} // namespace

void launch_symmetric_schur(const SymmetricSchur& job, bool second, CudaQueue& queue) {
  const DslashPlan& plan = job.hop.plan;
  const GpuTraits& gpu = queue.gpu();
  const KernelLaunch launch = symmetric_schur_launch(plan, second ? 1 : legs);
  const auto kernel =
      find_kernel(plan, std::integer_sequence<int, 12, 48, 56, 64>{},
                  [&]<class Stored, int N>(Stored, Size<N>) {
                    using Offered = std::conditional_t<sizeof(Stored) == 1, std::int16_t, Stored>;
                    return second ? kept_kernel<Offered, N> : eliminated_kernel<Offered, N>;
                  });
  const auto side_by_side = static_cast<int>(gpu.shared_bytes / launch.shared_bytes);
  queue.launch(kernel, launch,
               {.job = job,
                .at_once = side_by_side > 2 ? items_of(plan) : side_by_side * gpu.multiprocessors,
                .resident_sites = resident_sites(plan, gpu)});
}

} // namespace halograph::detail
