// The stencil for several sources on a GPU, as matrix products on the tensor cores.
//
// A warp writes 16 rows of one site for 16 sources. A step takes 8 columns of one leg, and its
// operands go from memory straight into the registers that the instruction wants them in, a few
// steps ahead of their use. The instruction does not care which rows and columns it is given, so a
// lane gives it neighbouring ones: a 2 x 2 block of the matrix, and a pair from each of two
// sources.

#include "codelets/packet.cuh"

namespace halograph::detail {
namespace {

constexpr int tile_rows = 16;
constexpr int tile_sources = 16;
constexpr int step_columns = 8;
constexpr int most_warps = 4;

struct Arguments {
  Stencil stencil;
  Divisor row_tiles;
  Divisor source_tiles;
  Divisor steps; ///< a leg
  int resident_sites;
};

/// A lane's entries of an operand. TF32 has 11 bits, so a float is split into two such numbers.
template <class Real, int Size>
struct Operand {
  Real high[Size];
  Real low[Size];

  __device__ void set(int i, Real value) {
    high[i] = value;
    if constexpr (std::is_same_v<Real, float>) {
      high[i] = __uint_as_float(__float_as_uint(value) & 0xFFFFE000U);
      low[i] = value - high[i];
    }
  }
};

/// What a lane has fetched for one step.
template <class Stored>
struct Step {
  using Real = RealFor<Stored>;

  Packet<Stored, 2> links[2]; ///< from two stored columns
  Pair<Real> vectors[2];
};

/// A lane's part of the tile: for each 8 sources, two rows of two sources.
template <class Stored>
struct Sums {
  using Real = RealFor<Stored>;

  Real re[2][4];
  Real im[2][4];

  /// The tensor cores round towards zero, so they sum only one step, smallest terms first.
  __device__ void add(const Step<Stored>& step, const Leg<Stored>& leg, Real factor, int row,
                      int column, int n, int halves) {
    Operand<Real, 4> a_re;
    Operand<Real, 4> a_im;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const Complex<Real> entry =
          leg.adjoint ? conj(step.links[i % 2][i / 2]) : step.links[i / 2][i % 2];
      a_re.set(i, entry.re);
      a_im.set(i, entry.im);
    }
    const auto by = [&](int k) { return leg.sign(k, n) > 0 ? factor : -factor; };
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (half == halves) {
        break;
      }
      const Complex<Real> v[2] = {by(column) * step.vectors[half].first,
                                  by(column + 1) * step.vectors[half].second};
      Operand<Real, 2> b_re;
      Operand<Real, 2> b_im;
      Operand<Real, 2> b_minus_im;
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        b_re.set(i, v[i].re);
        b_im.set(i, v[i].im);
        b_minus_im.set(i, -v[i].im);
      }
      Real step_re[4] = {};
      Real step_im[4] = {};
      const auto multiply = [&](auto a, auto b) {
        ptx::multiply_add(step_re, a_re.*a, b_re.*b);
        ptx::multiply_add(step_im, a_re.*a, b_im.*b);
        ptx::multiply_add(step_re, a_im.*a, b_minus_im.*b);
        ptx::multiply_add(step_im, a_im.*a, b_re.*b);
      };
      using A = Operand<Real, 4>;
      using B = Operand<Real, 2>;
      if constexpr (std::is_same_v<Real, float>) {
        if constexpr (sizeof(Stored) > 1) { // or `high` is all
          multiply(&A::low, &B::high);
        }
        multiply(&A::high, &B::low);
      }
      multiply(&A::high, &B::high);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const Real sign = leg.sign(row + i / 2, n) > 0 ? 1 : -1;
        re[half][i] += sign * step_re[i];
        im[half][i] += sign * step_im[i];
      }
    }
  }
};

