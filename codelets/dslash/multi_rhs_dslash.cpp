// The dslash for several sources on a CPU. It is bound by arithmetic, so a site's vectors are laid
// side by side in panels, and each entry of a matrix multiplies whole registers of sources.

#include "codelets/dslash/multi_rhs_dslash.hpp"

#include "codelets/dslash/site_products.hpp"

#include <vector>

namespace halograph::detail {
namespace {

template <class Stored>
class Panels {
public:
  using Real = RealFor<Stored>;

  explicit Panels(const DslashPlan& plan)
      : plan_(&plan), kernel_(simd::widest_kernels().multi_rhs(plan.links)),
        width_(2 * kernel_.sources_a_register), size_(std::size_t{1} * width_ * plan.n),
        memory_(divide_up(size_ * (1 + divide_up(plan.sources, width_)) +
                              (std::is_integral_v<Stored> ? plan.n * plan.n : 0),
                          sizeof(Line) / sizeof(Complex<Real>))) {}

  /// Number `i` of a source's sum.
  Complex<Real>& sum(int source, int i) {
    return panel(1 + source / width_)[i * width_ + source % width_];
  }

  /// `next` is likely to be added after it.
  void add(const Term<Stored>& term, const Leg<Stored>& next) {
    const int n = plan_->n;
    const void* matrix = term.leg.matrix;
    if constexpr (std::is_integral_v<Stored>) {
      Complex<Real>* widened = panel(1 + divide_up(plan_->sources, width_));
      kernel_.widen(matrix, 2 * n * n, widened);
      matrix = widened;
    }
    for (int first = 0; first < plan_->sources; first += width_) {
      const int count = std::min(width_, plan_->sources - first);
      for (int s = 0; s < count; ++s) {
        stage(term.leg.of_source(first + s), static_cast<Real>(term.factor), panel(0) + s);
        prefetch(next.of_source(first + s));
      }
      kernel_.multiply({.n = n,
                        .registers = divide_up(count, kernel_.sources_a_register),
                        .adjoint = term.leg.adjoint,
                        .mirrored = term.leg.mirrored,
                        .matrix = matrix,
                        .next = first == 0 ? next.matrix : matrix,
                        .vectors = panel(0),
                        .sums = panel(1 + first / width_)});
    }
  }

private:
  struct alignas(64) Line {
    std::array<Complex<Real>, 64 / sizeof(Complex<Real>)> numbers;
  };

  /// The staged vectors, the sums of each group of sources, and a widened matrix.
  Complex<Real>* panel(int i) {
    return static_cast<Complex<Real>*>(static_cast<void*>(memory_.data())) +
           size_ * static_cast<std::size_t>(i);
  }

  void stage(Leg<Stored> leg, Real factor, Complex<Real>* to) const {
    const DslashPlan& plan = *plan_;
    const int width = width_;
    for (int i = 0; i < plan.n / 2; ++i, to += 2 * width) {
      const Pair<Real> pair = load_pair(plan, leg, i, factor);
      to[0] = pair.first;
      to[width] = pair.second;
    }
  }

  void prefetch(const Leg<Stored>& leg) const {
    const int bytes = plan_->n * static_cast<int>(sizeof(Complex<Real>));
    for (int at = 0; at < bytes && !leg.from_ghost; at += static_cast<int>(sizeof(Line))) {
      __builtin_prefetch(static_cast<const char*>(leg.vector) + at, 0, 2);
    }
  }

  const DslashPlan* plan_;
  simd::MultiRhsKernel kernel_;
  int width_;        ///< sources of a panel
  std::size_t size_; ///< numbers of a panel
  std::vector<Line> memory_;
};

} // namespace

KernelLaunch multi_rhs_launch(const DslashPlan& plan, const DslashShape& shape) {
  const int sources = source_tiles(plan) * tile_sources;
  const int blocks =
      items_of(plan) * divide_up(plan.sources, sources) * divide_up(plan.n, shape.slab);
  const int numbers = shape.groups * sources * (shape.slab + 2);
  return {.grid = {static_cast<unsigned>(blocks), 1, 1},
          .block = {32, static_cast<unsigned>(shape.groups), 1},
          .shared_bytes = static_cast<std::size_t>(numbers * vector_number_bytes(plan)),
          .starts_early = true};
}

std::vector<DslashShape> multi_rhs_shapes(const DslashPlan& plan, const GpuTraits& gpu) {
  const int tiles =
      std::min(most_row_tiles(vector_number_bytes(plan) / 2), divide_up(plan.n, tile_rows));
  std::vector<DslashShape> shapes;
  for (int slab = tile_rows; slab <= tiles * tile_rows; slab += tile_rows) {
    for (const int groups : {1, 2, 3, 4, most_multi_rhs_groups}) {
      if (multi_rhs_launch(plan, {slab, groups}).shared_bytes <= max_dslash_shared_bytes) {
        shapes.push_back({slab, groups});
      }
    }
  }
  // The rule wants a block for each multiprocessor, and then the least work: a slab's vectors cost
  // about as much as a tile of its rows.
  const auto rule = std::ranges::min_element(shapes, {}, [&](const DslashShape& shape) {
    const auto blocks = static_cast<int>(multi_rhs_launch(plan, shape).grid[0]);
    const int groups = blocks <= 2 * gpu.multiprocessors ? most_multi_rhs_groups : 2;
    return std::tuple(blocks < gpu.multiprocessors / 2 && shape.slab > tile_rows,
                      divide_up(plan.n, shape.slab) * (shape.slab + tile_rows),
                      std::abs(shape.groups - groups));
  });
  std::iter_swap(shapes.begin(), rule);
  sort_by_likeness(shapes);
  return shapes;
}

void run_multi_rhs_dslash(const DslashArgs& dslash, Range items) {
  const DslashPlan& plan = dslash.plan;
  with_storage(plan.links, [&]<class Stored>(Stored) {
    using Real = RealFor<Stored>;
    Panels<Stored> panels(plan);
    for_each_site<Stored>(dslash, items, [&](int site, auto terms, auto next) {
      const auto for_each_number = [&](auto visit) {
        for (int source = 0; source < plan.sources; ++source) {
          const std::int64_t offset = offset_of(plan, site) + source * source_pitch(plan, site);
          for (int i = 0; i < plan.n; ++i) {
            visit(panels.sum(source, i), offset, i);
          }
        }
      };
      for_each_number([&](Complex<Real>& sum, std::int64_t offset, int i) {
        sum = diagonal_number<Real>(dslash, offset, i);
      });
      for (std::size_t l = 0; l < terms.size(); ++l) {
        const auto later = l + 1 < terms.size() ? terms.subspan(l + 1) : next;
        panels.add(terms[l], (later.empty() ? terms : later)[0].leg);
      }
      for_each_number([&](const Complex<Real>& sum, std::int64_t offset, int i) {
        static_cast<Complex<Real>*>(dslash.out)[offset / 2 + i] = sum;
      });
    });
  });
}

} // namespace halograph::detail
