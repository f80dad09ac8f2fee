#pragma once

#include "reference.hpp"

namespace reference {

template <std::size_t N>
using Matrix = std::array<std::array<Complex, N>, N>;
using Colour = Matrix<3>;

template <std::size_t N, class Entry>
Matrix<N> matrix(Entry entry) {
  Matrix<N> m{};
  for (std::size_t i = 0; i < N * N; ++i) {
    m[i / N][i % N] = entry(i / N, i % N);
  }
  return m;
}

template <std::size_t N>
Matrix<N> operator*(const Matrix<N>& a, const Matrix<N>& b) {
  return matrix<N>([&](auto i, auto j) {
    Complex sum = 0;
    for (std::size_t k = 0; k < N; ++k) {
      sum += a[i][k] * b[k][j];
    }
    return sum;
  });
}

inline Colour dagger(const Colour& u) {
  return matrix<3>([&](auto i, auto j) { return std::conj(u[j][i]); });
}

} // namespace reference
