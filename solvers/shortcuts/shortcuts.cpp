#include "solvers/shortcuts/shortcuts.hpp"

#include "graph/util/text.hpp"

#include <halograph/operators/blas.hpp>
#include <halograph/operators/schur_operator.hpp>

namespace halograph::detail {
namespace {

/// A^-1, or 1 while there is none.
class InverseOrUnit final : public LinearOperator {
public:
  InverseOrUnit(HeldOperator a, DenseInverse& inverse) : a_(std::move(a)), inverse_(&inverse) {}

  [[nodiscard]] const Lattice& lattice() const override { return a_.a->lattice(); }
  [[nodiscard]] VectorShape shape() const override { return a_.a->shape(); }

  void record(Program& program, const Vector& out, const Vector& in) const override {
    inverse_->record(program, out, in, [=](Program& into) { record_copy(into, out, in); });
  }

private:
  HeldOperator a_;
  DenseInverse* inverse_;
};

HeldOperator held_for(const char* purpose, const LinearOperator& a, const SolverOptions& options) {
  require(!options.domain_local, purpose, " does not go with domain_local");
  const std::optional<HeldOperator> held = hold(a);
  if (!held) {
    throw InvalidArgument(concat(purpose, " needs to iterate with a coarse or fine operator, or a "
                                          "SchurOperator, since it must see their changes"));
  }
  return *held;
}

} // namespace

Shortcuts::Shortcuts(const LinearOperator& a, const SolverOptions& options) {
  if (options.deflate != 0) {
    Deflation::validate(options.deflate, rows_of(a));
    require(options.method != Method::cg && options.method != Method::direct,
            "deflate goes with neither CG nor a direct solve");
    deflation_ = std::make_shared<Deflation>(held_for("deflate", a, options));
    deflation_->keep(options.deflate);
  }
  if (options.method == Method::direct) {
    require(options.preconditioner == nullptr, "only GCR takes a preconditioner");
    const HeldOperator held = held_for("a direct solve", a, options);
    inverse_ = std::make_shared<DenseInverse>(held);
    inverse_->keep();
    preconditioner_ = std::make_unique<InverseOrUnit>(held, *inverse_);
  }
}

SolverOptions Shortcuts::completed(SolverOptions options) const {
  if (preconditioner_) {
    options.method = Method::gcr;
    options.preconditioner = preconditioner_.get();
  }
  return options;
}

void Shortcuts::prepare() const {
  try {
    for (Follower* each : std::array<Follower*, 2>{deflation_.get(), inverse_.get()}) {
      if (each != nullptr) {
        each->catch_up();
      }
    }
  } catch (const SingularClover&) { // NOLINT(bugprone-empty-catch): each solve meets it again
  }
}

void Shortcuts::record(const Run& run, void (*method)(const Run&)) const {
  if (const auto* k = dynamic_cast<const RunPreconditioner*>(run.options.preconditioner)) {
    k->deflation().record(run, method);
  } else if (deflation_) {
    deflation_->record(run, method);
  } else {
    method(run);
  }
}

} // namespace halograph::detail
