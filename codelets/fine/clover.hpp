#pragma once

// The clover term, of a gauge field or as the caller gives it, and its inverse.

#include "codelets/fine/gauge.hpp"
#include "codelets/fine/wilson_dslash.hpp"

namespace halograph::detail {

struct CloverCoefficients {
  double in_space;
  double in_time; ///< of the planes that hold t
  OpenBoundary boundary = {};
  double beside_boundary = 0; ///< is added to the diagonal
};

template <class Real>
constexpr void store_block(Complex<Real>* site, int chirality, const ChiralBlock<double>& block) {
  for (int i = 0; i < chiral_block_numbers; ++i) {
    site[(chirality * chiral_block_numbers + i) * site_tile] = convert<Real>(block.packed[i]);
  }
}

/// Stores a site's clover blocks, without the mass. An item is a site.
template <class Real>
struct BuildClover {
  PaddedLinks gauge;
  CloverCoefficients csw;
  CloverBlocks<Complex<Real>> clover;

  template <class Thread>
  constexpr void operator()(int site, Thread /*thread*/) const {
    const Geometry& domain = gauge.padded.domain();
    std::array<ChiralBlock<double>, 2> blocks{};
    const int distance = csw.boundary.distance(domain.coordinate(site, 3));
    for (int mu = 0; mu < dimensions && distance > 0; ++mu) {
      for (int nu = mu + 1; nu < dimensions; ++nu) {
        add_plane(blocks, gauge.padded.place_of(site), mu, nu);
      }
    }
    for (int chirality = 0; chirality < 2; ++chirality) {
      ChiralBlock<double>& block = blocks[chirality];
      for (int i = 0; i < half_spinor_numbers && distance == 1; ++i) {
        block.set(i, i, block.at(i, i) + Scalar{csw.beside_boundary, 0});
      }
      store_block(clover.find(domain, site, domain.parity(site)), chirality, block);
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
    const double factor = (nu == 3 ? csw.in_time : csw.in_space) / 16;
    for (int spin = 0; spin < spins; ++spin) {
      const GammaEntry left = gamma(mu, spin);
      const GammaEntry right = gamma(nu, left.column);
      ChiralBlock<double>& block = blocks[spin / 2];
      for (int i = 0; i < link_numbers; ++i) {
        const int row = spin % 2 * colours + i / colours;
        const int column = right.column % 2 * colours + i % colours;
        const Scalar f = q[i] - conj(q[i % colours * colours + i / colours]);
        block.set(row, column,
                  block.at(row, column) - factor * times_i_to(left.power + right.power, f));
      }
    }
  }
};

/// The caller's blocks, of 2 x 6 x 6 numbers a site. An item is one chirality of a chunk's site.
struct GivenBlocks {
  Chunk chunk;

  [[nodiscard]] constexpr int site(int item) const { return chunk.first_site + item / 2; }

  [[nodiscard]] constexpr Scalar at(int item, int row, int column) const {
    return chunk.values(item / 2)((item % 2 * half_spinor_numbers + row) * half_spinor_numbers +
                                  column);
  }
};

/// Looks for one that is not Hermitian, beyond what rounding to f32 explains.
struct CheckHermitian {
  GivenBlocks given;
  std::uint64_t* found; ///< the complement of the first such global site; or 0

