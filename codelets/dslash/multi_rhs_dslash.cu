// The dslash for several sources on a GPU, as matrix products on the tensor cores.
//
// A step takes 8 columns of one leg, for all rows and sources of the block. The warps share out the
// steps, and add their sums at the end in a fixed order. A step's operands go from memory straight
// into registers while the step before it is multiplied. The instruction does not care which rows
// and columns it is given, so a lane gives it neighbouring ones: a 2 x 2 block from each tile of
// the matrix, and a pair from one source of each tile of sources.

#include "codelets/dslash/multi_rhs_dslash.hpp"
#include "codelets/dslash/tile_product.cuh"

namespace halograph::detail {
namespace {

struct Arguments {
  DslashArgs dslash;
  Divisor slabs;   ///< of rows
  Divisor batches; ///< of sources
  Divisor steps;   ///< a leg
  Divisor warps;
  int resident_sites;
};

template <class Stored>
struct Taken {
  Leg<Stored> leg;
  RealFor<Stored> factor;
};

/// How a leg differs from a plain product: M^+ v is conj(M^T conj(v)), and G stands on both sides
/// of a mirrored one. Sums are kept as the present leg gives them, so that a step only adds.
enum Frame : unsigned { conjugated = 1, mirrored = 2 };

/// A lane's operands of one step, for so many tiles of rows and of sources.
template <class Stored, int Rows, int Sources>
struct Step {
  typename TileProduct<Stored>::Entry entries[Rows][4];
  Complex<RealFor<Stored>> numbers[Sources][2];
};

/// Walks through the steps. What lies past the end of a matrix is not loaded: its rows and sources
/// are never stored, and its columns are multiplied by zero.
template <class Stored, int Rows, int Sources>
class Reader {
public:
  using Real = RealFor<Stored>;

  __device__ Reader(const DslashPlan& plan, int row, int source, std::uint64_t policy)
      : plan_(&plan), row_(row), source_(source), policy_(policy) {}

  __device__ void enter(const Taken<Stored>* taken, int step) {
    const Leg<Stored>& leg = taken->leg;
    const int n = plan_->n;
    taken_ = taken;
    factor_ = taken->factor;
    frame_ = (leg.adjoint ? conjugated : 0) | (leg.mirrored ? mirrored : 0);
    is_fixed_ = leg.from_ghost && is_fixed(plan_->halo);
    column_ = step * tile_columns + own_column();
    at_ = leg.matrix + (leg.adjoint ? row_ * n + column_ : column_ * n + row_);
#pragma unroll
    for (int s = 0; s < Sources; ++s) {
      vectors_[s] = leg.of_source(min(source_ + s * tile_sources, plan_->sources - 1)).vector;
    }
  }

  __device__ void advance() {
    column_ += tile_columns;
    at_ += tile_columns * (is_adjoint() ? 1 : plan_->n);
    if (column_ - own_column() >= plan_->n) {
      enter(taken_ + 1, 0);
    }
  }

  __device__ void fetch() {
    const int n = plan_->n;
    const auto down = static_cast<unsigned>(tile_rows * (is_adjoint() ? n : 1));
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (column_ < n && row_ + r * tile_rows < n) {
        links_[r][0].load(at_ + r * down, policy_);
        links_[r][1].load(at_ + (r * down + n), policy_);
      }
    }
    const auto read = [&](bool from_ghost) {
#pragma unroll
      for (int s = 0; s < Sources; ++s) {
        __builtin_assume(__isGlobal(vectors_[s]));
        const Leg<Stored> leg{nullptr, vectors_[s], 0, from_ghost, false, false};
        pairs_[s] = read_pair(*plan_, leg, min(column_, n - 2) >> 1);
      }
    };
    is_fixed_ ? read(true) : read(false);
  }

  [[nodiscard]] __device__ unsigned frame() const { return frame_; }

  /// Frees the registers that were loaded, for the next step.
  [[nodiscard]] __device__ Step<Stored, Rows, Sources> unpack() const {
    const int n = plan_->n;
    Step<Stored, Rows, Sources> step;
#pragma unroll
    for (int k = 0; k < 4 * Rows; ++k) {
      const auto& links = links_[k / 4];
      step.entries[k / 4][k % 4] = is_adjoint()
                                       ? TileProduct<Stored>::entry(links[k % 2], k / 2 % 2)
                                       : TileProduct<Stored>::entry(links[k / 2 % 2], k % 2);
    }
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const bool negative = (frame_ & mirrored) != 0 && chirality(column_ + i, n) < 0;
      const Real by_re = column_ >= n ? 0 : negative ? -factor_ : factor_;
      const Real by_im = is_adjoint() ? -by_re : by_re;
#pragma unroll
      for (int s = 0; s < Sources; ++s) {
        const Complex<Real> number = i == 0 ? pairs_[s].first : pairs_[s].second;
        step.numbers[s][i] = {by_re * number.re, by_im * number.im};
      }
    }
    return step;
  }

private:
  __device__ static int own_column() { return static_cast<int>(threadIdx.x % 4 * 2); }
  [[nodiscard]] __device__ bool is_adjoint() const { return (frame_ & conjugated) != 0; }

