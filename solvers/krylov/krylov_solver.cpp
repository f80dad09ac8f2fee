#include "solvers/krylov/krylov_solver.hpp"

#include "codelets/krylov/solve_steps.hpp"
#include "graph/program/recorder.hpp"
#include "graph/util/text.hpp"
#include "operators/dslash/replay.hpp"
#include "operators/even_odd/even_odd_form.hpp"
#include "solvers/krylov/local_rules.hpp"
#include "solvers/krylov/methods.hpp"
#include "solvers/krylov/observation.hpp"
#include "solvers/shortcuts/shortcuts.hpp"

#include <halograph/operators/blas.hpp>
#include <halograph/operators/schur_operator.hpp>

#include <cmath>

namespace halograph::detail {
namespace {

void validate_tolerance(const Lattice& lattice, double tolerance) {
  lattice.context().require_same("tolerances", exact_text(tolerance));
  require(tolerance >= 0 && std::isfinite(tolerance),
          "the tolerance must be finite and not negative");
}

VectorShape shape_for(const LinearOperator& a, const SolverOptions& options) {
  VectorShape shape = a.shape();
  shape.sources = options.sources;
  return shape;
}

void validate_solver(const LinearOperator& a, const LinearOperator& inner,
                     const SolverOptions& options, bool lifts) {
  a.lattice().context().require_same(
      "solvers",
      concat("method ", static_cast<int>(options.method), ", basis ", options.basis,
             ", max_iterations ", options.max_iterations, ", fixed_steps ",
             options.fixed_steps.value_or(0), ", relaxation ", exact_text(options.relaxation),
             options.initial_guess ? ", a guess" : "", options.domain_local ? ", domain-local" : "",
             options.preconditioner != nullptr ? ", preconditioned" : "", ", sources ",
             options.sources, ", local tolerances ", exact_text(options.slice_tolerance), " and ",
             exact_text(options.heavy_quark_tolerance), ", deflate ", options.deflate));
  validate(a.lattice(), shape_for(a, options));
  validate_tolerance(a.lattice(), options.tolerance);
  for (const auto& [name, value] : {std::pair("slice_tolerance", options.slice_tolerance),
                                    {"heavy_quark_tolerance", options.heavy_quark_tolerance}}) {
    require(value >= 0 && std::isfinite(value), name, " must be finite and not negative");
    require(value == 0 || (!options.fixed_steps && !options.domain_local), name,
            " goes with neither fixed_steps nor domain_local");
  }
  require(options.max_iterations >= 0, "max_iterations must not be negative");
  require(options.fixed_steps.value_or(1) >= 1, "fixed_steps must be positive");
  require(options.relaxation > 0 && options.relaxation < 2, "relaxation must be between 0 and 2");
  const bool eliminates =
      (lifts || a.shape().parity == Parity::both) && even_odd_form_of(inner) != nullptr;
  require(inner.lattice() == a.lattice() && inner.shape().n == a.shape().n &&
              (eliminates || inner.shape().parity == a.shape().parity),
          "inner must have the lattice, n and parity of a, or be a SchurOperator for it");
  const LinearOperator* k = options.preconditioner;
  require(
      k == nullptr ||
          (k->lattice() == a.lattice() && shape_for(*k, options) == shape_for(inner, options)),
      "the preconditioner must have the lattice and shape of the operator that is iterated with");
  for (const auto& [name, each] :
       {std::pair("a", &a), {"inner", &inner}, {"the preconditioner", k}}) {
    require(each == nullptr || each->takes(options.sources), name,
            " does not take sources = ", options.sources);
  }
}

/// codelets/krylov/solve_state.hpp says how a solve goes.
///
/// It works on a scaled copy of x, so that only a few of its kernels depend on which vectors the
/// caller gives.
class KrylovSolver final : public SolverState {
public:
  KrylovSolver(const LinearOperator& a, const LinearOperator& inner, const SolverOptions& options,
               const std::optional<Lift>& lift)
      : shortcuts_(inner, options), options_(shortcuts_.completed(options)),
        scalars_(scalars_for(a, inner, options_)), x_(a.lattice(), shape_for(a, options)),
        r_(a.lattice(), x_.shape()), image_(context()), run_(context()) {
    for (Program* part : {&image_, &run_}) {
      recorder_of(*part).set_domain_local(options.domain_local);
    }
    shortcuts_.prepare();
    a.record(image_, r_, x_);
    record_run(inner, lift);
    if (has_local_rules(options)) {
      local_rules_.emplace(options, x_, r_);
    }
    options_.preconditioner = nullptr;
  }

  [[nodiscard]] const Vector& like() const override { return x_; }

  void set_tolerance(double tolerance) override {
    validate_tolerance(x_.lattice(), tolerance);
    scalars_.set_tolerance(tolerance);
  }

  void record(Program& program, const Vector& x, const Vector& given, bool true_residual) override {
    check(x, given);
    const Vector b = overlap(x, given) ? spare() : given;
    if (overlap(x, given)) {
      record_copy(program, b, given);
    }
    require(options_.domain_local || !recorder_of(program).domain_local(),
            "the preconditioner of a domain-local solver must be domain-local too");
    scalars_.pass<krylov::ComputeScale>(program, b);
    scalars_.pass<krylov::CopyIn>(program, x_, r_, x, b);
    const auto take_residual = [&] {
      include(program, image_);
      scalars_.pass<krylov::CopyOut<true>>(program, x, r_, b, x_);
      if (local_rules_) {
        local_rules_->record(program, scalars_);
      }
    };
    if (options_.initial_guess) {
      take_residual();
    }
    include(program, run_); // the first stands outside the loop, since it is often the only one
    if (options_.fixed_steps && !true_residual) {
      scalars_.pass<krylov::CopyOut<false>>(program, x, x_);
      return;
    }
    take_residual();
    if (!options_.fixed_steps) {
      scalars_.repeat_while(program, offsetof(KrylovState, solving), [&] {
        include(program, run_);
        take_residual();
      });
    }
  }

