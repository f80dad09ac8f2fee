#pragma once

// The clover term of a gauge field, and its inverse.

#include "codelets/fine/gauge.hpp"
#include "codelets/fine/wilson_dslash.hpp"

namespace halograph::detail {

/// Stores a site's clover blocks, without the mass. An item is a site.
template <class Real>
struct BuildClover {
  PaddedLinks gauge;
  double csw;
  CloverBlocks<Complex<Real>> clover;

  template <class Thread>
  constexpr void operator()(int site, Thread /*thread*/) const {
    const Geometry& domain = gauge.padded.domain();
    std::array<ChiralBlock<double>, 2> blocks{};
    for (int mu = 0; mu < dimensions; ++mu) {
      for (int nu = mu + 1; nu < dimensions; ++nu) {
        add_plane(blocks, gauge.padded.place_of(site), mu, nu);
      }
    }
    Complex<Real>* to = clover.find(domain, site, domain.parity(site));
    for (const ChiralBlock<double>& block : blocks) {
      for (const Scalar number : block.packed) {
        *to = convert<Real>(number);
        to += site_tile;
      }
    }
  }

private:
  /// The sum of the four leaves, each of which turns from +mu towards +nu.
  [[nodiscard]] constexpr GaugeLink leaves(int place, int mu, int nu) const {
    const std::array turns{dimensions + mu, dimensions + nu, mu, nu};
    GaugeLink sum{};
    for (int leaf = 0; leaf < 4; ++leaf) {
      GaugeLink path = gauge.hop(place, turns[leaf]);
      for (int step = 1, at = place; step < 4; ++step) {
        at = gauge.padded.whole().neighbour(at, turns[(leaf + step - 1) % 4]);
        path = product(path, gauge.hop(at, turns[(leaf + step) % 4]));
      }
      for (int i = 0; i < link_numbers; ++i) {
        sum[i] = sum[i] + path[i];
      }
    }
    return sum;
  }

  /// Adds -csw / 2 g_mu g_nu (Q - Q^+) / 8.
  constexpr void add_plane(std::array<ChiralBlock<double>, 2>& blocks, int place, int mu,
                           int nu) const {
    const GaugeLink q = leaves(place, mu, nu);
    for (int spin = 0; spin < spins; ++spin) {
      const GammaEntry left = gamma(mu, spin);
      const GammaEntry right = gamma(nu, left.column);
      ChiralBlock<double>& block = blocks[spin / 2];
      for (int i = 0; i < link_numbers; ++i) {
        const int row = spin % 2 * colours + i / colours;
        const int column = right.column % 2 * colours + i % colours;
        const Scalar f = q[i] - conj(q[i % colours * colours + i / colours]);
        block.set(row, column,
                  block.at(row, column) - csw / 16 * times_i_to(left.power + right.power, f));
      }
    }
  }
};

/// Inverts `diagonal` plus each block, in f64. One that is singular to the precision of `Real` gets
/// zeros. An item is one chirality of a site.
template <class Real>
struct InvertClover {
  static constexpr int size = half_spinor_numbers;
  using Rows = std::array<std::array<Scalar, 2 * std::size_t{size}>, size>;

  Geometry geometry;
  double diagonal;
  CloverBlocks<const Complex<Real>> clover;
  CloverBlocks<Complex<Real>> inverses;
  std::uint64_t* singular; ///< by parity, the complement of the first such site; or 0

  template <class Thread>
  constexpr void operator()(int item, Thread thread) const {
    const int site = item / 2;
    const Parity parity = geometry.parity(site);
    ChiralBlock<double> block{};
    const int first = item % 2 * chiral_block_numbers * site_tile;
    for (int i = 0; i < chiral_block_numbers; ++i) {
      block.packed[i] = convert<double>(clover.find(geometry, site, parity)[first + i * site_tile]);
    }
    Rows rows{};
    double largest = max_magnitude(0.0, diagonal); // of the terms, which may cancel
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) {
        rows[i][j] = block.at(i, j);
        largest = max_magnitude(max_magnitude(largest, rows[i][j].re), rows[i][j].im);
      }
      rows[i][i].re += diagonal;
      rows[i][size + i].re = 1;
    }
    eliminate(rows);
    double largest_inverse = 0;
    for (int i = 0; i < size * size; ++i) {
      const Scalar entry = rows[i / size][size + i % size];
      block.set(i / size, i % size, entry);
      largest_inverse = max_magnitude(max_magnitude(largest_inverse, entry.re), entry.im);
    }
    const bool exists = largest * largest_inverse * std::numeric_limits<Real>::epsilon() < 1 &&
                        largest_inverse <= std::numeric_limits<Real>::max();
    for (int i = 0; i < chiral_block_numbers; ++i) {
      inverses.find(geometry, site, parity)[first + i * site_tile] =
          exists ? convert<Real>(block.packed[i]) : Complex<Real>{};
    }
    if (!exists) {
      thread.raise(singular[static_cast<int>(parity)], ~static_cast<std::uint64_t>(site));
    }
  }

private:
  /// Gauss-Jordan with pivoting, since a block need not be positive.
  static constexpr void eliminate(Rows& rows) {
    for (int k = 0; k < size; ++k) {
      int best = k;
      for (int i = k + 1; i < size; ++i) {
        best = abs2(rows[i][k]) > abs2(rows[best][k]) ? i : best;
      }
      const Scalar factor = Scalar{1, 0} / rows[best][k];
      for (int j = 0; j < 2 * size; ++j) {
        const Scalar entry = rows[best][j];
        rows[best][j] = rows[k][j];
        rows[k][j] = factor * entry;
      }
      for (int i = 0; i < size; ++i) {
        const Scalar multiple = i == k ? Scalar{} : -rows[i][k];
        for (int j = 0; j < 2 * size; ++j) {
          rows[i][j] = multiply_add(multiple, rows[k][j], rows[i][j]);
        }
      }
    }
  }
};

Codelet build_clover_codelet(const PaddedPart& gauge, double csw, const Buffer& clover,
                             Precision precision);

/// `singular` holds two integers, which it only raises.
Codelet invert_clover_codelet(const Geometry& geometry, double diagonal, const Buffer& clover,
                              const Buffer& inverses, Precision precision, const Buffer& singular);

} // namespace halograph::detail
