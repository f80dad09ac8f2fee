#pragma once

#include "operators/transfer/coarsenable.hpp"

#include <halograph/solvers/multigrid.hpp>

namespace halograph::detail {

/// A level's operator M, and the system A that is iterated on in its place: the symmetric even
/// Schur operator where the extents allow, and otherwise M itself.
class Level {
public:
  explicit Level(std::shared_ptr<const Coarsenable> m);

  [[nodiscard]] const Coarsenable& m() const { return *m_; }
  [[nodiscard]] const Lattice& lattice() const { return m_->full().lattice(); }
  [[nodiscard]] const LinearOperator& a() const { return schur_ ? *schur_ : m_->full(); }

  /// Of A's vectors.
  [[nodiscard]] VectorShape shape(int sources) const;

  /// The residual of M for which `r` is that of A. It is `r` or `spare`.
  [[nodiscard]] Vector record_unscaled(Program& program, const Vector& spare,
                                       const Vector& r) const;

  /// Solves M x = b roughly, with GCR on A. `b` is lost.
  void record_solve(Program& program, const SolverOptions& options, const Vector& x,
                    const Vector& b) const;

  /// Completes a full vector that A nearly annihilates to one that M does.
  void record_completion(Program& program, const Vector& x) const;

private:
  std::shared_ptr<const Coarsenable> m_;
  std::optional<SchurOperator> schur_;
};

/// A coarse level, as the one above sees it.
struct LevelBelow {
  CoarseLevel parts;
  Level level;
  Buffer stopwatch; ///< or empty
};

/// An approximate A^-1: the correction from the first of `below`, and then smoothing. If there are
/// more levels, that one's solver has their cycle as its preconditioner. All of it must outlive
/// this.
class Cycle final : public LinearOperator {
public:
  /// `given` is the precision of the vectors that it takes.
  Cycle(const Level& level, std::span<const LevelBelow> below, Precision given = Precision::f32)
      : level_(&level), below_(below), given_(given) {}

  [[nodiscard]] const Lattice& lattice() const override { return level_->lattice(); }
  [[nodiscard]] VectorShape shape() const override;
  [[nodiscard]] bool takes(int /*sources*/) const override { return true; }

  /// It allocates what it works on, which the program then holds.
  void record(Program& program, const Vector& out, const Vector& in) const override;

private:
  void record_correction(Program& program, const Vector& x, const Vector& residual) const;

  const Level* level_;
  std::span<const LevelBelow> below_;
  Precision given_;
};

} // namespace halograph::detail
