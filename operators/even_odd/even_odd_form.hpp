#pragma once

#include <halograph/operators/linear_operator.hpp>

namespace halograph::detail {

class Dirac;

/// What solvers need of an operator A that stands for a full one M, with one parity eliminated.
class EvenOddForm {
public:
  virtual ~EvenOddForm() = default;

  [[nodiscard]] virtual Dirac& full() const = 0;

  /// As `SchurOperator`'s.
  virtual void record_prepare(Program& program, const Vector& reduced, const Vector& b) = 0;
  virtual void record_reconstruct(Program& program, const Vector& x, const Vector& b) = 0;

  /// `record_reconstruct` for b = 0.
  virtual void record_completion(Program& program, const Vector& x) = 0;

  /// Whether A is 1 minus hops, as the symmetric form is. The next three are only for such an A.
  [[nodiscard]] virtual bool has_unit_diagonal() const = 0;

  /// out = (A - 1) in, at no more cost than A in.
  virtual void record_less_one(Program& program, const Vector& out, const Vector& in) = 0;

  /// out = w.addend r + w.hops (A - 1) in, for `StepWeights` w on the device. `out` may be `in`.
  /// Only a Wilson operator has this.
  virtual void record_step(Program& program, const Vector& out, const Vector& in, const Vector& r,
                           const Buffer& weights) = 0;

  /// out = X r: the residual of M on the kept parity, where r is that of A.
  virtual void record_unscaled(Program& program, const Vector& out, const Vector& r) = 0;
};

/// Null unless `a` has a parity eliminated. It lives as long as `a`.
EvenOddForm* even_odd_form_of(const LinearOperator& a);

} // namespace halograph::detail
