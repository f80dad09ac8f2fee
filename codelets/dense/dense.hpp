#pragma once

// An operator on one domain as a dense column-major matrix, and its inverse.
//
// A CPU keeps the factors L and U, which take a quarter of the work of the inverse. A GPU keeps
// A^-+, since one product streams through memory and a triangular solve is a long chain.

#include "codelets/launch/arrays.hpp"
#include "codelets/launch/thread_body.hpp"

namespace halograph::detail {

/// Sets the sources of a vector to the unit vectors from `first` on, or stores them as those
/// columns of the matrix.
template <class Real>
struct Columns {
  Stretches parts;
  int first;
  Pair<Real>* vector;
  Pair<Real>* matrix; ///< null for the unit vectors

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const Stack& stack = parts.stack();
    const int source = parts.source_of(item);
    const std::int64_t column = first + source;
    team.for_each(column < 2 * stack.length ? parts.length_of(item) : 0, [&](int i) {
      const std::int64_t pair = parts.begin_of(item, team) + i;
      Pair<Real>& own = vector[stack.at(source, pair)];
      if (matrix != nullptr) {
        matrix[column * stack.length + pair] = own;
      } else {
        own = {{static_cast<Real>(2 * pair == column ? 1 : 0), 0},
               {static_cast<Real>(2 * pair + 1 == column ? 1 : 0), 0}};
      }
    });
  }
};

/// x = B^+ b. An item is `Pairs` pairs of rows of `Sources` sources.
template <class Real, int Pairs, int Sources>
struct AdjointProduct {
  static constexpr int rows = 2 * Pairs;
  /// Of each column at a time. With one source, that is what keeps enough loads in flight.
  static constexpr int depth = Sources == 1 ? 4 : 1;

  Stack stack;
  const Pair<Real>* matrix;
  const Pair<Real>* b;
  Pair<Real>* x;

  [[nodiscard]] static constexpr int items(const Stack& stack) {
    return divide_up(static_cast<int>(stack.length), Pairs) * divide_up(stack.sources, Sources);
  }

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const auto length = static_cast<int>(stack.length);
    const int tiles = divide_up(stack.sources, Sources);
    const int first_pair = item / tiles * Pairs;
    const int first_source = item % tiles * Sources;
    // A tile's places past the last repeat it, since a branch would serialise the loads.
    std::array<const Pair<Real>*, rows> columns{};
    for (int row = 0; row < rows; ++row) {
      columns[row] = matrix + std::int64_t{std::min(2 * first_pair + row, 2 * length - 1)} * length;
    }
    std::array<std::array<Complex<Real>, Sources>, rows> sums{};
    const int stride = divide_up(length, depth);
    team.for_each(stride, [&](int i) {
      unrolled<depth>([&](auto d) {
        const int at = std::min(i + d * stride, length - 1);
        std::array<Pair<Real>, Sources> given{};
        unrolled<Sources>([&](auto s) {
          const Pair<Real> pair = b[stack.at(std::min(first_source + s, stack.sources - 1), at)];
          given[s] = depth == 1 || i + d * stride < length ? pair : Pair<Real>{};
        });
        unrolled<rows>([&](auto row) {
          const Pair<Real> entry = columns[row][at];
          unrolled<Sources>([&](auto s) {
            sums[row][s] =
                multiply_add(conj(entry.second), given[s].second,
                             multiply_add(conj(entry.first), given[s].first, sums[row][s]));
          });
        });
      });
    });
    unrolled<Pairs * Sources>([&](auto k) {
      const int pair = k / Sources;
      const int s = k % Sources;
      const auto total = [&](Complex<Real> own) {
        return Complex<Real>{team.sum(own.re), team.sum(own.im)};
      };
      const Pair<Real> result{total(sums[2 * pair][s]), total(sums[2 * pair + 1][s])};
      if (team.leads() && first_pair + pair < length && first_source + s < stack.sources) {
        x[stack.at(first_source + s, first_pair + pair)] = result;
      }
    });
  }
};

template <class Real>
using ProductForOne = AdjointProduct<Real, 1, 1>;
template <class Real>
using ProductForMany = AdjointProduct<Real, 12 / sizeof(Real), 6>;

/// The matrix, and then what solves with it.
struct DenseMatrix {
  Buffer numbers;
  Buffer pivots; ///< a `std::int32_t` a row
  int rows;
  Precision precision;
};

Codelet unit_vectors_codelet(const Arrays& vector, int first);
Codelet store_columns_codelet(const DenseMatrix& matrix, int first, const Arrays& vector);

/// With partial pivoting. A singular matrix leaves any numbers. `room`, which only a GPU needs, is
/// as large as the matrix.
Codelet factor_codelet(const DenseMatrix& matrix, const Buffer& room);

/// x = A^-1 b, after that.
Codelet dense_solve_codelet(const DenseMatrix& matrix, const Arrays& x, const Arrays& b);

// What each device does for those two, in lu.cpp and dense.cu.

template <class Real>
void factor_on_cpu(int rows, Complex<Real>* matrix, std::int32_t* pivots);

/// In place, for consecutive vectors.
template <class Real>
void solve_on_cpu(int rows, const Complex<Real>* factors, const std::int32_t* pivots,
                  Complex<Real>* vectors, int count);

/// `room` holds the unit matrix.
template <class Real>
void invert_on_gpu(int rows, Complex<Real>* matrix, std::int32_t* pivots, Complex<Real>* room,
                   CudaQueue& queue);

} // namespace halograph::detail
