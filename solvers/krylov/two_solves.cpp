#include "solvers/krylov/two_solves.hpp"

#include "fields/storage/vector_block.hpp"
#include "graph/program/run_once.hpp"

#include <halograph/operators/schur_operator.hpp>

#include <algorithm>

namespace halograph::detail {
namespace {

SolveReport joined(const SolveReport& first, SolveReport second) {
  // A first solve that has failed is the cause of whatever befell the second.
  if (first.status > SolveStatus::completed) {
    second.status = first.status;
  }
  second.iterations += first.iterations;
  second.true_residual = std::max(second.true_residual, first.true_residual);
  if (!first.history.empty()) {
    second.history.insert(second.history.begin(), first.history.begin(), first.history.end() - 1);
  }
  for (std::size_t t = 0; t < std::min(first.slice_residuals.size(), second.slice_residuals.size());
       ++t) {
    second.slice_residuals[t] = std::max(second.slice_residuals[t], first.slice_residuals[t]);
  }
  second.heavy_quark_residual = std::max(second.heavy_quark_residual, first.heavy_quark_residual);
  return second;
}

class TwoSolves final : public SolverState {
public:
  TwoSolves(std::shared_ptr<SolverState> first, std::shared_ptr<SolverState> second,
            std::shared_ptr<const LinearOperator> a)
      : first_(std::move(first)), second_(std::move(second)), a_(std::move(a)),
        y_(first_->like().lattice(), first_->like().shape()) {}

  [[nodiscard]] const Vector& like() const override { return y_; }

  void set_tolerance(double tolerance) override {
    first_->set_tolerance(tolerance);
    second_->set_tolerance(tolerance);
  }

  SolveReport solve(const Vector& x, const Vector& b) override {
    try {
      start_once(y_.lattice().context(), [&](Program& program) { record_guess(program, x); });
    } catch (const SingularClover&) { // NOLINT(bugprone-empty-catch): the solves report it
    }
    first_->solve(y_, b);
    second_->solve(x, y_);
    return report({0, y_.shape().sources});
  }

  void record(Program& program, const Vector& x, const Vector& b, bool true_residual) override {
    record_guess(program, x);
    first_->record(program, y_, b, true_residual);
    second_->record(program, x, y_, true_residual);
  }

  [[nodiscard]] SolveReport report(Range sources) const override {
    const auto of = [&](std::int64_t source) {
      return joined(first_->report({source, source + 1}), second_->report({source, source + 1}));
    };
    SolveReport worst = of(sources.begin);
    for (std::int64_t source = sources.begin + 1; source < sources.end; ++source) {
      worst = std::ranges::max(worst, of(source), {}, [](const SolveReport& each) {
        return std::pair(each.status, each.true_residual);
      });
    }
    return worst;
  }

private:
  void record_guess(Program& program, const Vector& x) const {
    require_shape("x", x, y_.lattice(), y_.shape());
    if (a_) {
      a_->record(program, y_, x);
    }
  }

  std::shared_ptr<SolverState> first_;
  std::shared_ptr<SolverState> second_;
  std::shared_ptr<const LinearOperator> a_;
  Vector y_;
};

} // namespace

std::shared_ptr<SolverState> two_solves(std::shared_ptr<SolverState> first,
                                        std::shared_ptr<SolverState> second,
                                        std::shared_ptr<const LinearOperator> a) {
  return std::make_shared<TwoSolves>(std::move(first), std::move(second), std::move(a));
}

} // namespace halograph::detail