template <class Stored, bool FixedHalo>
__global__ void __launch_bounds__(most_warps* Warp::size, sizeof(Stored) == 8 ? 3 : 4)
    wide_kernel(const __grid_constant__ Arguments arguments) {
  using Real = RealFor<Stored>;
  constexpr int ahead = sizeof(Stored) == 8 ? 2 : 3;
  const Stencil& stencil = arguments.stencil;
  const StencilPlan& plan = stencil.plan;
  const int n = plan.n;
  const auto lane = static_cast<int>(threadIdx.x);
  const auto warp = static_cast<int>(blockIdx.x * blockDim.y + threadIdx.y);
  const int row = warp % arguments.row_tiles * tile_rows + lane / 4 * 2;
  const int first_source = warp / arguments.row_tiles % arguments.source_tiles * tile_sources;
  const int halves = plan.sources > first_source + tile_sources / 2 ? 2 : 1;
  const int item = warp / arguments.row_tiles / arguments.source_tiles;
  const int site = item < items_of(plan) ? site_of(plan, item) : no_site;

  // The two hops of a dimension follow each other. With symmetric links, the neighbouring site then
  // reads the same matrix at about the same time, and one of the two finds it in the cache.
  struct Taken {
    Leg<Stored> leg;
    Real factor;
  };
  __shared__ Taken of_warp[most_warps][legs];
  Taken* taken = of_warp[threadIdx.y];
  const int mine = lane < directions ? lane / 2 + lane % 2 * dimensions : clover_leg;
  const Leg<Stored> found =
      site != no_site && lane < legs ? find_leg<Stored>(stencil, site, mine) : Leg<Stored>{};
  const unsigned finders = __ballot_sync(~0U, found.matrix != nullptr);
  if (found.matrix != nullptr) {
    taken[__popc(finders & ((1U << lane) - 1))] = {
        found, static_cast<Real>(factor_of(stencil, mine)) * Packet<Stored, 2>::unit};
  }
  __syncwarp();
  take_over();
  if (site == no_site) {
    return;
  }

  const int steps = __popc(finders) * arguments.steps.value();
  const std::uint64_t policy = ptx::cache_policy(plan.symmetric || site < arguments.resident_sites);
  const auto column_of = [&](int s) { return s % arguments.steps * step_columns + lane % 4 * 2; };
  const auto fetch = [&](int s, Step<Stored>& step) {
    const Leg<Stored>& leg = taken[s / arguments.steps].leg;
    const int column = column_of(s);
    step = {};
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      if (column < n && row < n) {
        step.links[i].load(
            leg.matrix + (leg.adjoint ? (row + i) * n + column : (column + i) * n + row), policy);
      }
      if (const int source = first_source + 8 * i + lane / 4; column < n && source < plan.sources) {
        step.vectors[i] = read_pair<FixedHalo>(plan, leg.of_source(source), column / 2);
      }
    }
  };
  Step<Stored> ring[ahead];
#pragma unroll
  for (int s = 0; s < ahead; ++s) {
    if (s < steps) {
      fetch(s, ring[s]);
    }
  }
  Sums<Stored> sums{};
  for (int first = 0; first < steps; first += ahead) {
#pragma unroll
    for (int i = 0; i < ahead; ++i) {
      if (const int s = first + i; s < steps) {
        const Taken& now = taken[s / arguments.steps];
        sums.add(ring[i], now.leg, now.factor, row, column_of(s), n, halves);
        if (s + ahead < steps) {
          fetch(s + ahead, ring[i]);
        }
      }
    }
  }

  const std::int64_t first_offset = offset_of(plan, site);
  const std::int64_t pitch = source_pitch(plan, site);
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    if (const int source = first_source + j / 2 * 8 + lane % 4 * 2 + j % 2;
        row < n && source < plan.sources) {
      const std::int64_t offset = first_offset + source * pitch;
      const auto number = [&](int r) {
        return diagonal_number<Real>(stencil, offset, row + r) +
               Complex<Real>{sums.re[j / 2][2 * r + j % 2], sums.im[j / 2][2 * r + j % 2]};
      };
      static_cast<Pair<Real>*>(stencil.out)[offset / 4 + row / 2] = {number(0), number(1)};
    }
  }
}

} // namespace

void launch_wide_stencil(const Stencil& stencil, CudaQueue& queue) {
  const StencilPlan& plan = stencil.plan;
  const int row_tiles = divide_up(plan.n, tile_rows);
  const int source_tiles = divide_up(plan.sources, tile_sources);
  const int warps = row_tiles % 3 == 0 ? 3 : most_warps; // those of a block share their vectors
  const bool fixed_halo = is_fixed(plan.halo) && !plan.ghost_hops.empty();
  const auto kernel = with_storage(plan.links, [&]<class Stored>(Stored) {
    return fixed_halo ? wide_kernel<Stored, sizeof(Stored) < 8> : wide_kernel<Stored, false>;
  });
  const int blocks = divide_up(items_of(plan) * source_tiles * row_tiles, warps);
  queue.launch(kernel,
               {.grid = {static_cast<unsigned>(blocks), 1, 1},
                .block = {Warp::size, static_cast<unsigned>(warps), 1},
                .starts_early = true},
               {.stencil = stencil,
                .row_tiles = Divisor(row_tiles),
                .source_tiles = Divisor(source_tiles),
                .steps = Divisor(divide_up(plan.n, step_columns)),
                .resident_sites = resident_sites(plan, queue.gpu())});
}

} // namespace halograph::detail
