// A block takes a slab of columns of a site's five matrices. As in coarse_dslash.cu, a thread
// stands at one place in them, and its first loads are issued before the preceding kernel has
// ended.
//
// threadIdx.x counts packets down a column, in whole quads, and threadIdx.y columns. The forward
// sums run along a thread's way. The backward ones run across threads: each quad adds its four, one
// for each dimension, and leaves them in shared memory.

#include "codelets/dslash/packet.cuh"
#include "codelets/dslash/symmetric_dslash.hpp"

namespace halograph::detail {
namespace {

constexpr int kept = dimensions + 1;

struct Arguments {
  SymmetricDslash job;
  int slab;
  Divisor slabs;
  Divisor pairs; ///< N / 2
  int resident_sites;
};

/// Lane q of a quad gets the sum of its four `values[q]`.
template <class Real>
__device__ Complex<Real> add_across_quad(const Complex<Real> (&values)[4]) {
  const auto trade = [](Complex<Real> lower, Complex<Real> upper, int distance) {
    const bool is_upper = (threadIdx.x & distance) != 0;
    const Complex<Real> given = is_upper ? lower : upper;
    return (is_upper ? upper : lower) + Complex<Real>{__shfl_xor_sync(~0U, given.re, distance),
                                                      __shfl_xor_sync(~0U, given.im, distance)};
  };
  const Complex<Real> even = trade(values[0], values[2], 2);
  const Complex<Real> odd = trade(values[1], values[3], 2);
  return trade(even, odd, 1);
}

template <class Stored, int N>
__global__ void __launch_bounds__(max_dslash_threads, 1)
    symmetric_dslash_kernel(const __grid_constant__ Arguments arguments) {
  using Real = RealFor<Stored>;
  constexpr int width = packet_width(sizeof(Complex<Stored>), N);
  using Entries = Packet<Stored, width>;

  const SymmetricDslash& job = arguments.job;
  const DslashArgs& dslash = job.dslash;
  const DslashPlan& plan = dslash.plan;
  const int n = N > 0 ? N : plan.n;
  const auto down = static_cast<int>(blockDim.x);
  const auto groups = static_cast<int>(blockDim.y);
  const auto thread = static_cast<int>(threadIdx.y * blockDim.x + threadIdx.x);
  const int site = static_cast<int>(blockIdx.x) / arguments.slabs;
  const int part = static_cast<int>(blockIdx.x) % arguments.slabs;
  const int first = part * arguments.slab;
  const int end = min(first + arguments.slab, n);
  const int row = static_cast<int>(threadIdx.x) * width;

  __shared__ Complex<Real>* share[kept];
  extern __shared__ Pair<double> dynamic_memory[];
  auto* vectors = reinterpret_cast<Complex<Real>*>(dynamic_memory); // [kept + 1][n]
  auto* forward = vectors + (kept + 1) * n;                         // [groups][n]
  auto* backward = forward + groups * n;                            // [slab][down]

  unsigned of_site = plan.clover ? 1U << dimensions : 0; // the matrices that it takes
#pragma unroll
  for (int mu = 0; mu < dimensions; ++mu) {
    of_site |= job.takes(site, mu) ? 1U << mu : 0;
  }
  const unsigned taken = row < n ? of_site : 0;
  const std::uint64_t policy = ptx::cache_policy(site < arguments.resident_sites);
  int column = first + static_cast<int>(threadIdx.y);
  const Complex<Stored>* at =
      dslash.links.own<Complex<Stored>>(site, dimensions) + column * n + row;
  Entries packet[kept] = {};
  const auto load = [&](int m, unsigned wanted) {
    if ((wanted >> m & 1) != 0) {
      packet[m].load(at + m * n * n, policy);
    }
  };
#pragma unroll
  for (int m = 0; m < kept; ++m) {
    load(m, column < end ? taken : 0);
  }

  __shared__ Leg<Stored> leg[kept + 1];
  for (int m = thread; m <= kept; m += down * groups) {
    leg[m] = m < kept ? find_leg<Stored, true>(dslash, site, dimensions + m)
                      : job.back_from<Stored>(site);
    if (m < kept) {
      share[m] = m < dimensions ? job.share<Real>(m, plan.geometry.neighbour(site, dimensions + m))
                                : job.share<Real>(dimensions + part, site);
    }
  }
  __syncthreads();
  take_over();
  for (int i = thread; i < (kept + 1) * (n / 2); i += down * groups) {
    const int m = N > 0 ? i / (n / 2) : i / arguments.pairs;
    const auto factor = static_cast<Real>(factor_of(dslash, m < kept ? dimensions + m : 0));
    reinterpret_cast<Pair<Real>*>(vectors)[i] =
        leg[m].vector == nullptr ? Pair<Real>{}
                                 : load_pair(plan, leg[m], i - m * (n / 2), factor * Entries::unit);
  }
  const bool needed = is_needed(dslash);
  __syncthreads();
  if (!needed) {
    return;
  }

  Complex<Real> own[width];
#pragma unroll
  for (int w = 0; w < width; ++w) {
    own[w] = row < n ? vectors[kept * n + row + w] : Complex<Real>{};
  }
  Complex<Real> sum[width] = {};
  for (int base = first; base < end; base += groups, column += groups) {
    const unsigned wanted_next = column + groups < end ? taken : 0;
    at += groups * n;
    Complex<Real> back[dimensions] = {};
#pragma unroll
    for (int m = 0; m < kept; ++m) {
      const Complex<Real> number = column < end ? vectors[m * n + column] : Complex<Real>{};
#pragma unroll
      for (int w = 0; w < width; ++w) {
        sum[w] = multiply_add(packet[m][w], number, sum[w]);
        if (m < dimensions) {
          back[m] = multiply_add(conj(packet[m][w]), own[w], back[m]);
        }
      }
      load(m, wanted_next);
    }
    const Complex<Real> added = add_across_quad(back);
    if (column < end) {
      backward[(column - first) * down + threadIdx.x] = added;
    }
  }
#pragma unroll
  for (int w = 0; w < width && row < n; ++w) {
    forward[threadIdx.y * n + row + w] = sum[w];
  }
  __syncthreads();

  const auto total = [](const Complex<Real>* terms, int count, int pitch, bool negative) {
    Complex<Real> all{};
#pragma unroll 4
    for (int i = 0; i < count; ++i) {
      all = all + terms[i * pitch];
    }
    return negative ? -all : all;
  };
  for (int i = thread; i < n + dimensions * (end - first); i += down * groups) {
    if (i < n) {
      share[dimensions][i] =
          total(forward + i, groups, n, plan.dagger && chirality(i, n) < 0) +
          (part == 0 ? diagonal_number<Real>(dslash, offset_of(plan, site), i) : Complex<Real>{});
    } else {
      const int mu = (i - n) % dimensions;
      const int k = (i - n) / dimensions;
      share[mu][first + k] =
          total(backward + k * down + mu, (of_site >> mu & 1) != 0 ? down / 4 : 0, 4,
                !plan.dagger && chirality(first + k, n) < 0);
    }
  }
}

} // namespace

void launch_symmetric_dslash(const SymmetricDslash& job, const DslashShape& shape,
                             CudaQueue& queue) {
  const DslashPlan& plan = job.dslash.plan;
  const auto kernel = find_kernel(plan, TunedSizes{}, []<class Stored, int N>(Stored, Size<N>) {
    return &symmetric_dslash_kernel<Stored, N>;
  });
  queue.launch(kernel, symmetric_dslash_launch(plan, shape),
               {.job = job,
                .slab = shape.slab,
                .slabs = Divisor(divide_up(plan.n, shape.slab)),
                .pairs = Divisor(plan.n / 2),
                .resident_sites = resident_sites(plan, queue.gpu())});
}

template void launch_teams(const AddShares<double>&, int, CudaQueue&);
template void launch_teams(const AddShares<float>&, int, CudaQueue&);

} // namespace halograph::detail
