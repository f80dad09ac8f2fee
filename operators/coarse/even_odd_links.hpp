#pragma once

#include "operators/coarse/scaled_links.hpp"
#include "operators/even_odd/clover_inverse.hpp"

namespace halograph::detail {

/// The links of X^-1 D, with X^-1 in the place of the clover term. The dslash applies them like
/// any others, so its adjoint is exact for them too.
class EvenOddLinks {
public:
  EvenOddLinks(const Lattice& lattice, const CoarseOptions& options);

  [[nodiscard]] const ScaledLinks& links() const { return links_; }

  /// Computes them anew, ghost zones included. A singular X is noted and not thrown.
  void refresh(const ScaledLinks& plain, double kappa, const Diagonal& diagonal);

  /// For a program that uses the inverses at the sites of `parity`.
  [[nodiscard]] Precondition inverses_exist(Parity parity) const {
    return inverse_status_.precondition(parity);
  }

private:
  ScaledLinks links_;
  CloverInverseStatus inverse_status_;
};

} // namespace halograph::detail
