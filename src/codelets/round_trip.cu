// A block takes one site, and copies its matrices to shared memory before the preceding kernel has
// ended. threadIdx.x is a row, and threadIdx.y a direction or, for X^-1, every eighth column.

#include "codelets/packet.cuh"
#include "codelets/round_trip.hpp"

namespace halograph::detail {
namespace {

struct Arguments {
  RoundTrip job;
  int at_once; ///< the blocks that the GPU holds
  int resident_sites;
};

/// A block's shared memory.
template <class Stored>
class Workbench {
public:
  using Real = RealFor<Stored>;
  static constexpr Real unit = Packet<Stored, 2>::unit;

  __device__ explicit Workbench(int n) : n_(n) {
    extern __shared__ Pair<double> dynamic_memory[];
    vectors_ = reinterpret_cast<Complex<Real>*>(dynamic_memory);
  }

  /// Two sets of eight.
  __device__ Complex<Real>* vector(int set, int direction) const {
    return vectors_ + (set * directions + direction) * n_;
  }

  /// X^-1, and then the links.
  __device__ Complex<Stored>* matrix(int i) const {
    return reinterpret_cast<Complex<Stored>*>(vector(2, 0)) + i * n_ * n_;
  }

  __device__ int matrix_bytes() const {
    return n_ * n_ * static_cast<int>(sizeof(Complex<Stored>));
  }

  /// By `threads`, of which this is number `thread`.
  __device__ void start_copy(int i, const void* from, int thread, int threads,
                             std::uint64_t policy) const {
    for (int at = 16 * thread; at < matrix_bytes(); at += 16 * threads) {
      ptx::start_copy(reinterpret_cast<char*>(matrix(i)) + at, static_cast<const char*>(from) + at,
                      policy);
    }
  }

  /// The thread's row of a product, over every `Stride`th column from `first` on. Each row starts
  /// at its own diagonal, so that a warp's reads miss each other's banks in either orientation.
  template <int Stride>
  __device__ Complex<Real> multiply(int i, bool adjoint, const Complex<Real>* by, int first) const {
    const auto row = static_cast<int>(threadIdx.x);
    const Complex<Stored>* entries = matrix(i) + (adjoint ? row * n_ : row);
    const int across = adjoint ? 1 : n_;
    Complex<Real> by_re{};
    Complex<Real> by_im{};
#pragma unroll 4
    for (int k = first; k < n_; k += Stride) {
      const int column = row + k < n_ ? row + k : row + k - n_;
      const Complex<Real> entry = widen(entries[column * across]);
      by_re = by_re + entry.re * by[column];
      by_im = by_im + entry.im * by[column];
    }
    const Complex<Real> turned{-by_im.im, by_im.re};
    return adjoint ? by_re - turned : by_re + turned;
  }

  /// The thread's row of X^-1 times the sum of set 1. It waits for the block on its way in.
  __device__ Complex<Real> invert(Real factor) const {
    const auto direction = static_cast<int>(threadIdx.y);
    __syncthreads();
    if (direction == 0) {
      vector(0, 0)[threadIdx.x] = factor * unit * total();
    }
    __syncthreads();
    vector(1, direction)[threadIdx.x] = multiply<directions>(0, false, vector(0, 0), direction);
    __syncthreads();
    return total();
  }

private:
  __device__ static Complex<Real> widen(Complex<Stored> entry) {
    Packet<Stored, 2> packet{};
    memcpy(packet.word, &entry, sizeof(entry));
    return packet[0];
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
  Complex<Real>* vectors_;
};

template <class Stored, int N>
__global__ void __launch_bounds__(max_stencil_threads, 1)
    eliminated_kernel(const __grid_constant__ Arguments arguments) {
  using Real = RealFor<Stored>;
  const RoundTrip& job = arguments.job;
  const StencilPlan& plan = job.hop.plan;
  const int n = N > 0 ? N : plan.n;
  const auto row = static_cast<int>(threadIdx.x);
  const auto d = static_cast<int>(threadIdx.y);
  const int site = site_of(plan, static_cast<int>(blockIdx.x));
  const Workbench<Stored> bench(n);

  // As in stencil.cu, a stale guard only costs work.
  if (job.hop.guard != nullptr && __syncthreads_or(row + d == 0 && *job.hop.guard == 0) != 0) {
    take_over_briefly();
    return;
  }
  const Leg<Stored> leg = find_leg<Stored>(job.hop, site, d);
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
    ptx::prefetch(find_leg<Stored>(job.hop, its_site, d).matrix, bench.matrix_bytes());
    if (d == 0) {
      ptx::prefetch(job.inverse<Stored>(its_site, nullptr).matrix, bench.matrix_bytes());
    }
  }

  const auto hop = [&](const Leg<Stored>& along) {
    return static_cast<Real>(along.sign(row, n)) *
           bench.template multiply<1>(1 + d, along.adjoint, bench.vector(0, d), 0);
  };
  bench.vector(1, d)[row] = hop(leg);
  const Leg<Stored> back = turned_round(leg, nullptr);
  bench.vector(0, d)[row] =
      -factor * static_cast<Real>(back.sign(row, n)) * bench.invert(inverse_factor);
  __syncthreads();
  share[row] = hop(back);
}

template <class Stored, int N>
__global__ void __launch_bounds__(max_stencil_threads, 2)
    kept_kernel(const __grid_constant__ Arguments arguments) {
  using Real = RealFor<Stored>;
  const RoundTrip& job = arguments.job;
  const StencilPlan& plan = job.hop.plan;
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

void launch_round_trip(const RoundTrip& job, bool second, CudaQueue& queue) {
  const StencilPlan& plan = job.hop.plan;
  const GpuTraits& gpu = queue.gpu();
  const KernelLaunch launch = round_trip_launch(plan, second ? 1 : legs);
  const auto kernel =
      find_kernel(plan, std::integer_sequence<int, 12, 48, 56, 64>{},
                  [&]<class Stored, int N>(Stored, Size<N>) {
                    return second ? kept_kernel<Stored, N> : eliminated_kernel<Stored, N>;
                  });
  const auto side_by_side = static_cast<int>(gpu.shared_bytes / launch.shared_bytes);
  queue.launch(kernel, launch,
               {.job = job,
                .at_once = side_by_side > 2 ? items_of(plan) : side_by_side * gpu.multiprocessors,
                .resident_sites = resident_sites(plan, gpu)});
}

} // namespace halograph::detail
