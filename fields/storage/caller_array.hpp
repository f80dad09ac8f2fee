#pragma once

#include "fields/layout/array_view.hpp"

#include <halograph/fields/array.hpp>
#include <halograph/fields/lattice.hpp>

#include <span>
#include <string_view>
#include <vector>

namespace halograph::detail {

/// What a site of a field holds.
struct SiteShape {
  int n;
  int matrices = 0; ///< 8 for links, 4 for gauge links, 1 for clover terms, none for a vector
};

constexpr int parts_of(SiteShape site) {
  return site.matrices > 0 ? site.matrices : 1;
}

constexpr int part_size_of(SiteShape site) {
  return site.matrices > 0 ? site.n * site.n : site.n;
}

constexpr int numbers_of(SiteShape site) {
  return parts_of(site) * part_size_of(site);
}

/// Sites one after another at `data`, each of them whole.
ArrayView dense_view(std::byte* data, SiteShape site, const ArrayFormat& format,
                     const Numbering& sites);

/// Throws, naming the argument, unless the rank's part of `lattice` can be kept in `order`.
void require_order(std::string_view argument, Order order, const Lattice& lattice, SiteShape site);

/// A rank's part of a field in the caller's memory, found fit for use. Nothing here is collective.
class CallerArray {
public:
  /// Of a vector. In lexicographic order, an array has all sites whatever the parity.
  struct Holding {
    Parity parity;
    int sources;
  };

  /// Throws, naming the argument, if the format or the memory will not do.
  CallerArray(std::string_view argument, const void* data, const ArrayFormat& format,
              const Lattice& lattice, SiteShape site, Holding holding = {Parity::both, 1});

  [[nodiscard]] const Lattice& lattice() const { return lattice_; }
  [[nodiscard]] SiteShape site() const { return site_; }
  [[nodiscard]] const ArrayFormat& format() const { return format_; }
  [[nodiscard]] bool is_on_gpu() const { return on_gpu_; }

  /// Whether the context's kernels can work on it where it is.
  [[nodiscard]] bool is_in_reach() const;

  [[nodiscard]] bool has(Parity parity) const { return holding_.parity != opposite(parity); }
  [[nodiscard]] bool overlaps(std::span<const std::byte> bytes) const;

  /// An array in fixed point needs a scale: given if it is read, and otherwise perhaps found.
  [[nodiscard]] bool lacks_scale() const {
    return is_fixed(format_.precision) && format_.largest == 0;
  }
  void require_scale(std::string_view argument) const;

  /// Takes a field's largest real or imaginary part for that scale.
  void scale_for(double largest) { format_.largest = largest > 0 ? largest : 1; }

  /// Of the sites of `box`, which lies in the rank's part.
  [[nodiscard]] ArrayView view(const Box& box, int source = 0) const;

private:
  Lattice lattice_;
  SiteShape site_;
  ArrayFormat format_;
  Holding holding_;
  std::vector<std::span<std::byte>> pieces_; ///< one, or in QDP order one for each matrix
  bool on_gpu_ = false;
};

} // namespace halograph::detail
