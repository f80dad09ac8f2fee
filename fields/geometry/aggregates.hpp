#pragma once

#include "fields/layout/array_view.hpp"

namespace halograph::detail {

/// A domain cut into equal blocks, each a site of a coarse domain. For host and device.
class Aggregates {
public:
  /// One block, whose own sites are called members.
  struct Block {
    const Geometry* members; ///< with the parities of the fine lattice
    int first_site;
  };

  /// `block` divides the extents of `domain`, and its origin.
  constexpr Aggregates(const Box& domain, const Extents& block)
      : fine_(domain), within_(domain.extents, 0) {
    Box coarse;
    for (int mu = 0; mu < dimensions; ++mu) {
      coarse.origin[mu] = domain.origin[mu] / block[mu];
      coarse.extents[mu] = domain.extents[mu] / block[mu];
      extents_[mu] = Divisor(block[mu]);
    }
    coarse_ = Geometry(coarse);
    members_ = {Geometry({.extents = block}), Geometry({{1, 0, 0, 0}, block})};
  }

  [[nodiscard]] constexpr const Geometry& fine() const { return fine_; }
  [[nodiscard]] constexpr const Geometry& coarse() const { return coarse_; }

  [[nodiscard]] constexpr int coarse_site(int fine_site) const {
    int site = 0;
    for (int mu = 0; mu < dimensions; ++mu) {
      site += fine_.coordinate(fine_site, mu) / extents_[mu] * coarse_.stride(mu);
    }
    return site;
  }

  [[nodiscard]] constexpr Block block(int coarse_site) const {
    int first = 0;
    for (int mu = 0; mu < dimensions; ++mu) {
      first += coarse_.coordinate(coarse_site, mu) * extents_[mu].value() * fine_.stride(mu);
    }
    return {&members_[static_cast<std::size_t>(fine_.parity(first))], first};
  }

  [[nodiscard]] constexpr int fine_site(const Block& block, int member) const {
    return block.first_site + static_cast<int>(within_.of(members_[0], member));
  }

private:
  Geometry fine_;
  Geometry coarse_;
  std::array<Geometry, 2> members_; ///< by the parity of the first
  std::array<Divisor, dimensions> extents_;
  Numbering within_;
};

} // namespace halograph::detail
