#pragma once

#include <halograph/operators/linear_operator.hpp>

#include <functional>

namespace halograph {

/// A function of the caller's as an operator or a preconditioner. A solver with one runs its loop
/// on the host; to stay in one graph, derive from `LinearOperator` and record codelets.
///
/// The function is called on all ranks, by the thread that has called the library, when all earlier
/// work has ended. It may use MPI and the library, but not the solver that calls it. What it leaves
/// with the library or on the context's stream is waited for. If it throws on one rank, the solve
/// throws on all, unless that is domain-local.
class CallbackOperator final : public LinearOperator {
public:
  /// Writes all of `out`, and leaves `in` as it is. They differ from call to call.
  using Function = std::function<void(const Vector& out, const Vector& in)>;

  /// Only CGNR and `NormalOperator` need the adjoint.
  CallbackOperator(const Lattice& lattice, const VectorShape& shape, Function function,
                   Function adjoint = {});

  [[nodiscard]] const Lattice& lattice() const override { return lattice_; }
  [[nodiscard]] VectorShape shape() const override { return shape_; }

  void record(Program& program, const Vector& out, const Vector& in) const override;
  void record_adjoint(Program& program, const Vector& out, const Vector& in) const override;

private:
  Lattice lattice_;
  VectorShape shape_;
  Function function_;
  Function adjoint_;
};

} // namespace halograph
