#pragma once

#include <halograph/operators/linear_operator.hpp>

#include <concepts>
#include <utility>

namespace halograph {

/// A^+ A, which is Hermitian and not negative, as conjugate gradients need.
template <std::derived_from<LinearOperator> Operator>
class NormalOperator final : public LinearOperator {
public:
  explicit NormalOperator(Operator a) : a_(std::move(a)), middle_(a_.lattice(), a_.shape()) {}

  [[nodiscard]] const Lattice& lattice() const override { return a_.lattice(); }
  [[nodiscard]] VectorShape shape() const override { return a_.shape(); }

  void record(Program& program, const Vector& out, const Vector& in) const override {
    a_.record(program, middle_, in);
    a_.record_adjoint(program, out, middle_);
  }

  void record_adjoint(Program& program, const Vector& out, const Vector& in) const override {
    record(program, out, in);
  }

private:
  Operator a_;
  Vector middle_;
};

} // namespace halograph
