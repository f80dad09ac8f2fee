#pragma once

#include "fields/decomposition.hpp"
#include "graph/dag.hpp"

#include <halograph/fields/lattice.hpp>

#include <map>
#include <string_view>
#include <utility>
#include <vector>

namespace halograph::detail {

/// What a `Lattice` refers to.
class LatticeState {
public:
  LatticeState(Context context, const Extents& extents, const LatticeOptions& options);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const Decomposition& decomposition() const { return decomposition_; }

  /// This rank's.
  [[nodiscard]] const std::vector<Domain>& domains() const { return domains_; }

  /// The dimensions whose boundary hops go through a halo: the split ones, or with self-halo all.
  [[nodiscard]] Dimensions cut() const { return cut_; }

  /// Adds what `domain` sends across its face `direction`, and what it receives from the opposite
  /// neighbour in the same shift.
  void add_shift(Messages& messages, std::size_t domain, int direction, const Buffer& sent,
                 const Buffer& received) const;

  /// A buffer that all programs on this lattice share, so that recording seldom allocates. Its
  /// contents last only from one node to the next few. `purpose` is a literal. Not collective.
  [[nodiscard]] Buffer scratch(std::string_view purpose, std::size_t bytes,
                               Memory memory = Memory::device, std::size_t domain = 0);

  /// For each domain, in the grid's lexicographic order, its place among all ranks' domains laid
  /// end to end; as 32-bit integers on the device.
  [[nodiscard]] const Buffer& domain_order() const { return domain_order_; }

private:
  Context context_;
  Decomposition decomposition_;
  std::vector<Domain> domains_;
  Dimensions cut_;
  Buffer domain_order_;
  std::map<std::pair<std::size_t, std::string_view>, Buffer> scratch_;
};

inline const std::vector<Domain>& domains_of(const Lattice& lattice) {
  return Internals::of(lattice).domains();
}

} // namespace halograph::detail
