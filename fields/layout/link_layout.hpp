#pragma once

// How link matrices lie in memory, for host and device.

#include "fields/layout/formats.hpp"

#include <halograph/graph/codelet.hpp>

namespace halograph::detail {

/// The entry that a symmetric operator ties another to, in the order of files: Y[mu] = G Y[4+mu] G
/// and X^+ = G X G.
struct Twin {
  int entry;
  int sign;
  bool conjugate;

  /// For an entry of a site's links, or with one matrix a site, of its clover term.
  static constexpr Twin of(int entry, Divisor n, int matrices) {
    const int size = n.value();
    const int row = entry / n % n;
    const int column = entry % n;
    const int sign = chirality(row, size) * chirality(column, size);
    if (matrices == 1) {
      return {column * size + row, sign, true};
    }
    return {(reversed(entry / n / n) * size + row) * size + column, sign, false};
  }

  /// What the other must be, if the twin is `value`.
  [[nodiscard]] constexpr Scalar image(Scalar value) const {
    return 1.0 * sign * (conjugate ? conj(value) : value);
  }
};

/// Where a domain keeps its matrices.
///
/// A site has nine slots: Y[mu]^+ in slot mu, Y[4 + mu] in slot 4 + mu, and X in slot 8, all
/// column-major. So the operator multiplies by matrices as they are stored, and its adjoint by
/// their adjoints.
///
/// The forward part holds the last five slots of each site, in lexicographic order, and the
/// backward part the first four. Each ends with a ghost zone for each cut dimension, which has the
/// link of the backward neighbour's last slice.
class LinkLayout {
public:
  static constexpr int clover_slot = directions;
  static constexpr int slots = directions + 1;

  constexpr LinkLayout() = default;

  constexpr LinkLayout(const Geometry& geometry, Dimensions cut) : sites_(geometry.sites()) {
    for (int mu = 0; mu < dimensions; ++mu) {
      zones_[mu + 1] = zones_[mu] + (cut.has(mu) ? geometry.face_places(mu) : 0);
    }
  }

  // These count matrices in the part that holds `slot`.

  [[nodiscard]] static constexpr int matrix(int site, int slot) {
    return is_forward(slot) ? site * (dimensions + 1) + slot - dimensions
                            : site * dimensions + slot;
  }

  [[nodiscard]] constexpr int ghost_matrix(int face_place, int slot) const {
    return matrix(sites_, is_forward(slot) ? dimensions : 0) + zones_[dimension_of(slot)] +
           face_place;
  }

  [[nodiscard]] constexpr int matrices(int slot) const {
    return ghost_matrix(zones_[dimensions], is_forward(slot) ? dimensions : 0);
  }

  [[nodiscard]] constexpr int zone_size(int mu) const { return zones_[mu + 1] - zones_[mu]; }

private:
  int sites_ = 0;
  std::array<int, dimensions + 1> zones_{};
};

/// A domain's matrices, as a kernel sees them. Symmetric links have no backward part: the matrix of
/// slot mu is G U^+ G, where U is that of slot 4 + mu, and for it these give U.
struct Links {
  LinkLayout layout;
  std::int64_t matrix_bytes;
  std::byte* forward;
  std::byte* backward;

  [[nodiscard]] constexpr bool is_symmetric() const { return backward == nullptr; }

  /// Whether `slot` is kept only as its mirror image.
  [[nodiscard]] constexpr bool mirrors(int slot) const {
    return is_symmetric() && !is_forward(slot);
  }

  template <class T>
  [[nodiscard]] constexpr T* own(int site, int slot) const {
    return find<T>(kept(slot), LinkLayout::matrix(site, kept(slot)));
  }

  template <class T>
  [[nodiscard]] constexpr T* ghost(int face_place, int slot) const {
    return find<T>(kept(slot), layout.ghost_matrix(face_place, kept(slot)));
  }

  /// Both links between two sites are kept at the backward one. This is that of `slot` on the way
  /// from `site` in the direction `leg`, or the site's clover term.
  template <class T>
  [[nodiscard]] constexpr T* on_leg(const Geometry& geometry, int site, int leg, int slot) const {
    if (is_forward(leg)) {
      return own<T>(site, slot);
    }
    return layout.zone_size(leg) > 0 && geometry.on_face(site, leg)
               ? ghost<T>(geometry.face_place(site, leg), slot)
               : own<T>(geometry.neighbour(site, leg), slot);
  }

private:
  [[nodiscard]] constexpr int kept(int slot) const { return mirrors(slot) ? reversed(slot) : slot; }

  template <class T>
  [[nodiscard]] constexpr T* find(int slot, int matrix) const {
    return static_cast<T*>(
        static_cast<void*>((is_forward(slot) ? forward : backward) + matrix * matrix_bytes));
  }
};

/// The same, as a codelet takes them.
struct LinkBuffers {
  LinkLayout layout;
  int n;
  Precision precision;
  Buffer forward;
  Buffer backward; ///< empty for symmetric links
};

inline std::vector<Access> with_links(std::vector<Access> accesses, const LinkBuffers& links,
                                      Mode mode) {
  accesses.insert(accesses.begin(), {{links.forward, mode}, {links.backward, mode}});
  return accesses;
}

inline Links bound(const LinkBuffers& links, const Operands& at) {
  return {.layout = links.layout,
          .matrix_bytes = std::int64_t{links.n} * links.n * complex_bytes(links.precision),
          .forward = at.get<std::byte>(links.forward),
          .backward = at.get<std::byte>(links.backward)};
}

} // namespace halograph::detail
