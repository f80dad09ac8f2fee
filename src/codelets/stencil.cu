// The stencil on a GPU. It does one flop a byte, so its whole job is to keep link loads in flight.
//
// A block writes some of one site's N outputs. A thread stands at one position in the matrices, and
// holds a packet from there of each of the nine legs: nine independent loads. Its first nine are
// issued before the preceding kernel has ended, since links do not depend on it. The vectors are
// staged in shared memory, and the threads' sums are added there in a fixed order.

#include "codelets/stencil.hpp"
#include "codelets/stencil_shape.hpp"
#include "codelets/team.cuh"

#include <cuda_runtime.h>

namespace halograph::detail {
namespace {

struct Arguments {
  Stencil stencil;
  Divisor slabs;      ///< blocks a site
  Divisor pairs;      ///< N / 2
  int resident_sites; ///< those whose links should stay in the L2 cache
};

/// `Width` numbers that follow each other down a column, as they come from memory.
template <class Stored, int Width>
struct Packet {
  using Real = RealFor<Stored>;
  static constexpr int words = Width * sizeof(Complex<Stored>) / 4;

  /// Fixed point is converted from the top bits of a word, which is far cheaper than from a short.
  static constexpr Real unit =
      std::is_integral_v<Stored> ? Real{1} / (std::int64_t{1} << (32 - 8 * sizeof(Stored))) : 1;

  unsigned word[words];

  /// Links are read once, so they bypass the L1 cache.
  __device__ void load(const Complex<Stored>* at, std::uint64_t policy) {
    if constexpr (words == 4) {
      asm volatile("ld.global.nc.L1::no_allocate.L2::cache_hint.v4.b32 {%0, %1, %2, %3}, [%4], %5;"
                   : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])
                   : "l"(at), "l"(policy));
    } else if constexpr (words == 2) {
      asm volatile("ld.global.nc.L1::no_allocate.L2::cache_hint.v2.b32 {%0, %1}, [%2], %3;"
                   : "=r"(word[0]), "=r"(word[1])
                   : "l"(at), "l"(policy));
    } else {
      asm volatile("ld.global.nc.L1::no_allocate.L2::cache_hint.b32 %0, [%1], %2;"
                   : "=r"(word[0])
                   : "l"(at), "l"(policy));
    }
  }

  /// Number `i`, in multiples of `unit`.
  __device__ Complex<Real> operator[](int i) const { return {part(2 * i), part(2 * i + 1)}; }

private:
  __device__ Real part(int i) const {
    if constexpr (std::is_same_v<Stored, double>) {
      return __hiloint2double(static_cast<int>(word[2 * i + 1]), static_cast<int>(word[2 * i]));
    } else if constexpr (std::is_same_v<Stored, float>) {
      return __uint_as_float(word[i]);
    } else if constexpr (std::is_same_v<Stored, std::int16_t>) {
      return static_cast<float>(
          static_cast<int>(i % 2 == 0 ? word[i / 2] << 16 : word[i / 2] & 0xFFFF0000U));
    } else {
      return static_cast<float>(static_cast<int>(__byte_perm(word[i / 4], 0, i % 4 << 12 | 0x444)));
    }
  }
};

/// Links that are read in a cycle longer than the L2 cache would each be evicted just before their
/// next use. Sending most of them out first lets the rest, and the vectors, stay.
__device__ std::uint64_t cache_policy(bool resident) {
  std::uint64_t policy = 0;
  if (resident) {
    asm("createpolicy.fractional.L2::evict_normal.b64 %0, 1.0;" : "=l"(policy));
  } else {
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  }
  return policy;
}

