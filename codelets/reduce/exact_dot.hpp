#pragma once

// Dots whose bits do not depend on the decomposition. No decomposition cuts a site, so a site's sum
// is the same in all. The sites' sums are then added with no rounding, as fixed-point numbers that
// span the whole range of a double, and the order of integer additions does not matter.

#include "codelets/reduce/block_dot.hpp"

#include <bit>
#include <cmath>

namespace halograph::detail {

/// The sum of digit[i] 2^(32 i - 1074). A digit has room for the carries of 2^31 terms.
struct ExactSum {
  static constexpr int digits = 68;
  static constexpr std::int64_t max_terms = std::int64_t{1} << 31;
  static constexpr std::uint64_t mask = 0xFFFFFFFF;

  std::array<std::int64_t, digits> digit;
  std::int64_t not_finite; ///< how many terms were

  template <class Team>
  constexpr void add(double term, Team team) {
    if (!is_finite(term)) {
      team.add(not_finite, 1);
      return;
    }
    const auto bits = std::bit_cast<std::uint64_t>(term);
    const auto exponent = static_cast<int>(bits >> 52 & 0x7FF);
    const std::uint64_t mantissa = (bits << 12 >> 12) | (exponent > 0 ? 1ULL << 52 : 0);
    const int place = exponent > 0 ? exponent - 1 : 0;
    const std::uint64_t upper = mantissa >> (32 - place % 32);
    const std::array pieces{mantissa << place % 32 & mask, upper & mask, upper >> 32};
    for (int i = 0; i < 3; ++i) {
      if (const auto piece = static_cast<std::int64_t>(pieces[i]); piece != 0) {
        team.add(digit[place / 32 + i], term < 0 ? -piece : piece);
      }
    }
  }

  /// Adds `other` and carries, which leaves the sign in the top digit.
  constexpr void merge(const ExactSum& other, int sign = 1) {
    std::int64_t carry = 0;
    for (int i = 0; i < digits; ++i) {
      const std::int64_t term = sign * other.digit[i];
      const std::int64_t low = digit[i] + (term & static_cast<std::int64_t>(mask)) + carry;
      carry = (low >> 32) + (term >> 32);
      digit[i] = low & static_cast<std::int64_t>(mask);
    }
    digit[digits - 1] += carry << 32;
    not_finite += other.not_finite;
  }

  /// After `merge`.
  [[nodiscard]] constexpr double rounded() const {
    if (not_finite != 0) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    const int sign = digit[digits - 1] < 0 ? -1 : 1;
    ExactSum size{};
    size.merge(*this, sign);
    int top = digits - 1;
    while (top > 2 && size.digit[top] == 0) {
      --top;
    }
    const auto at = [&](int i) { return static_cast<double>(size.digit[i]); };
    return sign * std::ldexp(at(top) * 0x1p64 + (at(top - 1) * 0x1p32 + at(top - 2)),
                             32 * (top - 2) - 1074);
  }
};

/// The real and the imaginary part.
using ExactDot = std::array<ExactSum, 2>;

/// An item is some sites, and takes all the dots of a block there.
template <class Real>
struct AddSiteDots {
  Stretches sites;
  int n;
  ArrayList x;
  ArrayList y;
  DotPlace place;
  int dots_each; ///< of a source, in `sums`
  ExactDot* sums;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const std::int64_t pairs = sites.stack().size() * n / 2;
    ExactDot* mine = sums + std::int64_t{sites.source_of(item)} * dots_each;
    const int columns = y.count();
    // Members take different dots, so that their additions seldom meet.
    team.for_each(x.count() * columns, [&](int k) {
      const int i = k / columns;
      const int j = k % columns;
      if (!place.needs(i, j)) {
        return;
      }
      const auto* left = static_cast<Complex<Real>*>(static_cast<void*>(x.get<Real>(i, pairs)));
      const auto* right = static_cast<Complex<Real>*>(static_cast<void*>(y.get<Real>(j, pairs)));
      ExactDot& sum = mine[(place.first_row + i) * place.pitch + place.first_column + j];
      for (int s = 0; s < sites.length_of(item); ++s) {
        const std::int64_t site = sites.at(item, s);
        const Scalar dot = n % 2 == 0 ? site_dot<2>(left + site * n, right + site * n)
                                      : site_dot<1>(left + site * n, right + site * n);
        sum[0].add(dot.re, team);
        sum[1].add(dot.im, team);
      }
    });
  }

private:
  /// It loads `Width` numbers at a time.
  template <int Width>
  [[nodiscard]] constexpr Scalar site_dot(const void* left, const void* right) const {
    using Piece = Numbers<Real, Width>;
    Scalar dot{};
    for (int i = 0; i < n / Width; ++i) {
      const Piece a = static_cast<const Piece*>(left)[i];
      const Piece b = static_cast<const Piece*>(right)[i];
      for (int k = 0; k < Width; ++k) {
        dot = add_dot(a.values[k], b.values[k], dot);
      }
    }
    return dot;
  }
};

/// Adds the copies of each dot, one from each rank or already merged, and rounds. An item is one
/// dot.
struct RoundDots {
  int dots;
  int dots_each; ///< of a source
  int copies;
  DotPlace place;
  const ExactDot* sums; ///< [copy][dot]
  Scalar* totals;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const auto part = [&](int which) {
      ExactSum total{};
      for (int copy = 0; copy < copies; ++copy) {
        total.merge(sums[std::int64_t{copy} * dots + item][which]);
      }
      return total.rounded();
    };
    if (team.leads()) {
      const int dot = item % dots_each;
      place.store(totals + (item - dot), dot / place.pitch, dot % place.pitch, {part(0), part(1)});
    }
  }
};

/// Adds to the `ExactDot`s in `sums`, for vectors of `n` numbers a site. It makes no copies.
Codelet add_site_dots_codelet(const Buffer& sums, const DotOperands& operands, int n);
Codelet round_dots_codelet(const Buffer& totals, const Buffer& sums, const DotPlace& place,
                           int sources);

} // namespace halograph::detail