  SolveReport solve(const Vector& x, const Vector& b) override {
    check(x, b);
    if (!replay_) {
      replay_.emplace(Replay::Vectors{x, b}, [&](Program& program, const Replay::Vectors& slots) {
        record(program, slots[0], slots[1], true);
      });
    }
    Replay& replay = *replay_;
    Observation observation(context(), scalars_, options_.progress);
    try {
      if (overlap(x, b)) { // two slots cannot stand for the same values where one is written
        copy(spare(), b);
      }
      replay.launch({x, overlap(x, b) ? spare() : b});
    } catch (const SingularClover& error) {
      if (!options_.initial_guess) {
        zero(x);
      }
      scalars_.write_summaries(Outcome::singular, options_.initial_guess ? HUGE_VAL : 1);
      singular_site_ = error.site();
    }
    SolveReport worst = report({0, options_.sources}); // which waits, while the observation lasts
    observation.conclude(worst.status);
    return worst;
  }

  [[nodiscard]] SolveReport report(Range sources) const override {
    auto [source, report] = scalars_.report(sources);
    report.fell_back = shortcuts_.fell_back();
    if (report.status == SolveStatus::singular) {
      report.singular_site = singular_site_;
    } else if (local_rules_ && report.status < SolveStatus::not_finite) {
      local_rules_->complete(report, source);
    }
    return report;
  }

private:
  [[nodiscard]] const Context& context() const { return x_.lattice().context(); }

  static void include(Program& program, const Program& part) {
    recorder_of(program).include(recorder_of(part));
  }

  void check(const Vector& x, const Vector& b) const {
    require_shape("x", x, x_.lattice(), x_.shape());
    require_shape("b", b, x_.lattice(), x_.shape());
  }

  /// x += inner^-1 r, as far as one run goes.
  void record_run(const LinearOperator& inner, const std::optional<Lift>& lift) {
    VectorShape shape = x_.shape();
    const Parity own = std::exchange(shape.parity, lift ? Parity::both : shape.parity);
    shape.precision = inner.shape().precision;
    const bool converts = shape != x_.shape();
    const Vector source = converts ? Vector(x_.lattice(), shape) : r_;
    const Vector correction(x_.lattice(), shape);
    const VectorShape iterated = shape_for(inner, options_);
    EvenOddForm* schur = iterated != shape ? even_odd_form_of(inner) : nullptr;
    // What else it needs, a preconditioned run takes from vectors that it does not read.
    Workspace idle(x_.lattice(), iterated);
    const bool borrows = converts && options_.preconditioner != nullptr;
    if (borrows) {
      idle.lend(r_);
    }
    const Run run{.program = run_,
                  .a = inner,
                  .options = options_,
                  .scalars = scalars_,
                  .x = correction.view(inner.shape().parity),
                  .r = schur != nullptr ? idle.take(1)[0] : source,
                  .idle = borrows ? &idle : nullptr};

    const bool maps_source = lift && lift->before;
    if (converts) {
      scalars_.axpby(run_, offsetof(KrylovState, shrink), r_, 0,
                     (maps_source ? correction : source).view(own));
    }
    if (maps_source) {
      lift->before(run_, source.view(own), correction.view(own));
    }
    if (lift) {
      record_zero(run_, source.view(opposite(own)));
    }
    if (schur != nullptr) {
      schur->record_prepare(run_, run.r, source);
      idle.lend(source.view(iterated.parity));
      idle.lend(correction.view(opposite(iterated.parity)));
    }
    shortcuts_.record(run, method_for(inner, options_).record);
    if (schur != nullptr) {
      schur->record_reconstruct(run_, correction, source);
    }
    const bool maps_result = lift && lift->after;
    if (maps_result) {
      lift->after(run_, source.view(own), correction.view(own));
    }
    scalars_.axpby(run_, offsetof(KrylovState, grow), (maps_result ? source : correction).view(own),
                   1, x_);
  }

  /// For a copy of b, where x is b.
  const Vector& spare() {
    if (!spare_) {
      spare_.emplace(x_.lattice(), x_.shape());
    }
    return *spare_;
  }

  Shortcuts shortcuts_;
  SolverOptions options_;
  KrylovScalars scalars_;
  Vector x_;
  Vector r_;
  Program image_; ///< r = A x
  Program run_;   ///< leaves x as it is once the solve has ended
  std::optional<LocalRules> local_rules_;
  std::optional<Replay> replay_;
  std::optional<Vector> spare_;
  Extents singular_site_{};
};

} // namespace

std::shared_ptr<SolverState> krylov_solver(const LinearOperator& a, const LinearOperator& inner,
                                           const SolverOptions& options,
                                           const std::optional<Lift>& lift) {
  validate_solver(a, inner, options, lift.has_value());
  return std::make_shared<KrylovSolver>(a, inner, options, lift);
}

} // namespace halograph::detail
