#pragma once

// For host and device code. It needs neither MPI nor the library, and no option of nvcc's.

#include <halograph/fields/box.hpp>
#include <halograph/fields/fixed_point.hpp>
#include <halograph/graph/error.hpp>

#include <array>
#include <cstdint>
#include <type_traits>

namespace halograph {

// NOLINTBEGIN(*-avoid-c-arrays): std::array has no device code

/// A view of one rank's links in `Order::milc`, and of their eight ghost zones. Zone d holds Y[d]
/// on the backward neighbour's last slice in dimension d mod 4, and `exchange_link_ghosts` fills
/// it.
///
/// `Stored` is double, float, or for fixed point std::int16_t or std::int8_t; if it is const, the
/// view only reads. The view owns nothing and checks no index. Kernels take it by value.
template <class Stored>
class MilcLinks {
  using Plain = std::remove_const_t<Stored>;
  static_assert(std::is_same_v<Plain, double> || std::is_same_v<Plain, float> ||
                std::is_same_v<Plain, std::int16_t> || std::is_same_v<Plain, std::int8_t>);

public:
  /// What values are read as.
  using Real = std::conditional_t<std::is_same_v<Plain, double>, double, float>;

  struct Options {
    int matrices = 8;   ///< a site: 8 for links, and 1 for clover terms, which have no ghosts
    double largest = 1; ///< in fixed point, what 32767 or 127 stands for
    std::array<Stored*, 8> ghosts = {}; ///< each of `ghost_size` numbers, or null if it is not used
  };

  class Matrix {
  public:
    /// `Complex` is anything that two reals initialise, such as std::complex<double> or float2.
    template <class Complex>
    [[nodiscard]] HALOGRAPH_HOST_DEVICE Complex get(int row, int column) const {
      const Stored* at = address(row, column);
      return {static_cast<Real>(detail::decode_part(at[0], largest_)),
              static_cast<Real>(detail::decode_part(at[1], largest_))};
    }

    /// Fixed point rounds to the nearest step, and clamps.
    HALOGRAPH_HOST_DEVICE void set(int row, int column, double real, double imaginary) const {
      Stored* at = address(row, column);
      at[0] = detail::encode_part<Plain>(real, largest_);
      at[1] = detail::encode_part<Plain>(imaginary, largest_);
    }

    /// Of the real part, which the imaginary part follows.
    [[nodiscard]] HALOGRAPH_HOST_DEVICE Stored* address(int row, int column) const {
      return first_ + 2 * (row * n_ + column);
    }

  private:
    friend MilcLinks;
    HALOGRAPH_HOST_DEVICE Matrix(const MilcLinks& links, Stored* array, std::int64_t index)
        : first_(array + 2 * index * links.n_ * links.n_), n_(links.n_), largest_(links.largest_) {}

    Stored* first_;
    int n_;
    double largest_;
  };

  /// On the host. `extents` are the rank's own, and even.
  MilcLinks(Stored* links, const Extents& extents, int n, const Options& options = {})
      : links_(links), half_(volume(extents) / 2), n_(n), matrices_(options.matrices),
        largest_(options.largest) {
    for (int d = 0; d < 8; ++d) {
      extents_[d % 4] = extents[d % 4];
      ghosts_[d] = options.ghosts[d];
      if (extents[d % 4] < 2 || extents[d % 4] % 2 != 0) {
        throw InvalidArgument("extents must be even and positive for MILC order");
      }
    }
    if (n < 1 || (matrices_ != 8 && matrices_ != 1)) {
      throw InvalidArgument("n must be positive, and matrices 8 or 1");
    }
  }

  /// The complex numbers of the links, and of a ghost zone.
  [[nodiscard]] HALOGRAPH_HOST_DEVICE std::int64_t size() const {
    return 2 * half_ * matrices_ * n_ * n_;
  }
  [[nodiscard]] HALOGRAPH_HOST_DEVICE std::int64_t ghost_size(int d) const {
    return 2 * half_face(d) * n_ * n_;
  }

  /// Y[d] at the site whose lexicographic index, halved, is `index`.
  [[nodiscard]] HALOGRAPH_HOST_DEVICE Matrix link(int d, int parity, std::int64_t index) const {
    return {*this, links_, (parity * half_ + index) * matrices_ + d};
  }

  /// The same in zone d, where `index` is half that of the site's other three coordinates.
  [[nodiscard]] HALOGRAPH_HOST_DEVICE Matrix ghost(int d, int parity, std::int64_t index) const {
    return {*this, ghosts_[d], parity * half_face(d) + index};
  }

  /// Y[d] by the rank's own coordinates. That of dimension d mod 4 may be -1, for the ghost zone.
  [[nodiscard]] HALOGRAPH_HOST_DEVICE Matrix at(int d, int x, int y, int z, int t) const {
    const int site[4]{x, y, z, t};
    std::int64_t index = 0;
    for (int mu = 3; mu >= 0; --mu) {
      index = site[mu] < 0 ? index : index * extents_[mu] + site[mu];
    }
    const int parity = (x + y + z + t) & 1;
    return site[d % 4] < 0 ? ghost(d, parity, index / 2) : link(d, parity, index / 2);
  }

  [[nodiscard]] HALOGRAPH_HOST_DEVICE double largest() const { return largest_; }

  /// Changes what the stored integers stand for, and leaves them as they are.
  HALOGRAPH_HOST_DEVICE void set_largest(double largest) { largest_ = largest; }

  /// Rewrites the integers, the ghosts' too, to hold the same values with another `largest`.
  /// Threads share the work if each calls this on a copy of the view, with its own number; any
  /// other copy then needs `set_largest`. Floats stay as they are.
  HALOGRAPH_HOST_DEVICE void rescale(double largest, [[maybe_unused]] std::int64_t thread = 0,
                                     [[maybe_unused]] std::int64_t threads = 1) {
    if constexpr (std::is_integral_v<Plain>) {
      for (int d = -1; d < 8; ++d) {
        Stored* array = d < 0 ? links_ : ghosts_[d];
        const std::int64_t parts = array == nullptr ? 0 : 2 * (d < 0 ? size() : ghost_size(d));
        for (std::int64_t i = thread; i < parts; i += threads) {
          array[i] = detail::encode_part<Plain>(detail::decode_part(array[i], largest_), largest);
        }
      }
    }
    largest_ = largest;
  }

private:
  [[nodiscard]] HALOGRAPH_HOST_DEVICE std::int64_t half_face(int d) const {
    return half_ / extents_[d % 4];
  }

  Stored* links_;
  Stored* ghosts_[8]{};
  int extents_[4]{};
  std::int64_t half_;
  int n_;
  int matrices_;
  double largest_;
};

// NOLINTEND(*-avoid-c-arrays)

} // namespace halograph
