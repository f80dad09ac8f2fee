#pragma once

// Moves blocks of sites between a domain's vector, a message, and a vector on the whole lattice.

#include "codelets/launch/team.hpp"
#include "codelets/launch/vector_part.hpp"

#include <optional>

namespace halograph::detail {

/// Sixteen bytes of any precision.
using SiteWord = Pair<float>;

/// Where the blocks lie in a vector, or in a message. That has
/// block after block, each as a vector on a domain that starts with an even site.
struct SitesEnd {
  bool is_message;
  Geometry geometry; ///< of the vector
  VectorSites<SiteWord> sites;
  const std::int32_t* corners; ///< each block's first site; null if it is the whole domain

  /// Null if the vector lacks that site.
  [[nodiscard]] constexpr SiteWord* find(const Geometry& block, int which, int site,
                                         int source) const {
    const bool is_full = sites.held == Parity::both;
    if (is_message) {
      const std::int64_t places = block.sites(is_full ? Parity::both : Parity::even);
      return sites.find(block, site, is_full ? block.parity(site) : Parity::even, source) +
             which * places * sites.sources * sites.per_site;
    }
    int at = corners != nullptr ? corners[which] : 0;
    for (int mu = 0; mu < dimensions; ++mu) {
      at += block.coordinate(site, mu) * geometry.stride(mu);
    }
    const Parity parity = geometry.parity(at);
    return is_full || parity == sites.held ? sites.find(geometry, at, parity, source) : nullptr;
  }
};

/// An item is one source of one site of a block.
struct CopySites {
  Geometry block;
  SitesEnd to;
  SitesEnd from;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int site = item % block.sites();
    const int source = item / block.sites() % to.sites.sources;
    const int which = item / block.sites() / to.sites.sources;
    SiteWord* target = to.find(block, which, site, source);
    const SiteWord* origin = from.find(block, which, site, source);
    if (target != nullptr && origin != nullptr) {
      team.for_each(to.sites.per_site, [&](int i) { target[i] = origin[i]; });
    }
  }
};

/// A `SitesEnd` before it is bound.
struct SitesPlace {
  Buffer buffer;
  std::optional<Geometry> geometry = {}; ///< none for a message
  Buffer corners = {};
};

/// What one block of a vector of `shape`, whose n is even, takes in a message.
std::size_t message_bytes(const Extents& block, const VectorShape& shape);

/// Copies as many blocks as an end has `corners`, or else one.
Codelet copy_sites_codelet(const Extents& block, const VectorShape& shape, const SitesPlace& to,
                           const SitesPlace& from);

} // namespace halograph::detail
