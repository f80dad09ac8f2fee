#pragma once

#include "fields/geometry/decomposition.hpp"
#include "graph/transport/all_gather.hpp"
#include "graph/transport/halo_exchange.hpp"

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
  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] const std::vector<Domain>& domains() const { return domains_; }

  /// The dimensions whose boundary hops go through a halo: the split ones, or with self-halo all.
  [[nodiscard]] Dimensions cut() const { return cut_; }

  /// How many each rank has; 1 on the CPU backend.
  [[nodiscard]] int gpus() const { return gpus_; }

  /// Which of them has a domain, on this or any rank.
  [[nodiscard]] int gpu_of(std::size_t domain) const {
    return static_cast<int>(domain) * gpus_ / static_cast<int>(domains_.size());
  }

  /// Device memory beside a domain's fields. Not collective.
  [[nodiscard]] Buffer buffer_for(std::size_t domain, std::size_t bytes,
                                  Storage::Kind kind = Storage::Kind::allocation) const {
    return buffer_on(context_, gpu_of(domain), bytes, kind);
  }

  /// Adds what `domain` sends across its face `direction`, and what it receives from the opposite
  /// neighbour in the same shift.
  void add_shift(Shipments& shipments, std::size_t domain, int direction, std::size_t bytes) const;

  /// For a shift of links, with a shipment for each domain. Collective.
  [[nodiscard]] Exchange plain_shift(int direction, std::size_t bytes) const;

  [[nodiscard]] AllGather& all_gather() { return all_gather_; }

  /// A buffer that all programs on this lattice share, so that recording seldom allocates. Its
  /// contents last only from one node to the next few. `purpose` is a literal. Not collective.
  [[nodiscard]] Buffer scratch(std::string_view purpose, std::size_t bytes,
                               Memory memory = Memory::device,
                               std::optional<std::size_t> domain = std::nullopt);

  /// For each domain, in the grid's lexicographic order, its place among all ranks' domains laid
  /// end to end; as 32-bit integers on the device.
  [[nodiscard]] const Buffer& domain_order() const { return domain_order_; }

private:
  Context context_;
  int gpus_;
  Decomposition decomposition_;
  Box box_;
  std::vector<Domain> domains_;
  Dimensions cut_;
  Buffer domain_order_;
  std::map<std::pair<std::size_t, std::string_view>, Scratch> scratch_;
  AllGather all_gather_;
};

inline const std::vector<Domain>& domains_of(const Lattice& lattice) {
  return Internals::of(lattice).domains();
}

} // namespace halograph::detail
