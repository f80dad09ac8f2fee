#pragma once

#include "operators/transfer/coarsenable.hpp"
#include "solvers/multigrid/polynomial_smoother.hpp"
#include "solvers/shortcuts/shortcuts.hpp"

#include <halograph/solvers/multigrid.hpp>

namespace halograph::detail {

/// A level's operator M, or its adjoint in the place of M; and the system A that is iterated on in
/// its place: the symmetric even Schur operator where the extents allow, and otherwise M itself.
class Level {
public:
  /// With `in_half`, its polynomials and transfers are in 16 bits, if it has any polynomials.
  explicit Level(std::shared_ptr<const Coarsenable> m, bool in_half = false, bool dagger = false);

  /// With a deflation and an inverse of its own.
  [[nodiscard]] Level adjoint() const { return Level(m_, is_in_half(), !dagger_); }

  [[nodiscard]] const Coarsenable& m() const { return *m_; }
  [[nodiscard]] const Lattice& lattice() const { return m_->full().lattice(); }
  [[nodiscard]] const LinearOperator& a() const { return *a_.a; }

  /// Of A's vectors.
  [[nodiscard]] VectorShape shape(int sources) const;

  /// The residual of M for which `r` is that of A. It is `r` or `spare`.
  [[nodiscard]] Vector record_unscaled(Program& program, const Vector& spare,
                                       const Vector& r) const;

  /// Of A. Both start empty, and copies of the level share them.
  [[nodiscard]] Deflation& deflation() const { return *deflation_; }
  [[nodiscard]] DenseInverse& inverse() const { return *inverse_; }

  /// Solves M x = b: by the inverse if there is one, and otherwise roughly, with GCR on A. `b` is
  /// lost.
  void record_solve(Program& program, const SolverOptions& options, const Vector& x,
                    const Vector& b) const;

  /// Completes a full vector that A nearly annihilates to one that M does.
  void record_completion(Program& program, const Vector& x) const;

  /// Sets a vector to zero where quarks vanish, if they do anywhere.
  void record_confine(Program& program, const Vector& x) const { a_.record_confine(program, x); }

  [[nodiscard]] bool is_in_half() const { return half_.has_value(); }

  /// One that is still to be fitted; or none, and then the level is smoothed by CA-GCR.
  [[nodiscard]] std::optional<PolynomialSmoother> polynomial(int steps) const;

  /// The smoother of this level's adjoint, for this level.
  [[nodiscard]] std::optional<PolynomialSmoother>
  shared(const std::optional<PolynomialSmoother>& other) const;

private:
  void record_solve_of_a(Program& program, const SolverOptions& options, const Vector& x,
                         const Vector& b) const;

  std::shared_ptr<const Coarsenable> m_;
  bool dagger_;
  std::optional<SchurOperator> schur_;
  std::optional<SchurOperator> half_;
  HeldOperator a_;
  std::shared_ptr<Deflation> deflation_;
  std::shared_ptr<DenseInverse> inverse_;
};

/// A level's copy on every rank.
struct Gathered {
  Agglomeration agglomeration;
  CoarseOperator whole;
};

/// A coarse level, as the one above sees it.
struct LevelBelow {
  CoarseLevel parts;
  Level level;                                ///< of `parts.coarse`, or of the copy if there is one
  std::optional<PolynomialSmoother> smoother; ///< of the level above
  Vector vectors;   ///< P^+ of the near-null ones, which P gives back exactly
  Buffer stopwatch; ///< or empty
  std::optional<Gathered> gathered = {};
};

/// Of the level's operator, and of its copy. Collective.
void set_diagonals(const LevelBelow& level, const Diagonal& diagonal);

/// The same levels, for work that is no solver's.
std::vector<LevelBelow> untimed(std::span<const LevelBelow> given);

/// For a solve on a level with that `work`.
SolverOptions options_for(const Coarsening& work, int sources);

/// An approximate A^-1: the correction from the first of `below`, and then smoothing. If there are
/// more levels, that one's solver has their cycle as its preconditioner. All of it must outlive
/// this.
class Cycle final : public RunPreconditioner {
public:
  Cycle(const Level& level, std::span<const LevelBelow> below) : level_(&level), below_(below) {}

  [[nodiscard]] const Lattice& lattice() const override { return level_->lattice(); }
  [[nodiscard]] VectorShape shape() const override { return level_->shape(1); }
  [[nodiscard]] bool takes(int /*sources*/) const override { return true; }

  /// These allocate what they work on, which the program then holds.
  void record(Program& program, const Vector& out, const Vector& in) const override;
  void record_in(const Run& run, const Vector& z, const Vector& spare) const override;

  [[nodiscard]] Deflation& deflation() const override { return level_->deflation(); }

  /// The first half of the cycle.
  void record_correction(Program& program, const Vector& x, const Vector& b,
                         const Vector& spare) const;

private:
  void record_ca_gcr(Program& program, const Vector& x, const Vector& b, const Vector& spare) const;

  const Level* level_;
  std::span<const LevelBelow> below_;
};

} // namespace halograph::detail
