#pragma once

// The inverse of a small dense matrix by one team, in place and in f64: Gauss-Jordan elimination
// with partial pivoting (Higham, Accuracy and Stability of Numerical Algorithms, section 14.4).

#include "codelets/launch/thread_body.hpp"
#include "fields/layout/formats.hpp"

namespace halograph::detail {

/// Of an even size. Each member of a team takes whole rows.
class SquareMatrix {
public:
  /// A row has a spare number, so that a column is spread over a GPU's banks.
  static constexpr int numbers(int n) { return n * (n + 1); }

  constexpr SquareMatrix(Scalar* first, int n) : first_(first), n_(n) {}

  [[nodiscard]] constexpr Scalar& at(int row, int column) const {
    return first_[row * (n_ + 1) + column];
  }

  /// Leaves numbers that are not finite if there is no inverse.
  template <class Team>
  constexpr void invert(Team team) const {
    Scratch& scratch = team.template scratch<Scratch>();
    for (int k = 0; k < n_; ++k) {
      const int pivot = find_pivot(k, team);
      const Scalar factor = reciprocal(at(pivot, k));
      team.sync();
      team.for_each(n_, [&](int j) {
        scratch.row[j] = j == k ? factor : factor * at(pivot, j);
        at(pivot, j) = at(k, j);
        at(k, j) = {j == k ? -1.0 : 0.0, 0};
      });
      scratch.pivots[k] = pivot;
      team.sync();
      team.for_each(
          n_, [&](int i) { subtract(&at(i, 0), std::exchange(at(i, k), {}), scratch.row.data()); });
      team.sync();
    }
    team.for_each(n_, [&](int i) {
      for (int k = n_ - 1; k >= 0; --k) {
        std::swap(at(i, k), at(i, scratch.pivots[k]));
      }
    });
    team.sync();
  }

private:
  struct Scratch {
    std::array<Scalar, max_n> row;
    std::array<int, max_n> pivots;
  };

  static constexpr double size_of(Scalar z) {
    return max_magnitude(max_magnitude(0.0, z.re), z.im);
  }

  /// Also where |z|^2 is out of range.
  static constexpr Scalar reciprocal(Scalar z) {
    const double shrink = 1 / size_of(z);
    return shrink / abs2(shrink * z) * conj(shrink * z);
  }

  template <class Team>
  [[nodiscard]] constexpr int find_pivot(int k, Team team) const {
    double largest = 0;
    int best = k;
    team.for_each(n_ - k, [&](int i) {
      if (const double size = size_of(at(k + i, k)); size > largest) {
        largest = size;
        best = k + i;
      }
    });
    const bool is_largest = largest == team.max(largest);
    return std::max(static_cast<int>(team.max(static_cast<float>(is_largest ? best : 0))), k);
  }

  /// to -= factor row, with several loads in flight.
  constexpr void subtract(Scalar* to, Scalar factor, const Scalar* row) const {
    const auto some = [&](auto count, int first) {
      std::array<Scalar, count> sums{};
      unrolled<count>(
          [&](auto j) { sums[j] = multiply_add(-factor, row[first + j], to[first + j]); });
      unrolled<count>([&](auto j) { to[first + j] = sums[j]; });
    };
    int first = 0;
    for (; first + 8 <= n_; first += 8) {
      some(std::integral_constant<int, 8>(), first);
    }
    for (; first < n_; first += 2) {
      some(std::integral_constant<int, 2>(), first);
    }
  }

  Scalar* first_;
  int n_;
};

} // namespace halograph::detail