/// `N` is 0 in the general kernel, which takes it from the plan.
///
/// threadIdx.x counts packets down a column, and threadIdx.y columns. The operator sums over
/// columns, so a block takes a slab of rows; its adjoint sums over rows, and takes a slab of
/// columns.
template <class Stored, int N, bool Dagger>
__global__ void __launch_bounds__(max_stencil_threads, 1)
    stencil_kernel(const __grid_constant__ Arguments arguments) {
  using Real = RealFor<Stored>;
  constexpr int width = packet_width(sizeof(Complex<Stored>), N);
  using Links = Packet<Stored, width>;
  constexpr int outputs = Dagger ? 1 : width; // of a thread

  const Stencil& stencil = arguments.stencil;
  const int n = N > 0 ? N : stencil.plan.n;
  const int thread = static_cast<int>(threadIdx.y * blockDim.x + threadIdx.x);
  const int threads = static_cast<int>(blockDim.x * blockDim.y);

  __shared__ Leg<Stored> leg[legs];
  __shared__ std::int64_t site_offset;
  __shared__ int shared_site;
  extern __shared__ Pair<double> dynamic_memory[];
  auto* vectors = reinterpret_cast<Complex<Real>*>(dynamic_memory); // [legs][n]
  auto* partial = vectors + legs * n;                               // [groups][slab + 1]

  // The guard is read before the preceding kernel has ended, and may be stale. Within a loop it
  // only ever falls, so the worst that can come of that is work that is not needed.
  const bool needed = thread > 0 || stencil.guard == nullptr || *stencil.guard != 0;
  for (int l = thread; l < legs; l += threads) {
    const int site = site_of(stencil.plan, static_cast<int>(blockIdx.x) / arguments.slabs);
    if (site != no_site) {
      leg[l] = find_leg<Stored>(stencil, site, l);
    }
    if (l == 0) {
      shared_site = needed ? site : no_site;
    }
  }
  __syncthreads();
  const int site = shared_site;
  if (site == no_site) {
    take_over_briefly();
    return;
  }

  // The threads of a group share their outputs with the other groups, and take turns at the sum.
  const int slab = static_cast<int>(Dagger ? blockDim.y : blockDim.x * width);
  const int first_output = static_cast<int>(blockIdx.x) % arguments.slabs * slab;
  const int my_output = static_cast<int>(Dagger ? threadIdx.y : threadIdx.x * width);
  const int groups = static_cast<int>(Dagger ? blockDim.x : blockDim.y);
  const int group = static_cast<int>(Dagger ? threadIdx.x : threadIdx.y);
  const int step = Dagger ? groups * width : groups;
  int term = Dagger ? group * width : group;
  const auto offset = [&] {
    return Dagger ? (first_output + my_output) * n + term : term * n + first_output + my_output;
  };

  const std::uint64_t policy = cache_policy(site < arguments.resident_sites);
  Links packet[legs] = {};
  const auto load = [&](int l) {
    if (const Complex<Stored>* matrix = leg[l].matrix; matrix != nullptr) {
      packet[l].load(matrix + offset(), policy);
    }
  };
#pragma unroll
  for (int l = 0; l < legs; ++l) {
    load(l);
  }
  if (thread == 0) {
    site_offset = offset_of(stencil.plan, site);
  }
  take_over();

  for (int i = thread; i < legs * (n / 2); i += threads) {
    const int l = N > 0 ? i / (n / 2) : i / arguments.pairs;
    reinterpret_cast<Pair<Real>*>(vectors)[i] =
        leg[l].matrix == nullptr
            ? Pair<Real>{}
            : load_pair(stencil.plan, leg[l], i - l * (n / 2),
                        static_cast<Real>(factor_of(stencil, l)) * Links::unit);
  }
  __syncthreads();

  const auto diagonal = [&](int i) {
    return diagonal_part<Real>(stencil, site_offset, 2 * first_output + i);
  };
  const Real first_diagonal = thread < 2 * slab ? diagonal(thread) : 0; // arrives during the sums

  Complex<Real> sum[outputs] = {};
  for (bool more = true; more;) {
    const Complex<Real>* vector = vectors + term;
    term += step;
    more = term < n;
#pragma unroll
    for (int l = 0; l < legs; ++l) {
#pragma unroll
      for (int w = 0; w < width; ++w) {
        if constexpr (Dagger) {
          sum[0] = multiply_add(conj(packet[l][w]), vector[l * n + w], sum[0]);
        } else {
          sum[w] = multiply_add(packet[l][w], vector[l * n], sum[w]);
        }
      }
      if (more) {
        load(l);
      }
    }
  }

  const int pitch = Dagger ? slab + 1 : slab; // so that a warp's stores miss each other's banks
#pragma unroll
  for (int w = 0; w < outputs; ++w) {
    partial[group * pitch + my_output + w] = sum[w];
  }
  __syncthreads();
  for (int i = thread; i < 2 * slab; i += threads) {
    Real total = i == thread ? first_diagonal : diagonal(i);
#pragma unroll 8
    for (int g = 0; g < groups; ++g) {
      total += reinterpret_cast<const Real*>(partial)[2 * g * pitch + i];
    }
    static_cast<Real*>(stencil.out)[site_offset + 2 * first_output + i] = total;
  }
}

using Kernel = void (*)(Arguments);

/// The one place where run-time values become template arguments.
template <class Stored, int... Tuned>
Kernel find_kernel(int n, bool dagger, std::integer_sequence<int, Tuned...> /*tuned*/) {
  const auto for_n = [&]<int N>() -> Kernel {
    return dagger ? stencil_kernel<Stored, N, true> : stencil_kernel<Stored, N, false>;
  };
  Kernel kernel = for_n.template operator()<0>();
  ((kernel = n == Tuned ? for_n.template operator()<Tuned>() : kernel), ...);
  return kernel;
}

} // namespace

void launch_stencil(const Stencil& stencil, std::optional<StencilShape> tuned, CudaQueue& queue) {
  const StencilPlan& plan = stencil.plan;
  const StencilShape shape = tuned ? *tuned : choose_shape(plan, queue.gpu());
  const Kernel kernel = with_storage(plan.links, [&]<class Stored>(Stored) {
    return find_kernel<Stored>(plan.n, plan.dagger, TunedSizes{});
  });
  queue.launch(kernel, launch_for(plan, shape),
               {.stencil = stencil,
                .slabs = Divisor(plan.n / shape.slab),
                .pairs = Divisor(plan.n / 2),
                .resident_sites = resident_sites(plan, queue.gpu())});
}

} // namespace halograph::detail
