#pragma once

#include <halograph/fields/vector.hpp>
#include <halograph/graph/program.hpp>

namespace halograph {

/// What a solver needs of a square matrix.
class LinearOperator {
public:
  virtual ~LinearOperator() = default;

  [[nodiscard]] virtual const Lattice& lattice() const = 0;

  /// Of the vectors that it takes and gives.
  [[nodiscard]] virtual VectorShape shape() const = 0;

  /// Whether it takes vectors that are of its shape but for holding so many sources.
  [[nodiscard]] virtual bool takes(int sources) const { return sources == shape().sources; }

  /// Records out = A in. The program keeps alive the buffers that it needs. A solver's
  /// unrolled loop may run this up to seven more times after its last step, and ignores the result;
  /// a costly kernel should test `Program::guard`.
  virtual void record(Program& program, const Vector& out, const Vector& in) const = 0;

  /// Records out = A^+ in, which only CGNR and `NormalOperator` need.
  virtual void record_adjoint(Program& /*program*/, const Vector& /*out*/,
                              const Vector& /*in*/) const {
    throw InvalidArgument("this operator has no adjoint");
  }

protected:
  LinearOperator() = default;
  LinearOperator(const LinearOperator&) = default;
  LinearOperator& operator=(const LinearOperator&) = default;
};

} // namespace halograph
