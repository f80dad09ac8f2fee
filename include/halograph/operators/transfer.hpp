#pragma once

#include <halograph/operators/coarse_operator.hpp>
#include <halograph/operators/wilson_operator.hpp>

#include <memory>

namespace halograph {
namespace detail {
class TransferState;
}

/// The prolongator P of aggregation multigrid. A block of fine sites is one coarse site, whose
/// numbers weigh each chirality of some vectors on that block. P^+ P = 1, and P keeps chirality.
///
/// Copies refer to the same transfer.
class Transfer {
public:
  /// Makes P from the sources of `vectors`, which hold both parities, and whose n is a multiple
  /// of 4. Their number is even, up to 128, and at most the numbers of one chirality in a block.
  /// `block` divides a domain's extents.
  Transfer(const Vector& vectors, const Extents& block);

  /// It has the fine lattice's grid and ranks.
  [[nodiscard]] const Lattice& coarse_lattice() const;

  /// Of one source. Its n is twice the number of vectors, and its precision theirs.
  [[nodiscard]] VectorShape coarse_shape() const;

  [[nodiscard]] const Extents& block() const;

  /// Makes P anew from vectors of the same shape, for programs that were recorded earlier too. It
  /// throws, and P stays as it was, if they are not finite or cannot be made orthonormal in a
  /// block.
  void set_vectors(const Vector& vectors);

  /// coarse = P^+ fine, and fine = P coarse, for any number of sources. The fine vector may hold
  /// one parity, and the other then counts as zero or is left out. Neither communicates.
  void restrict_to(const Vector& coarse, const Vector& fine) const;
  void prolong_to(const Vector& fine, const Vector& coarse) const;
  void record_restrict(Program& program, const Vector& coarse, const Vector& fine) const;
  void record_prolong(Program& program, const Vector& fine, const Vector& coarse) const;

  /// Sets the links of `coarse`, so that with kappa = 1 and no twisted mass it is P^+ `fine` P.
  /// `fine` has the precision of the vectors, and `coarse` any.
  void coarsen(CoarseOperator& coarse, const WilsonOperator& fine) const;
  void coarsen(CoarseOperator& coarse, const CoarseOperator& fine) const;

private:
  friend struct detail::Internals;

  std::shared_ptr<detail::TransferState> state_;
};

} // namespace halograph
