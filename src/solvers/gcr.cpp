#include <halograph/solvers/gcr.hpp>

#include "codelets/gcr_algebra.hpp"
#include "graph/text.hpp"
#include "operators/block_blas.hpp"

#include <halograph/operators/blas.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

namespace halograph {
namespace detail {
namespace {

constexpr int max_basis = 256;

const GcrOptions& validated(const GcrOptions& options) {
  require(options.tolerance >= 0 && std::isfinite(options.tolerance),
          "the tolerance must be finite and not negative");
  require(options.basis >= 1 && options.basis <= max_basis, "the basis is ", options.basis,
          ", but must be from 1 to ", max_basis);
  require(options.max_iterations >= 0, "max_iterations must not be negative");
  return options;
}

GcrScalars make_scalars(const Context& context, int basis, Precision precision) {
  const auto numbers = [&](int count) {
    return Buffer(context, static_cast<std::size_t>(count) * scalar_bytes);
  };
  GcrScalars scalars;
  context.collectively([&] {
    scalars = GcrScalars{.basis = basis,
                         .precision = precision,
                         .state = Buffer(context, sizeof(GcrState)),
                         .dots = numbers(std::max(basis, 3)),
                         .weights = numbers(basis),
                         .table = numbers(GcrAlgebra::table_size(basis))};
  });
  return scalars;
}

/// A power of two that brings `largest` near 1. Both it and its inverse are normal in `precision`.
double normaliser(double largest, Precision precision) {
  const int reach = precision == Precision::f64 ? 1022 : 126;
  return std::ldexp(1.0, -std::clamp(std::ilogb(largest), -reach, reach));
}

/// Notices when restarts have stopped lowering the true residual.
class StagnationWatch {
public:
  bool stagnated(double residual) {
    constexpr double least_gain = 1e-6;
    constexpr int patience = 5;
    fruitless_ = residual < (1 - least_gain) * best_ ? 0 : fruitless_ + 1;
    best_ = std::min(best_, residual);
    return fruitless_ >= patience;
  }

private:
  double best_ = 1;
  int fruitless_ = 0;
};

} // namespace

/// What a `Gcr` holds. gcr_algebra.hpp has the formulas.
class GcrSolver {
public:
  GcrSolver(const LinearOperator& a, const LinearOperator& inner, const GcrOptions& options)
      : options_(validated(options)), x_(a.lattice(), a.shape()), b_(a.lattice(), a.shape()),
        r_(a.lattice(), a.shape()),
        scalars_(make_scalars(a.lattice().context(), options.basis, inner.shape().precision)),
        cycle_(a.lattice().context()) {
    VectorShape shape = a.shape();
    shape.precision = inner.shape().precision;
    require(inner.lattice() == a.lattice() && inner.shape() == shape,
            "inner must have the lattice, n and parity of a");
    record_cycle(a, inner);
  }

  SolveReport solve(const Vector& x, const Vector& b) {
    require_shape("x", x, x_.lattice(), x_.shape());
    require_shape("b", b, x_.lattice(), x_.shape());
    const double largest = largest_part(b);
    require(std::isfinite(largest), "b is not finite");
    if (largest == 0) {
      copy(x, b);
      return {};
    }
    // Scaling by a power of two is exact, and keeps the squares of any finite source in range.
    const double scale = normaliser(largest, b.shape().precision);
    scaled_copy(b_, scale, b);
    copy(r_, b_);
    scaled_copy(x_, 0, b_);
    const SolveReport report = iterate(dot(b_, b_).real());
    scaled_copy(x, 1 / scale, x_);
    if (!std::isfinite(largest_part(x))) {
      return {SolveStatus::breakdown, report.iterations, HUGE_VAL};
    }
    return report;
  }

private:
  /// Step k reads about 2 k + 12 vectors beside the operator's links.
  void record_cycle(const LinearOperator& a, const LinearOperator& inner) {
    const int basis = options_.basis;
    const VectorBlock p(a.lattice(), inner.shape(), basis + 1);
    const VectorBlock q(a.lattice(), inner.shape(), basis);
    const Weights weights{.coefficients = scalars_.weights};
    const auto scalar_step = [&](GcrStage stage, int k = 0) {
      cycle_.add(gcr_codelet(scalars_, stage, k));
    };

    scalar_step(GcrStage::begin);
    record_combine(cycle_, p[0], std::nullopt, weights, r_);
    for (int k = 0; k < basis; ++k) {
      inner.record(cycle_, q[k], p[k]);
      record_dots(cycle_, scalars_.dots, {{q.range(0, k + 1), q[k]}});
      scalar_step(GcrStage::project, k);
      if (k > 0) {
        record_combine(cycle_, q[k], q[k], weights, q.range(0, k));
      }
      record_dots(cycle_, scalars_.dots, {{q[k], q[k]}, {q[k], p[k]}, {p[k], p[k]}});
      scalar_step(GcrStage::advance, k);
      record_combine(cycle_, p[k + 1], p[k], weights, q[k]);
    }
    scalar_step(GcrStage::finish);
    record_combine(cycle_, x_, x_, weights, p.range(0, basis));

    a.record(cycle_, r_, x_);
    record_combine(cycle_, r_, b_, {.factor = {-1, 0}}, r_);
    record_dots(cycle_, scalars_.dots, {{r_, r_}});
    scalar_step(GcrStage::restart);
  }

  SolveReport iterate(double b2) {
    GcrState state{.target2 = options_.tolerance * options_.tolerance * b2,
                   .residual2 = b2,
                   .max_iterations = options_.max_iterations};
    scalars_.state.write(std::span(&state, 1));
    StagnationWatch watch;
    const auto report = [&](SolveStatus status) {
      return SolveReport{status, state.iterations, std::sqrt(state.residual2 / b2)};
    };
    bool broke_down = false;
    bool stagnated = false;
    while (true) {
      if (state.residual2 <= state.target2) {
        return report(SolveStatus::converged);
      }
      if (broke_down || stagnated) {
        return report(broke_down ? SolveStatus::breakdown : SolveStatus::stagnated);
      }
      if (state.iterations >= options_.max_iterations) {
        return report(SolveStatus::iteration_limit);
      }
      cycle_.submit();
      scalars_.state.read(std::span(&state, 1));
      const double residual = std::sqrt(state.residual2 / b2);
      broke_down = state.steps == 0 || !std::isfinite(residual);
      stagnated = watch.stagnated(residual);
      if (options_.progress) {
        options_.progress({state.iterations, residual});
      }
    }
  }

  GcrOptions options_;
  Vector x_;
  Vector b_;
  Vector r_;
  GcrScalars scalars_;
  Program cycle_;
};

} // namespace detail

std::string_view to_string(SolveStatus status) {
  switch (status) {
  case SolveStatus::converged: return "converged";
  case SolveStatus::iteration_limit: return "iteration limit";
  case SolveStatus::stagnated: return "stagnated";
  case SolveStatus::breakdown: return "breakdown";
  }
  return "unknown";
}

Gcr::Gcr(const LinearOperator& a, const GcrOptions& options) : Gcr(a, a, options) {}

Gcr::Gcr(const LinearOperator& a, const LinearOperator& inner, const GcrOptions& options)
    : state_(std::make_unique<detail::GcrSolver>(a, inner, options)) {}

Gcr::Gcr(Gcr&& other) noexcept = default;
Gcr& Gcr::operator=(Gcr&& other) noexcept = default;
Gcr::~Gcr() = default;

SolveReport Gcr::solve(const Vector& x, const Vector& b) {
  return state_->solve(x, b);
}

} // namespace halograph
