// The dslash on a GPU. It does one flop a byte, so its whole job is to keep link loads in flight.
//
// A block writes some of one site's N outputs. A thread stands at one position in the matrices, and
// holds a packet from there of each of the nine legs: nine independent loads. Its first nine are
// issued before the preceding kernel has ended, since links do not depend on it. The vectors are
// staged in shared memory, and the threads' sums are added there in a fixed order.
//
// In an exterior, most sites have one leg. There a thread holds a few packets of one matrix at a
// time, and a block goes through only the legs that it has.

#include "codelets/dslash/packet.cuh"

namespace halograph::detail {
namespace {

struct Arguments {
  DslashArgs dslash;
  Divisor slabs;      ///< blocks a site
  Divisor pairs;      ///< N / 2
  int resident_sites; ///< those whose links should stay in the L2 cache
};

/// `N` is 0 in the general kernel, which takes it from the plan.
///
/// threadIdx.x counts packets down a column, threadIdx.y columns, and threadIdx.z sites. The
/// operator sums over columns, so a block takes a slab of rows; its adjoint sums over rows, and
/// takes a slab of columns. Here `Dagger` says which legs are taken: those that multiply by an
/// adjoint, or the rest.
template <class Stored, int N, bool Dagger, bool Exterior>
__global__ void __launch_bounds__(max_dslash_threads, 1)
    coarse_dslash_kernel(const __grid_constant__ Arguments arguments) {
  using Real = RealFor<Stored>;
  constexpr int width = packet_width(sizeof(Complex<Stored>), N);
  using Links = Packet<Stored, width>;
  constexpr int outputs = Dagger ? 1 : width; // of a thread

  const DslashArgs& dslash = arguments.dslash;
  const int n = N > 0 ? N : dslash.plan.n;
  const int thread = static_cast<int>(threadIdx.y * blockDim.x + threadIdx.x);
  const int threads = static_cast<int>(blockDim.x * blockDim.y);

  // The threads of a group share their outputs with the other groups, and take turns at the sum.
  const int slab = static_cast<int>(Dagger ? blockDim.y : blockDim.x * width);
  const int groups = static_cast<int>(Dagger ? blockDim.x : blockDim.y);

  constexpr int sites = sites_a_block(sizeof(Complex<Stored>), N);
  const int own = sites > 1 ? static_cast<int>(threadIdx.z) : 0;
  const int item = static_cast<int>(blockIdx.x) / arguments.slabs * sites + own;
  struct OfSite {
    Leg<Stored> leg[legs];
    std::int64_t offset;
    int site;
  };
  __shared__ OfSite of_site[sites];
  Leg<Stored>* leg = of_site[own].leg;
  std::int64_t& site_offset = of_site[own].offset;
  int& shared_site = of_site[own].site;
  extern __shared__ Pair<double> dynamic_memory[];
  auto* vectors = reinterpret_cast<Complex<Real>*>(dynamic_memory) +
                  own * stencil_numbers(n, {slab, groups}); // [legs][n]
  auto* partial = vectors + legs * n;                       // [groups][slab + 1]

  // The guard is read before the preceding kernel has ended, and may be stale. Within a loop it
  // only ever falls, so the worst that can come of that is work that is not needed.
  const bool needed = thread > 0 || is_needed(dslash);
  for (int l = thread; l < legs; l += threads) {
    const int site =
        sites == 1 || item < items_of(dslash.plan) ? site_of(dslash.plan, item) : no_site;
    if (site != no_site) {
      const Leg<Stored> found = find_leg<Stored, true>(dslash, site, l);
      leg[l] = found.adjoint == Dagger ? found : Leg<Stored>{};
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

  const int first_output = static_cast<int>(blockIdx.x) % arguments.slabs * slab;
  const int my_output = static_cast<int>(Dagger ? threadIdx.y : threadIdx.x * width);
  const int group = static_cast<int>(Dagger ? threadIdx.x : threadIdx.y);
  const int step = Dagger ? groups * width : groups;
  const int first_term = Dagger ? group * width : group;
  const auto offset = [&](int term) {
    return Dagger ? (first_output + my_output) * n + term : term * n + first_output + my_output;
  };

  const std::uint64_t policy = ptx::cache_policy(site < arguments.resident_sites);
  Links packet[legs] = {};
  const auto load = [&](int l, int term) {
    if (const Complex<Stored>* matrix = leg[l].matrix; matrix != nullptr) {
      packet[l].load(matrix + offset(term), policy);
    }
  };
  if constexpr (!Exterior) {
#pragma unroll
    for (int l = 0; l < legs; ++l) {
      load(l, first_term);
    }
  }
  if (thread == 0) {
    site_offset = offset_of(dslash.plan, site);
  }
  take_over();

  for (int i = thread; i < legs * (n / 2); i += threads) {
    const int l = N > 0 ? i / (n / 2) : i / arguments.pairs;
    reinterpret_cast<Pair<Real>*>(vectors)[i] =
        leg[l].matrix == nullptr ? Pair<Real>{}
                                 : load_pair(dslash.plan, leg[l], i - l * (n / 2),
                                             static_cast<Real>(factor_of(dslash, l)) * Links::unit);
  }
  __syncthreads();

  const auto diagonal = [&](int i) {
    return diagonal_part<Real>(dslash, site_offset, 2 * first_output + i);
  };
  const Real first_diagonal = thread < 2 * slab ? diagonal(thread) : 0; // arrives during the sums

  Complex<Real> sum[outputs] = {};
  const auto add = [&](const Links& links, const Complex<Real>* vector) {
#pragma unroll
    for (int w = 0; w < width; ++w) {
      if constexpr (Dagger) {
        sum[0] = multiply_add(conj(links[w]), vector[w], sum[0]);
      } else {
        sum[w] = multiply_add(links[w], vector[0], sum[w]);
      }
    }
  };
  if constexpr (Exterior) {
    constexpr int batch = 3; // loads in flight
#pragma unroll 1
    for (int l = 0; l < directions; ++l) {
      const Complex<Stored>* matrix = leg[l].matrix;
      for (int term = first_term; matrix != nullptr && term < n; term += batch * step) {
#pragma unroll
        for (int b = 0; b < batch; ++b) {
          if (term + b * step < n) {
            packet[b].load(matrix + offset(term + b * step), policy);
          }
        }
#pragma unroll
        for (int b = 0; b < batch; ++b) {
          if (term + b * step < n) {
            add(packet[b], vectors + l * n + term + b * step);
          }
        }
      }
    }
  } else {
    int term = first_term;
    for (bool more = true; more;) {
      const Complex<Real>* vector = vectors + term;
      term += step;
      more = term < n;
#pragma unroll
      for (int l = 0; l < legs; ++l) {
        add(packet[l], vector + l * n);
        if (more) {
          load(l, term);
        }
      }
    }
  }

  const int pitch = Dagger ? slab + 1 : slab; // so that a warp's stores miss each other's banks
#pragma unroll
  for (int w = 0; w < outputs; ++w) {
    partial[group * pitch + my_output + w] = sum[w];
  }
  __syncthreads();
  const bool mirrored = dslash.plan.dagger != Dagger;
  for (int i = thread; i < 2 * slab; i += threads) {
    const bool negative = mirrored && chirality(first_output + i / 2, n) < 0;
    Real total = i == thread ? first_diagonal : diagonal(i);
    total = negative ? -total : total;
#pragma unroll 8
    for (int g = 0; g < groups; ++g) {
      total += reinterpret_cast<const Real*>(partial)[2 * g * pitch + i];
    }
    static_cast<Real*>(dslash.out)[site_offset + 2 * first_output + i] = negative ? -total : total;
  }
}

void launch_legs(const DslashArgs& dslash, bool adjoint, std::optional<DslashShape> tuned,
                 CudaQueue& queue) {
  DslashPlan plan = dslash.plan;
  plan.dagger = adjoint;
  const DslashShape shape = tuned ? *tuned : choose_shape(plan, queue.gpu());
  const auto kernel = find_kernel(plan, TunedSizes{}, [&]<class Stored, int N>(Stored, Size<N>) {
    const auto of = [&]<bool Exterior>(std::bool_constant<Exterior>) {
      return adjoint ? coarse_dslash_kernel<Stored, N, true, Exterior>
                     : coarse_dslash_kernel<Stored, N, false, Exterior>;
    };
    return is_exterior(plan) ? of(std::true_type{}) : of(std::false_type{});
  });
  queue.launch(kernel, launch_for(plan, shape),
               {.dslash = dslash,
                .slabs = Divisor(plan.n / shape.slab),
                .pairs = Divisor(plan.n / 2),
                .resident_sites = resident_sites(plan, queue.gpu())});
}

} // namespace

void launch_coarse_dslash(const DslashArgs& dslash, std::optional<DslashShape> tuned,
                          CudaQueue& queue) {
  const DslashPlan& plan = dslash.plan;
  if (!plan.symmetric) {
    launch_legs(dslash, plan.dagger, tuned, queue);
    return;
  }
  launch_legs(dslash, false, std::nullopt, queue);
  if (plan.inner_hops || !plan.ghost_hops.empty()) { // the backward hops
    DslashArgs rest = dslash;
    rest.plan.clover = false;
    rest.addend = dslash.out;
    launch_legs(rest, true, std::nullopt, queue);
  }
}

} // namespace halograph::detail
