#pragma once

#include "codelets/dense/dense.hpp"
#include "operators/transfer/agglomeration.hpp"
#include "solvers/shortcuts/follower.hpp"

namespace halograph::detail {

/// The most rows of an operator that is solved directly.
std::int64_t most_direct_rows(const Context& context);

/// Throws for more than that.
void require_direct(const Context& context, std::int64_t rows);

/// A^-1, from A as a dense matrix in the precision of its vectors. Every rank has all of it, so a
/// solve is one all-gather, or none if the lattice is one domain. It starts without one.
class DenseInverse final : public Follower {
public:
  using Follower::Follower;

  /// From the next `catch_up` on it has one, unless A is too near singular. Collective.
  void keep();

  [[nodiscard]] bool exists() const { return exists_; }

  /// Records x = A^-1 b, or while there is no inverse, `otherwise`.
  void record(Program& program, const Vector& x, const Vector& b, const Script::Step& otherwise);

private:
  void recompute() override;
  void assemble(const DenseMatrix& matrix) const;
  [[nodiscard]] bool is_accurate(const DenseMatrix& matrix) const;

  /// `v` itself if that is one domain, and otherwise a new vector for all of it.
  [[nodiscard]] Vector whole_for(const Vector& v) const;
  void record_solve(Program& program, const DenseMatrix& matrix, const Vector& x,
                    const Vector& b) const;

  std::optional<DenseMatrix> matrix_;
  std::optional<Agglomeration> agglomeration_;
  bool exists_ = false;
};

} // namespace halograph::detail
