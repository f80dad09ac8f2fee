#pragma once

#include "solvers/multigrid/level.hpp"

namespace halograph::detail {

/// Vectors on their way to the near-null space of a level's operator.
class NearNullVectors {
public:
  /// Random ones. `level` outlives this.
  NearNullVectors(const Level& level, int count, std::uint32_t seed);

  /// Replaces as many as it can with those of the level above, which the transfer keeps exactly.
  void inherit(const Vector& above, const Transfer& transfer);

  /// Smooths each towards A v = 0.
  void relax();

  /// One step of inverse iteration, with an approximate `inverse` of A.
  void iterate(const LinearOperator& inverse);

  /// As the sources of one vector, with both parities.
  [[nodiscard]] Vector completed() const;

private:
  /// A sweep runs what `record` does to a vector of a few sources `rounds` times on all of them in
  /// turn, and then makes them orthonormal.
  void in_batches(int sweeps, int rounds,
                  const std::function<void(Program&, const Vector& batch)>& record);

  /// Keeps them from all falling onto the lowest mode.
  void orthonormalise();

  const Level* level_;
  std::uint32_t next_seed_;
  std::vector<Vector> vectors_; ///< A's
};

} // namespace halograph::detail
