#pragma once

// The Schur operator 1 - X^-1 D X^-1 D of symmetric links, with each link read once.
//
// Every link touches one eliminated site, and both hops use it there: on the way in and, turned
// round, on the way out. So that site keeps its eight links at hand, and leaves a *share* for each
// neighbour. A second kernel adds a kept site's shares and multiplies by its X^-1. That reads ten
// matrices for two sites, where X^-1 Y takes sixteen. It is not for halos, nor for i8.

#include "codelets/dslash/coarse_dslash.hpp"

namespace halograph::detail {

struct SymmetricSchur {
  /// The hop onto the eliminated sites. Its `out` and `addend` are those of the whole operator.
  DslashArgs hop;
  Links inverses; ///< with X^-1 for their clover terms
  const DslashFactors* inverse_factors;
  void* shares; ///< a vector of the kept sites for each direction

  [[nodiscard]] constexpr Parity kept() const { return opposite(hop.plan.parity); }

  /// What the kept `site` has got by a hop in `direction`.
  template <class Real>
  [[nodiscard]] constexpr Complex<Real>* share(int direction, int site) const {
    const DslashPlan& plan = hop.plan;
    return static_cast<Complex<Real>*>(shares) +
           std::int64_t{direction} * plan.geometry.sites(kept()) * plan.n +
           offset_of(plan, site, kept()) / 2;
  }

  template <class Stored>
  [[nodiscard]] constexpr Leg<Stored> inverse(int site, const void* vector) const {
    return {inverses.own<Complex<Stored>>(site, clover_leg), vector, 0, false, false, false};
  }
};

/// The hop that comes back along `leg`.
template <class Stored>
constexpr Leg<Stored> turned_round(const Leg<Stored>& leg, const void* vector) {
  return {leg.matrix, vector, 0, false, !leg.adjoint, !leg.mirrored};
}

/// The packets of 16 bytes that a column of so many takes in shared memory. With an odd number,
/// threads miss each other's banks whether they stand in one column or in one row.
constexpr int padded(int packets) {
  return packets | 1;
}

/// A GPU's block holds `matrices` in its shared memory.
KernelLaunch symmetric_schur_launch(const DslashPlan& plan, int matrices);
bool symmetric_schur_fits(const DslashPlan& plan, const GpuTraits& gpu);
void launch_symmetric_schur(const SymmetricSchur& job, bool second, CudaQueue& queue);

struct SymmetricSchurBuffers {
  DslashBuffers hop;
  LinkBuffers inverses;
  Buffer inverse_factors;
  Buffer shares;
};

std::array<Codelet, 2> symmetric_schur_codelets(const DslashPlan& plan,
                                                const SymmetricSchurBuffers& buffers);

} // namespace halograph::detail
