#pragma once

// Sums that can be taken in any order and grouping with the same bits, in 32 bytes: an integer form
// of binned numbers (Ahrens, Demmel and Nguyen, ACM Trans. Math. Softw. 46, 22, 2020).
//
// The range of a double is cut into fixed bins of 40 bits. Each bin adds its pieces of all terms,
// with no carry, and only the three from the highest that any term reaches are kept. So n terms
// lose less than n 2^-80 of the largest before the one rounding at the end.

#include "codelets/launch/team.hpp"
#include "fields/layout/formats.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace halograph::detail {

/// The sum of bin[i] 2^(40 (top - i) - 1074).
struct BinnedSum {
  static constexpr int bits = 40;
  static constexpr int bins = 3;
  static constexpr std::int64_t mask = (std::int64_t{1} << bits) - 1;
  static constexpr std::int64_t max_terms = std::int64_t{1} << (62 - bits);
  /// A `top` far above all others. Its bins count the terms that were +inf, -inf and NaN.
  static constexpr std::int64_t not_finite = 64;

  std::array<std::int64_t, bins> bin;
  std::int64_t top;

  [[nodiscard]] static constexpr BinnedSum of(double term) {
    if (!is_finite(term)) {
      const bool is_number = term > 0 || term < 0;
      return {{term > 0 ? 1 : 0, term < 0 ? 1 : 0, is_number ? 0 : 1}, not_finite};
    }
    const auto word = std::bit_cast<std::uint64_t>(term);
    const auto exponent = static_cast<int>(word >> 52 & 0x7FF);
    const std::uint64_t mantissa = (word << 12 >> 12) | (exponent > 0 ? 1ULL << 52 : 0);
    const int place = exponent > 0 ? exponent - 1 : 0;
    const int highest = (place + 52) / bits;
    BinnedSum sum{{}, highest};
    for (int i = 0; i < bins; ++i) {
      const int shift = place - (highest - i) * bits; // from -52 to 67
      const std::uint64_t moved =
          shift < 0 ? mantissa >> -shift : mantissa << std::min(shift, int{bits});
      const auto piece = static_cast<std::int64_t>(moved & std::uint64_t{mask});
      sum.bin[i] = term < 0 ? -piece : piece;
    }
    return sum;
  }

  constexpr void merge(const BinnedSum& other) {
    const std::int64_t highest = top > other.top ? top : other.top;
    *this = {{at(highest) + other.at(highest), at(highest - 1) + other.at(highest - 1),
              at(highest - 2) + other.at(highest - 2)},
             highest};
  }

  [[nodiscard]] constexpr double rounded() const {
    if (top == not_finite) {
      using Limits = std::numeric_limits<double>;
      if (bin[2] > 0 || (bin[0] > 0 && bin[1] > 0)) {
        return Limits::quiet_NaN();
      }
      return bin[0] > 0 ? Limits::infinity() : -Limits::infinity();
    }
    const std::int64_t middle = bin[1] + (bin[2] >> bits);
    const auto high = static_cast<double>(bin[0] + (middle >> bits));
    const double upper = high * 0x1p40 + static_cast<double>(middle & mask);
    return std::ldexp(upper * 0x1p40 + static_cast<double>(bin[2] & mask),
                      bits * static_cast<int>(top - 2) - 1074);
  }

private:
  /// The bin of that number, which is zero if it is not kept.
  [[nodiscard]] constexpr std::int64_t at(std::int64_t number) const {
    switch (top - number) { // an index that varied would put the bins into a GPU's local memory
    case 0: return bin[0];
    case 1: return bin[1];
    case 2: return bin[2];
    default: return 0;
    }
  }
};

struct BinnedScalar {
  BinnedSum re;
  BinnedSum im;

  constexpr void merge(const BinnedScalar& other) {
    re.merge(other.re);
    im.merge(other.im);
  }
};

/// Adds the sums of a rank's domains. An item is one sum for each member of a GPU's team.
struct BinDomains {
  static constexpr int per_item = 32;

  int sums;
  int domains;
  const Scalar* terms; ///< [domain][sum]
  BinnedScalar* totals;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int first = item * per_item;
    team.for_each(sums - first < per_item ? sums - first : per_item, [&](int i) {
      BinnedScalar total{};
      for (std::int64_t domain = 0; domain < domains; ++domain) {
        const Scalar term = terms[domain * sums + first + i];
        total.merge({BinnedSum::of(term.re), BinnedSum::of(term.im)});
      }
      totals[first + i] = total;
    });
  }
};

inline Codelet bin_domains_codelet(const Buffer& totals, const Buffer& terms) {
  const auto sums = static_cast<int>(totals.size() / sizeof(BinnedScalar));
  const auto domains = static_cast<int>(terms.size() / sizeof(Scalar)) / sums;
  return team_codelet("reduce", {{totals, Mode::write}, {terms, Mode::read}},
                      {.items = divide_up(sums, BinDomains::per_item),
                       .bytes_per_item = std::int64_t{16} * BinDomains::per_item * domains},
                      [=](const Operands& at) {
                        return BinDomains{sums, domains, at.get<Scalar>(terms),
                                          at.get<BinnedScalar>(totals)};
                      });
}

} // namespace halograph::detail
