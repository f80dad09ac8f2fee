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

/// Stores a site's clover blocks, without the mass. An item is a site, in lanes.
template <class Stored>
struct BuildClover {
  using Number = double;

  PaddedLinks gauge;
  CloverCoefficients csw;
  CloverBlocks<Complex<Stored>> clover;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    using Real = Thread::Real;
    const Geometry& domain = gauge.padded.domain();
    const Geometry& whole = gauge.padded.whole();
    Surroundings<typename Thread::Int> around{Thread::ints([&](int lane) {
                                                return gauge.padded.place_of(
                                                    std::min(item + lane, domain.sites() - 1));
                                              }),
                                              {}};
    for (int d = 0; d < directions; ++d) {
      around.steps[d] = whole.displacement(around.place, d, 1) * whole.stride(dimension_of(d));
    }
    std::array<ChiralBlock<Real>, 2> blocks{};
    for (int mu = 0; mu < dimensions; ++mu) {
      for (int nu = mu + 1; nu < dimensions; ++nu) {
        add_plane(blocks, leaves<Thread>(around, mu, nu), mu, nu,
                  Thread::filled((nu == 3 ? csw.in_time : csw.in_space) / 16));
      }
    }
    for (int chirality = 0; chirality < 2; ++chirality) {
      Thread::visit(blocks[chirality].packed, [&](int lane, const auto& packed) {
        if (item + lane < domain.sites()) {
          store(item + lane, chirality, {packed});
        }
      });
    }
  }

private:
  template <class Int>
  struct Surroundings {
    Int place;
    std::array<Int, directions> steps; ///< to its neighbours
  };

  /// The sum of the four leaves, each of which turns from +mu towards +nu.
  template <class Thread, class Int>
  [[nodiscard]] constexpr auto leaves(const Surroundings<Int>& around, int mu, int nu) const {
    using Matrix = ColourMatrix<typename Thread::Real>;
    const auto hop = [&](const Int& from, const Int& to, int direction) {
      const Matrix link = Thread::template read<link_numbers>(Thread::template places<link_numbers>(
          gauge.links->data(),
          (is_forward(direction) ? from : to) * dimensions + dimension_of(direction)));
      return is_forward(direction) ? link : adjoint(link);
    };
    const std::array turns{dimensions + mu, dimensions + nu, mu, nu};
    Matrix sum{};
    for (int leaf = 0; leaf < 4; ++leaf) {
      const Int& first = around.steps[turns[leaf]];
      const Int& second = around.steps[turns[(leaf + 1) % 4]];
      const std::array<Int, 4> corners{around.place, around.place + first,
                                       around.place + first + second, around.place + second};
      Matrix path = hop(corners[0], corners[1], turns[leaf]);
      for (int step = 1; step < 4; ++step) {
        path = product(path, hop(corners[step], corners[(step + 1) % 4], turns[(leaf + step) % 4]));
      }
      for (int i = 0; i < link_numbers; ++i) {
        sum[i] = sum[i] + path[i];
      }
    }
    return sum;
  }

  /// Adds -factor g_mu g_nu (Q - Q^+).
  template <class Real>
  static constexpr void add_plane(std::array<ChiralBlock<Real>, 2>& blocks,
                                  const ColourMatrix<Real>& q, int mu, int nu, const Real& factor) {
    for (int spin = 0; spin < spins; ++spin) {
      const GammaEntry left = gamma(mu, spin);
      const GammaEntry right = gamma(nu, left.column);
      ChiralBlock<Real>& block = blocks[spin / 2];
      for (int i = 0; i < link_numbers; ++i) {
        const int row = spin % 2 * colours + i / colours;
        const int column = right.column % 2 * colours + i % colours;
        const Complex<Real> f = q[i] - conj(q[i % colours * colours + i / colours]);
        block.set(row, column,
                  block.at(row, column) - factor * times_i_to(left.power + right.power, f));
      }
    }
  }

  /// With what an open boundary does to it.
  constexpr void store(int site, int chirality, ChiralBlock<double> block) const {
    const Geometry& domain = gauge.padded.domain();
    const int distance = csw.boundary.distance(domain.coordinate(site, 3));
    for (int i = 0; i < half_spinor_numbers && distance == 1; ++i) {
      block.set(i, i, block.at(i, i) + Scalar{csw.beside_boundary, 0});
    }
    store_block(clover.find(domain, site, domain.parity(site)), chirality,
                distance > 0 ? block : ChiralBlock<double>{});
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
  using Rows = std::array<std::array<Scalar, size>, size>;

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
    }
    invert(rows);
    double largest_inverse = 0;
    for (int i = 0; i < size * size; ++i) {
      const Scalar entry = rows[i / size][i % size];
      block.set(i / size, i % size, 0.5 * entry + 0.5 * conj(rows[i % size][i / size]));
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
        for (int k = 0; k < size; ++k) {
          sum = multiply_add(rows[i][k], conj(rows[j][k]), sum);
        }
        c.set(i, j, sum);
      }
    }
    return c;
  }

  /// Gauss-Jordan in place, with pivoting, since a block need not be positive.
  static constexpr void invert(Rows& rows) {
    std::array<int, size> pivots{};
    for (int k = 0; k < size; ++k) {
      int best = k;
      for (int i = k + 1; i < size; ++i) {
        best = abs2(rows[i][k]) > abs2(rows[best][k]) ? i : best;
      }
      pivots[k] = best;
      std::array<Scalar, size> pivot = std::exchange(rows[best], rows[k]);
      const Scalar factor = Scalar{1, 0} / std::exchange(pivot[k], {1, 0});
      for (Scalar& entry : pivot) {
        entry = factor * entry;
      }
      for (int i = 0; i < size; ++i) {
        const Scalar multiple = -std::exchange(rows[i][k], {});
        for (int j = 0; j < size && i != k; ++j) {
          rows[i][j] = multiply_add(multiple, pivot[j], rows[i][j]);
        }
      }
      rows[k] = pivot;
    }
    for (int k = size; k-- > 0;) {
      for (std::array<Scalar, size>& row : rows) {
        std::swap(row[k], row[pivots[k]]);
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
