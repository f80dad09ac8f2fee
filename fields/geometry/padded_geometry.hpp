#pragma once

#include "fields/layout/array_view.hpp"

namespace halograph::detail {

/// A domain with `depth` more slices on both sides of each cut dimension, corners included. In the
/// other dimensions it wraps.
class PaddedGeometry {
public:
  constexpr PaddedGeometry(const Geometry& domain, Dimensions cut, int depth = 1)
      : domain_(domain), depth_(depth) {
    Box box{.origin = {static_cast<int>(domain.parity(0)), 0, 0, 0}, .extents = {}};
    for (int mu = 0; mu < dimensions; ++mu) {
      padding_[mu] = cut.has(mu) ? depth : 0;
      box.origin[mu] -= padding_[mu];
      box.extents[mu] = domain.extent(mu) + 2 * padding_[mu];
    }
    whole_ = Geometry(box);
    numbering_ = Numbering(box.extents, whole_.shifted(0, padding_));
  }

  [[nodiscard]] constexpr const Geometry& domain() const { return domain_; }
  [[nodiscard]] constexpr int depth() const { return depth_; }

  /// With the padding. The domain's sites keep their parities in it.
  [[nodiscard]] constexpr const Geometry& whole() const { return whole_; }

  /// Where a site of the domain lies in the whole.
  [[nodiscard]] constexpr int place_of(int site) const {
    return static_cast<int>(numbering_.of(domain_, site));
  }

  /// Of a place, from the domain's corner: so negative, or past its extent, in the padding.
  [[nodiscard]] constexpr int coordinate(int place, int mu) const {
    return whole_.coordinate(place, mu) - padding_[mu];
  }

private:
  Geometry domain_;
  Geometry whole_;
  Numbering numbering_;
  Extents padding_{};
  int depth_;
};

} // namespace halograph::detail
