#pragma once

#include <algorithm>
#include <cstdint>

// Before a loop that GCC should vectorise, or keep small, and so must not unroll.
#if defined(__CUDACC__) || defined(__clang__)
#define HALOGRAPH_VECTOR_LOOP
#else
#define HALOGRAPH_VECTOR_LOOP _Pragma("GCC unroll 1")
#endif

namespace halograph::detail {

/// Division by an invariant integer as a multiplication and a shift (Granlund and Montgomery,
/// 1994). Exact for divisors from 1 and dividends from 0, both below 2^31.
class Divisor {
public:
  constexpr Divisor() = default;

  constexpr explicit Divisor(int divisor) : divisor_(divisor) {
    const auto d = static_cast<std::uint64_t>(divisor);
    while ((std::uint64_t{1} << shift_) < d) {
      ++shift_;
    }
    magic_ = static_cast<std::uint32_t>(((((std::uint64_t{1} << shift_) - d) << 32) / d) + 1);
  }

  [[nodiscard]] constexpr int value() const { return divisor_; }

  friend constexpr int operator/(int dividend, const Divisor& by) {
    const auto n = static_cast<std::uint32_t>(dividend);
    const auto high = static_cast<std::uint32_t>((std::uint64_t{n} * by.magic_) >> 32);
    return static_cast<int>((high + n) >> by.shift_);
  }

  /// For a CPU's register of ints.
  template <class Ints>
    requires requires(Ints lanes) { lanes[0] * lanes; }
  friend Ints operator/(const Ints& dividends, const Divisor& by) {
    Ints quotients{};
    HALOGRAPH_VECTOR_LOOP
    for (unsigned lane = 0; lane < sizeof(Ints) / sizeof(int); ++lane) {
      quotients[lane] = dividends[lane] / by;
    }
    return quotients;
  }

  friend constexpr int operator%(int dividend, const Divisor& by) {
    return dividend - dividend / by * by.divisor_;
  }

private:
  int divisor_ = 1;
  std::uint32_t magic_ = 1;
  std::uint32_t shift_ = 0;
};

template <class Integer>
constexpr Integer divide_up(Integer dividend, Integer divisor) {
  return (dividend + divisor - 1) / divisor;
}

/// Of `number`, that is no more than `most`; or 1.
constexpr int largest_divisor(int number, int most) {
  int divisor = std::clamp(most, 1, number);
  while (number % divisor != 0) {
    --divisor;
  }
  return divisor;
}

} // namespace halograph::detail
