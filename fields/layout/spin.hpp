#pragma once

// Colour and spin, for host and device. The gamma matrices are DeGrand and Rossi's.

#include "fields/layout/formats.hpp"

namespace halograph::detail {

constexpr int colours = 3;
constexpr int spins = 4;
constexpr int spinor_numbers = spins * colours;
constexpr int half_spinor_numbers = spinor_numbers / 2;
constexpr int link_numbers = colours * colours;
constexpr int chiral_block_numbers = half_spinor_numbers * half_spinor_numbers / 2;

template <class Real>
using Spinor = std::array<Complex<Real>, spinor_numbers>;

/// Two spins: one chirality, or what a projection leaves.
template <class Real>
using HalfSpinor = std::array<Complex<Real>, half_spinor_numbers>;

template <class Real>
using ColourVector = std::array<Complex<Real>, colours>;

/// Row before column.
template <class Real>
using ColourMatrix = std::array<Complex<Real>, link_numbers>;

/// The only entry in a row of a gamma matrix, or of a product of them, is i^power.
struct GammaEntry {
  int column;
  int power;
};

constexpr GammaEntry gamma(int mu, int row) {
  const int across = (row ^ 2) ^ (mu < 2 ? 1 : 0);
  const int upper = row < 2 ? row : across;
  const int power = std::array{1, 2 - 2 * upper, 1 + 2 * upper, 0}[mu];
  return {across, row < 2 ? power : -power};
}

template <class Real>
constexpr Complex<Real> times_i_to(int power, Complex<Real> z) {
  const Complex<Real> turned = (power & 1) != 0 ? Complex<Real>{-z.im, z.re} : z;
  return (power & 2) != 0 ? -turned : turned;
}

/// The upper two spins of (1 + sign g_mu) psi, which fix the lower two.
template <int Mu, class Real>
constexpr HalfSpinor<Real> project(const Spinor<Real>& psi, Real sign) {
  HalfSpinor<Real> half{};
  for (int i = 0; i < half_spinor_numbers; ++i) {
    const GammaEntry g = gamma(Mu, i / colours);
    half[i] = psi[i] + sign * times_i_to(g.power, psi[g.column * colours + i % colours]);
  }
  return half;
}

/// A hop in `direction` multiplies by 1 + this g_mu.
template <class Real = int>
constexpr Real projector_sign(int direction, bool dagger) {
  return is_forward(direction) == dagger ? 1 : -1;
}

/// The two spins of a site on the face `direction` that the hop from beyond it needs.
template <class Real>
constexpr HalfSpinor<Real> project_face(const Spinor<Real>& psi, int direction, bool dagger) {
  const Real sign = projector_sign<Real>(reversed(direction), dagger);
  switch (dimension_of(direction)) {
  case 0: return project<0>(psi, sign);
  case 1: return project<1>(psi, sign);
  case 2: return project<2>(psi, sign);
  default: return project<3>(psi, sign);
  }
}

/// Adds all four spins of such a projection.
template <int Mu, class Real>
constexpr void add_projected(Spinor<Real>& sum, const HalfSpinor<Real>& half, Real sign) {
  for (int i = 0; i < half_spinor_numbers; ++i) {
    const GammaEntry g = gamma(Mu, i / colours);
    Complex<Real>& lower = sum[g.column * colours + i % colours];
    sum[i] = sum[i] + half[i];
    lower = lower + sign * times_i_to(-g.power, half[i]);
  }
}

/// For the colours of one spin, or of each of several.
template <class Real, std::size_t N>
constexpr std::array<Complex<Real>, N> times(const ColourMatrix<Real>& u,
                                             const std::array<Complex<Real>, N>& in) {
  std::array<Complex<Real>, N> product{};
  for (int i = 0; i < static_cast<int>(N); ++i) {
    const int row = i % colours * colours;
    const int spin = i / colours * colours;
    product[i] = multiply_add(u[row + 2], in[spin + 2],
                              multiply_add(u[row + 1], in[spin + 1], u[row] * in[spin]));
  }
  return product;
}

/// That of a matrix in SU(3), from its other two: the conjugate of their cross product.
template <class Real>
constexpr ColourVector<Real> third_row(const ColourMatrix<Real>& u) {
  ColourVector<Real> row{};
  for (int i = 0; i < colours; ++i) {
    const int j = (i + 1) % colours;
    const int k = (i + 2) % colours;
    row[i] = conj(multiply_add(-u[k], u[colours + j], u[j] * u[colours + k]));
  }
  return row;
}

template <class Real>
constexpr ColourMatrix<Real> product(const ColourMatrix<Real>& a, const ColourMatrix<Real>& b) {
  ColourMatrix<Real> c{};
  for (int i = 0; i < link_numbers; ++i) {
    for (int k = 0; k < colours; ++k) {
      c[i] = multiply_add(a[i / colours * colours + k], b[k * colours + i % colours], c[i]);
    }
  }
  return c;
}

template <class Real>
constexpr ColourMatrix<Real> adjoint(const ColourMatrix<Real>& a) {
  ColourMatrix<Real> b{};
  for (int i = 0; i < link_numbers; ++i) {
    b[i] = conj(a[i % colours * colours + i / colours]);
  }
  return b;
}

/// A Hermitian matrix on one chirality: its diagonal in pairs, and then the rows below that.
template <class Real>
struct ChiralBlock {
  std::array<Complex<Real>, chiral_block_numbers> packed;

  [[nodiscard]] constexpr Complex<Real> at(int row, int column) const {
    if (row == column) {
      return {row % 2 == 0 ? packed[row / 2].re : packed[row / 2].im, Real{}};
    }
    return row > column ? packed[place(row, column)] : conj(packed[place(column, row)]);
  }

  /// What is above the diagonal is ignored.
  constexpr void set(int row, int column, Complex<Real> value) {
    if (row == column) {
      (row % 2 == 0 ? packed[row / 2].re : packed[row / 2].im) = value.re;
    } else if (row > column) {
      packed[place(row, column)] = value;
    }
  }

private:
  static constexpr int place(int row, int column) {
    return half_spinor_numbers / 2 + row * (row - 1) / 2 + column;
  }
};

} // namespace halograph::detail