  const DslashPlan* plan_;
  int row_;
  int source_;
  std::uint64_t policy_;

  const Taken<Stored>* taken_;
  Real factor_;
  unsigned frame_;
  bool is_fixed_;
  int column_;
  const Complex<Stored>* at_;
  const void* vectors_[Sources];

  Packet<Stored, 2> links_[Rows][2] = {}; ///< from two stored columns
  Pair<Real> pairs_[Sources];
};

/// A lane's part of its warp's sums: from each tile, two rows of two sources.
template <class Stored, int Rows, int Sources>
class Sums {
public:
  using Real = RealFor<Stored>;
  using Product = TileProduct<Stored>;

  __device__ Sums(int row, int n) : row_(row), n_(n) {}

  __device__ void add(const Step<Stored, Rows, Sources>& step) {
#pragma unroll
    for (int k = 0; k < Rows * Sources; ++k) {
      const typename Product::Left a(step.entries[k / Sources]);
      const typename Product::Right b(step.numbers[k % Sources]);
      if constexpr (std::is_same_v<Real, double>) {
        Product::add(tiles_[k], a, b);
      } else { // the tensor cores round these towards zero, so they sum only one step
        TileSums<Real> product{};
        Product::add(product, a, b);
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          tiles_[k].re[i] += product.re[i];
          tiles_[k].im[i] += product.im[i];
        }
      }
    }
  }

  /// Leaves them at `to[source * pitch + row / 2]`, counting from the block's first.
  __device__ void store(Pair<Real>* to, int pitch) {
    turn_to(0);
    to += threadIdx.x % 4 * 2 * pitch + threadIdx.x / 4;
#pragma unroll
    for (int k = 0; k < Rows * Sources; ++k) {
      const TileSums<Real>& tile = tiles_[k];
#pragma unroll
      for (int j = 0; j < 2; ++j) {
        to[(k % Sources * tile_sources + j) * pitch + k / Sources * tile_rows / 2] = {
            {tile.re[j], tile.im[j]}, {tile.re[2 + j], tile.im[2 + j]}};
      }
    }
  }

  __device__ void turn_to(unsigned frame) {
    if (const unsigned change = frame ^ frame_; change != 0) {
      frame_ = frame;
#pragma unroll
      for (int k = 0; k < 4 * Rows * Sources; ++k) {
        const int row = row_ + k / 4 / Sources * tile_rows + k / 2 % 2;
        const Real sign = (change & mirrored) != 0 && chirality(row, n_) < 0 ? -1 : 1;
        tiles_[k / 4].re[k % 4] *= sign;
        tiles_[k / 4].im[k % 4] *= (change & conjugated) != 0 ? -sign : sign;
      }
    }
  }

private:
  int row_;
  int n_;
  unsigned frame_ = 0;
  TileSums<Real> tiles_[Rows * Sources] = {};
};

/// That a multiprocessor should hold of the largest, going by the registers that the sums take.
constexpr int blocks_at_once(int real_bytes, int tiles) {
  const int registers = 2 * real_bytes * tiles;
  return (registers <= 16 ? 3 : registers <= 48 ? 2 : 1) - real_bytes / 8;
}

