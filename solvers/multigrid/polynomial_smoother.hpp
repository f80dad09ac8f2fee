#pragma once

#include "solvers/krylov/methods.hpp"

#include <halograph/operators/schur_operator.hpp>

namespace halograph::detail {

/// x += p(A) (b - A x), for a Wilson operator's symmetric Schur operator A in f32. Copies refer to
/// the same polynomial.
class PolynomialSmoother {
public:
  /// p has `steps` coefficients, and is zero until it is fitted. It is applied with `half`, if
  /// there is one. Collective.
  PolynomialSmoother(SchurOperator a, std::optional<SchurOperator> half, int steps);

  /// The same polynomial, now and after each fit, of an operator with the conjugate spectrum.
  [[nodiscard]] PolynomialSmoother of(SchurOperator a, std::optional<SchurOperator> half) const;

  /// Makes |r - A p(A) r| least, for one source. Programs that were recorded earlier follow.
  /// With more rounds it is the sum of that over as many r, each of which `next` makes from what
  /// the smoother would leave of the one before.
  void fit(const Vector& r, int rounds = 1, const std::function<void()>& next = {}) const;

  /// Of the powers of A - 1.
  [[nodiscard]] const std::vector<double>& coefficients() const { return *coefficients_; }
  void set_coefficients(std::span<const double> c) const;

  /// For residuals with a norm of about 1, or a few powers of ten less. `spare` is like them.
  void record(Program& program, const Vector& x, const Vector& b, const Vector& spare) const;

  /// For the residual of a run as b. Where that stalls, CA-GCR in f32 takes the polynomial's place.
  void record(const Run& run, const Vector& x, const Vector& spare) const;

private:
  struct Work {
    Vector x;
    Vector b;
    Vector spare;
    Vector room; ///< another spare
    Buffer scales;
  };

  void record_polynomial(Program& program, const Work& work) const;

  /// y = p(a) r
  void record_horner(Program& program, const SchurOperator& a, const Vector& y,
                     const Vector& r) const;

  SchurOperator a_;
  std::optional<SchurOperator> half_;
  int steps_;
  std::shared_ptr<std::vector<double>> coefficients_ = std::make_shared<std::vector<double>>();
  Buffer weights_; ///< the `StepWeights` of Horner's rule
};

} // namespace halograph::detail
