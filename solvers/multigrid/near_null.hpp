#pragma once

#include "solvers/multigrid/level.hpp"

namespace halograph::detail {

/// Vectors on their way to the near-null space of a level's operator.
class NearNullVectors {
public:
  /// Random ones. `level` outlives this.
  NearNullVectors(const Level& level, int count, std::uint32_t seed);

  /// These, which are A's.
  NearNullVectors(const Level& level, const VectorBlock& given);

  /// Replaces as many as it can with the sources of a vector, which are smooth already. If
  /// noise is left, it relaxes them all.
  void inherit(const Vector& given);

  /// Smooths each towards A v = 0.
  void relax();

  /// One step of inverse iteration, with an approximate `inverse` of A.
  void iterate(const LinearOperator& inverse);

  /// As the sources of one vector, with both parities.
  [[nodiscard]] Vector completed() const;

private:
  void relax(const PolynomialSmoother& polynomial, int sweeps);

  /// Room for a few of them, as its sources.
  [[nodiscard]] Vector new_batch() const;

  /// Runs what `program` does to `batch` so many times on all of them in turn.
  void sweep(Program& program, const Vector& batch, int rounds) const;

  void normalise(const Vector& vector);

  /// Keeps them from all falling onto the lowest mode.
  void orthonormalise();

  const Level* level_;
  std::uint32_t next_seed_;
  std::vector<Vector> vectors_; ///< A's
};

} // namespace halograph::detail
