#pragma once

#include <halograph/operators/coarse_operator.hpp>

namespace halograph::detail {

/// Between a lattice and a copy of it on every rank. Work on that is redundant, and sends nothing.
class Agglomeration {
public:
  /// Collective.
  explicit Agglomeration(const Lattice& lattice);

  [[nodiscard]] const Lattice& whole() const { return whole_; }

  /// One all-gather. The vectors have one shape, with an even n.
  void record_gather(Program& program, const Vector& whole, const Vector& part) const;

  /// Takes this rank's sites, with no message.
  void record_scatter(Program& program, const Vector& part, const Vector& whole) const;

  /// Gives `whole` the links and clover terms of `m`, by way of the host. Collective.
  void gather_links(CoarseOperator& whole, const CoarseOperator& m) const;

private:
  Lattice lattice_;
  Lattice whole_;
  std::vector<Box> boxes_; ///< the domains of each rank in turn
  Buffer corners_;         ///< their first sites in the whole
};

} // namespace halograph::detail