  template <class Thread>
  constexpr void operator()(int item, Thread thread) const {
    double size2 = 0;
    double gap2 = 0;
    for (int i = 0; i < half_spinor_numbers; ++i) {
      for (int j = 0; j <= i; ++j) {
        size2 += abs2(given.at(item, i, j));
        gap2 += abs2(given.at(item, i, j) - conj(given.at(item, j, i)));
      }
    }
    if (gap2 > 0x1p-40 * size2) {
      const std::int64_t site = given.chunk.global.of(given.chunk.domain, given.site(item));
      thread.raise(*found, ~static_cast<std::uint64_t>(site));
    }
  }
};

/// Stores their Hermitian parts.
template <class Real>
struct StoreClover {
  GivenBlocks given;
  CloverBlocks<Complex<Real>> clover;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    ChiralBlock<double> block{};
    for (int i = 0; i < half_spinor_numbers; ++i) {
      for (int j = 0; j <= i; ++j) {
        block.set(i, j, 0.5 * given.at(item, i, j) + 0.5 * conj(given.at(item, j, i)));
      }
    }
    const Geometry& domain = given.chunk.domain;
    const int site = given.site(item);
    store_block(clover.find(domain, site, domain.parity(site)), item % 2, block);
  }
};

/// What X has beside its blocks: mass + i twist g_5.
struct CloverDiagonal {
  double mass;
  std::array<double, 2> twists; ///< by parity
};

/// Inverts X in f64. With B a block plus the mass, the inverse is two Hermitian blocks:
///
///     (B + i twist g_5)^-1 = B C - i twist g_5 C,  C = (B^2 + twist^2)^-1
///
/// One that is singular to the precision of `Real` gets zeros. An item is one chirality of a site.
template <class Real>
struct InvertClover {
  static constexpr int size = half_spinor_numbers;
  using Rows = std::array<std::array<Scalar, 2 * std::size_t{size}>, size>;

  Geometry geometry;
  CloverDiagonal diagonal;
  CloverBlocks<const Complex<Real>> clover;
  CloverBlocks<Complex<Real>> inverses; ///< B C
  CloverBlocks<Complex<Real>> twists;   ///< C; null if there is no twist
  std::uint64_t* singular;              ///< by parity, the complement of the first such site; or 0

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
    const Scalar shift{diagonal.mass, diagonal.twists[static_cast<int>(parity)]};
    // Of the terms, which may cancel.
    double largest = max_magnitude(max_magnitude(0.0, shift.re), shift.im);
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) {
        rows[i][j] = block.at(i, j);
        largest = max_magnitude(max_magnitude(largest, rows[i][j].re), rows[i][j].im);
      }
      rows[i][i] = rows[i][i] + shift;
      rows[i][size + i].re = 1;
    }
    eliminate(rows);
    double largest_inverse = 0;
    for (int i = 0; i < size * size; ++i) {
      const Scalar entry = rows[i / size][size + i % size];
      block.set(i / size, i % size, 0.5 * entry + 0.5 * conj(rows[i % size][size + i / size]));
      largest_inverse = max_magnitude(max_magnitude(largest_inverse, entry.re), entry.im);
    }
    const bool exists = largest * largest_inverse * std::numeric_limits<Real>::epsilon() < 1 &&
                        largest_inverse <= std::numeric_limits<Real>::max();
    store_block(inverses.find(geometry, site, parity), item % 2,
                exists ? block : ChiralBlock<double>{});
    if (twists.numbers != nullptr) {
      store_block(twists.find(geometry, site, parity), item % 2,
                  exists ? square_of_inverse(rows) : ChiralBlock<double>{});
    }
    if (!exists) {
      thread.raise(singular[static_cast<int>(parity)], ~static_cast<std::uint64_t>(site));
    }
  }

private:
  /// C, as the inverse times its adjoint.
  static constexpr ChiralBlock<double> square_of_inverse(const Rows& rows) {
    ChiralBlock<double> c{};
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j) {
        Scalar sum{};
        for (int k = size; k < 2 * size; ++k) {
          sum = multiply_add(rows[i][k], conj(rows[j][k]), sum);
        }
        c.set(i, j, sum);
      }
    }
    return c;
  }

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

Codelet build_clover_codelet(const PaddedPart& gauge, const CloverCoefficients& csw,
                             const Buffer& clover, Precision precision);

Codelet check_hermitian_codelet(const StagedChunk& from, const Buffer& found);
Codelet store_clover_codelet(const StagedChunk& from, const Buffer& clover, Precision precision);

/// One domain's, as in `InvertClover`.
struct CloverBuffers {
  Buffer clover;
  Buffer inverses;
  Buffer twists;
};

/// `singular` holds two integers, which it only raises.
Codelet invert_clover_codelet(const Geometry& geometry, const CloverDiagonal& diagonal,
                              const CloverBuffers& blocks, Precision precision,
                              const Buffer& singular);

} // namespace halograph::detail
