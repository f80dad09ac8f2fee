#pragma once

// How an array in one of the public orders lies in memory, for host and device.

#include "fields/layout/formats.hpp"

namespace halograph::detail {

/// The lexicographic index of a domain's sites in a box around it.
class Numbering {
public:
  constexpr Numbering() = default;

  /// `first` is that of the domain's first site.
  constexpr Numbering(const Extents& around, std::int64_t first) : first_(first), strides_{1} {
    for (int mu = 1; mu < dimensions; ++mu) {
      strides_[mu] = strides_[mu - 1] * around[mu - 1];
    }
  }

  [[nodiscard]] constexpr std::int64_t of(const Geometry& domain, int site) const {
    std::int64_t index = first_;
    for (int mu = 0; mu < dimensions; ++mu) {
      index += domain.coordinate(site, mu) * strides_[mu];
    }
    return index;
  }

private:
  std::int64_t first_ = 0;
  std::array<std::int64_t, dimensions> strides_{};
};

/// A domain's sites in an array. A site has one *part*, or for links eight. An
/// *entry* counts through a site's numbers in the order of files.
struct ArrayView {
  std::array<std::byte*, directions> parts{}; ///< of the array's first site
  Divisor part_size = {};                     ///< in complex numbers
  std::int64_t site_bytes = 0;                ///< from one place to the next
  Precision precision = Precision::f64;
  double largest = 0;

  std::int64_t stride = 1; ///< from one number of a part to the next
  Divisor n = {};          ///< of matrices
  bool column_major = false;
  int mirrored_parts = 0; ///< the first few, which are those of the forward links between two G

  Numbering sites = {};
  bool by_parity = false;
  std::array<std::int64_t, 2> first_places{}; ///< of the even and of the odd sites

  [[nodiscard]] constexpr std::int64_t place(const Geometry& domain, int site) const {
    const std::int64_t index = sites.of(domain, site);
    return by_parity ? first_places[static_cast<int>(domain.parity(site))] + index / 2
                     : first_places[0] + index;
  }

  [[nodiscard]] constexpr std::byte* part(std::int64_t place, int which) const {
    return parts[which] + place * site_bytes;
  }

  /// Of an entry's real part. The array need be aligned to no more than that.
  template <class Stored>
  [[nodiscard]] constexpr Stored* find(std::int64_t place, int entry) const {
    int number = entry % part_size;
    if (column_major) {
      number = number % n * n.value() + number / n;
    }
    return static_cast<Stored*>(static_cast<void*>(part(place, entry / part_size))) +
           2 * stride * number;
  }

  [[nodiscard]] constexpr bool is_mirrored(int entry) const {
    return entry < mirrored_parts * part_size.value();
  }

  [[nodiscard]] constexpr Scalar read(std::int64_t place, int entry) const {
    return with_storage(precision, [&]<class Stored>(Stored) {
      const auto* at = find<Stored>(place, entry);
      const Scalar value{decode_part(at[0], largest), decode_part(at[1], largest)};
      const bool flips = is_mirrored(entry) &&
                         chirality(entry / n % n, n.value()) != chirality(entry % n, n.value());
      return flips ? -value : value;
    });
  }

  constexpr void write(std::int64_t place, int entry, Scalar value) const {
    if (is_mirrored(entry)) {
      return;
    }
    with_storage(precision, [&]<class Stored>(Stored) {
      auto* at = find<Stored>(place, entry);
      at[0] = encode_part<Stored>(value.re, largest);
      at[1] = encode_part<Stored>(value.im, largest);
    });
  }
};

} // namespace halograph::detail
