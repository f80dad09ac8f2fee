// The stencil for several sources on a CPU. It is bound by arithmetic, so a site's vectors are laid
// side by side in panels, and each entry of a matrix multiplies whole registers of sources.

#include "codelets/site_products.hpp"

#include <vector>

namespace halograph::detail {
namespace {

template <class Stored>
class Panels {
public:
  using Real = RealFor<Stored>;

  explicit Panels(const StencilPlan& plan)
      : plan_(&plan), kernel_(simd::widest_kernels().wide(plan.links)),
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
    const StencilPlan& plan = *plan_;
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

  const StencilPlan* plan_;
  simd::WideKernel kernel_;
  int width_;        ///< sources of a panel
  std::size_t size_; ///< numbers of a panel
  std::vector<Line> memory_;
};

} // namespace

void run_wide_stencil(const Stencil& stencil, Range items) {
  const StencilPlan& plan = stencil.plan;
  with_storage(plan.links, [&]<class Stored>(Stored) {
    using Real = RealFor<Stored>;
    Panels<Stored> panels(plan);
    for_each_site<Stored>(stencil, items, [&](int site, auto terms, auto next) {
      const auto for_each_number = [&](auto visit) {
        for (int source = 0; source < plan.sources; ++source) {
          const std::int64_t offset = offset_of(plan, site) + source * source_pitch(plan, site);
          for (int i = 0; i < plan.n; ++i) {
            visit(panels.sum(source, i), offset, i);
          }
        }
      };
      for_each_number([&](Complex<Real>& sum, std::int64_t offset, int i) {
        sum = diagonal_number<Real>(stencil, offset, i);
      });
      for (std::size_t l = 0; l < terms.size(); ++l) {
        const auto later = l + 1 < terms.size() ? terms.subspan(l + 1) : next;
        panels.add(terms[l], (later.empty() ? terms : later)[0].leg);
      }
      for_each_number([&](const Complex<Real>& sum, std::int64_t offset, int i) {
        static_cast<Complex<Real>*>(stencil.out)[offset / 2 + i] = sum;
      });
    });
  });
}

} // namespace halograph::detail