template <class Stored, int Rows, int Sources>
__global__ void __launch_bounds__(most_multi_rhs_groups* Warp::size,
                                  blocks_at_once(sizeof(RealFor<Stored>), Rows* Sources))
    multi_rhs_dslash_kernel(const __grid_constant__ Arguments arguments) {
  using Real = RealFor<Stored>;
  const DslashArgs& dslash = arguments.dslash;
  const DslashPlan& plan = dslash.plan;
  const auto block = static_cast<int>(blockIdx.x);
  const auto warps = static_cast<int>(blockDim.y);
  const auto thread = static_cast<int>(threadIdx.y * Warp::size + threadIdx.x);
  const int first_row = block % arguments.slabs * Rows * tile_rows;
  const int first_source = block / arguments.slabs % arguments.batches * Sources * tile_sources;
  const int site = site_of(plan, block / arguments.slabs / arguments.batches);
  if (site == no_site) {
    take_over();
    return;
  }

  // The two hops of a dimension follow each other. With symmetric links, the neighbouring site then
  // reads the same matrix at about the same time, and one of the two finds it in the cache.
  __shared__ Taken<Stored> taken[legs];
  __shared__ int legs_taken;
  if (thread < Warp::size) {
    const int mine = thread < directions ? thread / 2 + thread % 2 * dimensions : clover_leg;
    const auto factor = static_cast<Real>(factor_of(dslash, mine)) * TileProduct<Stored>::unit;
    const Leg<Stored> found = thread < legs ? find_leg<Stored>(dslash, site, mine) : Leg<Stored>{};
    const unsigned finders = __ballot_sync(~0U, found.matrix != nullptr);
    if (found.matrix != nullptr) {
      taken[__popc(finders & ((1U << thread) - 1))] = {found, factor};
    }
    if (thread == 0) {
      legs_taken = __popc(finders);
    }
  }
  __syncthreads();
  take_over();

  const int steps = legs_taken * arguments.steps.value();
  const int first = steps * static_cast<int>(threadIdx.y) / arguments.warps;
  const int count = steps * static_cast<int>(threadIdx.y + 1) / arguments.warps - first;
  const auto quad = static_cast<int>(threadIdx.x / 4);
  Sums<Stored, Rows, Sources> sums(first_row + 2 * quad, plan.n);
  if (count > 0) {
    Reader<Stored, Rows, Sources> reader(
        plan, first_row + 2 * quad, first_source + quad,
        ptx::cache_policy(plan.symmetric || site < arguments.resident_sites));
    reader.enter(taken + first / arguments.steps, first % arguments.steps);
    reader.fetch();
#pragma unroll 1
    for (int left = count; left > 0; --left) {
      sums.turn_to(reader.frame());
      const Step<Stored, Rows, Sources> step = reader.unpack();
      if (left > 1) {
        reader.advance();
        reader.fetch();
      }
      sums.add(step);
    }
  }

  constexpr int pairs = Rows * tile_rows / 2;
  constexpr int pitch = pairs + 1; // so that a warp's stores miss each other's banks
  constexpr int sources = Sources * tile_sources;
  extern __shared__ Pair<double> dynamic_memory[];
  auto* partial = reinterpret_cast<Pair<Real>*>(dynamic_memory); // [warps][sources][pitch]
  sums.store(partial + threadIdx.y * sources * pitch, pitch);
  const std::int64_t first_offset = offset_of(plan, site);
  const std::int64_t next_source = source_pitch(plan, site);
  __syncthreads();
  for (int i = thread; i < sources * pairs; i += warps * Warp::size) {
    const int row = first_row + i % pairs * 2;
    if (const int source = first_source + i / pairs; row < plan.n && source < plan.sources) {
      const std::int64_t offset = first_offset + source * next_source;
      Pair<Real> sum{diagonal_number<Real>(dslash, offset, row),
                     diagonal_number<Real>(dslash, offset, row + 1)};
#pragma unroll 1
      for (int w = 0; w < warps; ++w) {
        const Pair<Real> term = partial[(w * sources + i / pairs) * pitch + i % pairs];
        sum = {sum.first + term.first, sum.second + term.second};
      }
      static_cast<Pair<Real>*>(dslash.out)[offset / 4 + row / 2] = sum;
    }
  }
}

template <class Stored, int Rows = most_row_tiles(sizeof(Stored))>
auto kernel_for(int rows, int sources) {
  if constexpr (Rows > 1) {
    if (rows < Rows) {
      return kernel_for<Stored, Rows - 1>(rows, sources);
    }
  }
  return sources == 1 ? multi_rhs_dslash_kernel<Stored, Rows, 1>
                      : multi_rhs_dslash_kernel<Stored, Rows, 2>;
}

} // namespace

void launch_multi_rhs_dslash(const DslashArgs& dslash, std::optional<DslashShape> tuned,
                             CudaQueue& queue) {
  const DslashPlan& plan = dslash.plan;
  const DslashShape shape = tuned ? *tuned : multi_rhs_shapes(plan, queue.gpu())[0];
  const auto kernel = with_storage(plan.links, [&]<class Stored>(Stored) {
    return kernel_for<Stored>(shape.slab / tile_rows, source_tiles(plan));
  });
  queue.launch(kernel, multi_rhs_launch(plan, shape),
               {.dslash = dslash,
                .slabs = Divisor(divide_up(plan.n, shape.slab)),
                .batches = Divisor(divide_up(plan.sources, source_tiles(plan) * tile_sources)),
                .steps = Divisor(divide_up(plan.n, tile_columns)),
                .warps = Divisor(shape.groups),
                .resident_sites = resident_sites(plan, queue.gpu())});
}

} // namespace halograph::detail
