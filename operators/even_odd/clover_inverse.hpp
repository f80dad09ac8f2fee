#pragma once

// Where an operator's clover term has no inverse. That is an error only for work that needs one.

#include "graph/program/recorder.hpp"

#include <halograph/fields/lattice.hpp>

namespace halograph::detail {

/// The first such site of each parity.
class SingularSites {
public:
  SingularSites() = default;

  /// From what a kernel has found in a domain: the complement of each site, or 0.
  SingularSites(const Lattice& lattice, std::size_t domain,
                const std::array<std::uint64_t, 2>& complements);

  /// For a term that is the same at all sites, or at all of each parity.
  [[nodiscard]] static SingularSites everywhere_if(bool singular) {
    return everywhere_if(singular, singular);
  }
  [[nodiscard]] static SingularSites everywhere_if(bool even, bool odd) {
    SingularSites sites;
    sites.first_ = {even ? 0 : nowhere, odd ? 1 : nowhere};
    return sites;
  }

  void merge(const SingularSites& other);

  /// Among the sites of `parity`, as a global lexicographic index.
  [[nodiscard]] std::optional<std::int64_t> first(Parity parity) const;

private:
  static constexpr std::int64_t nowhere = std::numeric_limits<std::int64_t>::max();

  std::array<std::int64_t, 2> first_{nowhere, nowhere};
};

/// Runs `record` on each domain, with a buffer for the two complements, and merges what all ranks
/// have found.
SingularSites
find_singular_sites(const Lattice& lattice,
                    const std::function<void(Program&, std::size_t domain, const Buffer&)>& record);

/// What the latest inversion found. Programs that were recorded earlier see it too.
class CloverInverseStatus {
public:
  void begin_update() { state_->complete = false; }

  /// `found` is that of all ranks.
  void end_update(const Lattice& lattice, const SingularSites& found) {
    *state_ = {.complete = true, .extents = lattice.extents(), .found = found};
  }

  /// For a program that uses the inverses at the sites of `parity`.
  [[nodiscard]] Precondition precondition(Parity parity) const;

private:
  struct State {
    bool complete;
    Extents extents;
    SingularSites found;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

} // namespace halograph::detail
