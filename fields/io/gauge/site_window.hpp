#pragma once

#include "fields/geometry/boxes.hpp"

namespace halograph::detail {

/// The sites that a box covers on a periodic lattice, each once. The box may lie across the
/// lattice's ends or outside it, and be larger.
class SiteWindow {
public:
  constexpr SiteWindow(const Box& box, const Extents& lattice) : box_(box), lattice_(lattice) {
    for (int mu = 0; mu < 4; ++mu) {
      const bool whole = box.extents[mu] >= lattice[mu];
      box_.origin[mu] = whole ? 0 : box.origin[mu] % lattice[mu];
      box_.extents[mu] = whole ? lattice[mu] : box.extents[mu];
    }
  }

  /// It begins within the lattice, and is no larger.
  [[nodiscard]] constexpr const Box& box() const { return box_; }
  [[nodiscard]] constexpr std::int64_t sites() const { return volume(box_.extents); }

  /// With the next site in each direction.
  [[nodiscard]] constexpr SiteWindow grown() const {
    Box larger = box_;
    for (int& extent : larger.extents) {
      ++extent;
    }
    return {larger, lattice_};
  }

  /// The lexicographic index of a site or of its periodic image; negative if neither is in here.
  [[nodiscard]] constexpr std::int64_t find(const Extents& at) const {
    std::int64_t index = 0;
    for (int mu = 3; mu >= 0; --mu) {
      int step = at[mu] - box_.origin[mu];
      if (step < 0 || step >= lattice_[mu]) {
        step = (step % lattice_[mu] + lattice_[mu]) % lattice_[mu];
      }
      if (step >= box_.extents[mu]) {
        return -1;
      }
      index = index * box_.extents[mu] + step;
    }
    return index;
  }

  /// The same sites, as up to 16 boxes within the lattice.
  [[nodiscard]] std::vector<Box> pieces() const {
    std::vector<Box> boxes{box_};
    for (int mu = 0; mu < 4; ++mu) {
      const int beyond = box_.origin[mu] + box_.extents[mu] - lattice_[mu];
      for (std::size_t i = beyond > 0 ? boxes.size() : 0; i-- > 0;) {
        Box wrapped = boxes[i];
        wrapped.origin[mu] = 0;
        wrapped.extents[mu] = beyond;
        boxes[i].extents[mu] -= beyond;
        boxes.push_back(wrapped);
      }
    }
    return boxes;
  }

private:
  Box box_;
  Extents lattice_;
};

} // namespace halograph::detail
