#pragma once

#include <halograph/operators/linear_operator.hpp>

#include <concepts>
#include <map>
#include <utility>

namespace halograph {

/// A^+ A, which is Hermitian and not negative, as conjugate gradients need.
template <std::derived_from<LinearOperator> Operator>
class NormalOperator final : public LinearOperator {
public:
  explicit NormalOperator(Operator a) : a_(std::move(a)) {}

  [[nodiscard]] const Lattice& lattice() const override { return a_.lattice(); }
  [[nodiscard]] VectorShape shape() const override { return a_.shape(); }
  [[nodiscard]] bool takes(int sources) const override { return a_.takes(sources); }

  void record(Program& program, const Vector& out, const Vector& in) const override {
    VectorShape like = shape();
    like.sources = in.shape().sources;
    const Vector& middle = middles_.try_emplace(like.sources, lattice(), like).first->second;
    a_.record(program, middle, in);
    a_.record_adjoint(program, out, middle);
  }

  void record_adjoint(Program& program, const Vector& out, const Vector& in) const override {
    record(program, out, in);
  }

private:
  Operator a_;
  mutable std::map<int, Vector> middles_; ///< by their sources
};

} // namespace halograph
