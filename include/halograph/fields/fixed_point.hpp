#pragma once

// Not part of the interface: the rounding that the library and milc_links.hpp share.

#ifdef __CUDACC__
#define HALOGRAPH_HOST_DEVICE __host__ __device__
#else
#define HALOGRAPH_HOST_DEVICE
#endif

#include <limits>
#include <type_traits>

namespace halograph::detail {

/// The integer that stands for a fixed-point field's largest real or imaginary part.
template <class Stored>
inline constexpr Stored full_scale_of = std::numeric_limits<Stored>::max();

/// Fixed point rounds `value` / `largest` to the nearest step and clamps; 0 / 0 and NaN give 0.
template <class Stored, class Real>
HALOGRAPH_HOST_DEVICE constexpr Stored encode_part(Real value, [[maybe_unused]] Real largest) {
  if constexpr (std::is_floating_point_v<Stored>) {
    return static_cast<Stored>(value);
  } else {
    constexpr auto full = static_cast<Real>(full_scale_of<Stored>);
    const Real exact = value / largest * full;
    if (-full < exact && exact < full) {
      // round(x) = trunc(2 x) - trunc(x) has no branch on the sign for a CPU to mispredict.
      return static_cast<Stored>(static_cast<int>(2 * exact) - static_cast<int>(exact));
    }
    if (exact > 0) {
      return full_scale_of<Stored>;
    }
    return exact < 0 ? static_cast<Stored>(-full_scale_of<Stored>) : Stored{0};
  }
}

template <class Stored>
HALOGRAPH_HOST_DEVICE constexpr double decode_part(Stored stored, [[maybe_unused]] double largest) {
  if constexpr (std::is_floating_point_v<Stored>) {
    return stored;
  } else {
    return stored * (largest / full_scale_of<Stored>);
  }
}

} // namespace halograph::detail
