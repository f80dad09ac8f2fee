#pragma once

// Restriction and prolongation. P is a vector with a source for each near-null vector, and number
// `chirality * vectors + v` of a coarse site weighs that chirality of source v.
//
// Both are small matrix products, so a thread keeps a tile of the result in its registers.

#include "codelets/launch/arrays.hpp"
#include "codelets/launch/thread_body.hpp"
#include "codelets/launch/vector_part.hpp"
#include "fields/geometry/aggregates.hpp"

#include <cmath>

namespace halograph::detail {

constexpr int transfer_tile = 6;
constexpr int whole_block = -1;

/// One domain's vectors.
template <class Real>
struct TransferSites {
  Aggregates aggregates;
  VectorSites<const Pair<Real>> basis;
  VectorSites<Pair<Real>> fine;
  VectorSites<Complex<Real>> coarse;
};

/// coarse = P^+ fine. An item is a tile of vectors and of `Sources` sources, for one chirality of a
/// block, whose pairs the team shares.
template <class Real, int Sources>
struct Restrict {
  static constexpr int vectors = transfer_tile;

  TransferSites<Real> sites;
  int face;      ///< the direction of the only face of each block that counts, or `whole_block`
  Divisor pairs; ///< of a chirality at a fine site
  Divisor vector_tiles;
  Divisor source_tiles;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const Geometry& fine = sites.aggregates.fine();
    const int first_vector = item % vector_tiles * vectors;
    const int first_source = item / vector_tiles % source_tiles * Sources;
    const int chirality = item / vector_tiles / source_tiles % 2;
    const int coarse_site = item / vector_tiles / source_tiles / 2;
    const Aggregates::Block block = sites.aggregates.block(coarse_site);
    const Geometry& members = *block.members;
    const Parity held = sites.fine.held;
    const int count =
        face == whole_block ? members.sites(held) : members.face_places(dimension_of(face));
    // A tile's places past the last repeat it, since a branch would serialise the loads.
    const int last_vector = sites.basis.sources - 1 - first_vector;
    const int last_source = sites.fine.sources - 1 - first_source;

    std::array<std::array<Complex<Real>, Sources>, vectors> sums{};
    team.for_each(count * pairs.value(), [&](int i) {
      const int member = face == whole_block ? members.nth_site(i / pairs, held)
                                             : members.face_site(i / pairs, face, Parity::both);
      const int site = sites.aggregates.fine_site(block, member);
      const Parity parity = held == Parity::both ? members.parity(member) : held;
      const int pair = chirality * pairs.value() + i % pairs;
      const std::int64_t pitch = sites.fine.pitch(fine, parity);
      const Pair<Real>* basis = sites.basis.find(fine, site, parity, first_vector) + pair;
      const Pair<Real>* in = sites.fine.find(fine, site, parity, first_source) + pair;
      std::array<Pair<Real>, Sources> x{};
      for (int s = 0; s < Sources; ++s) {
        x[s] = in[std::min(s, last_source) * pitch];
      }
      unrolled<vectors>([&](auto v) {
        const Pair<Real> p = basis[std::min(v(), last_vector) * pitch];
        for (int s = 0; s < Sources; ++s) {
          sums[v][s] = multiply_add(conj(p.second), x[s].second,
                                    multiply_add(conj(p.first), x[s].first, sums[v][s]));
        }
      });
    });

    const Geometry& coarse = sites.aggregates.coarse();
    const Parity parity = coarse.parity(coarse_site);
    Complex<Real>* out = sites.coarse.find(coarse, coarse_site, parity, first_source) +
                         chirality * sites.basis.sources + first_vector;
    unrolled<vectors * Sources>([&](auto k) {
      const int v = k / Sources;
      const int s = k % Sources;
      const Complex<Real> sum{team.sum(sums[v][s].re), team.sum(sums[v][s].im)};
      if (team.leads() && v <= last_vector && s <= last_source) {
        out[s * sites.coarse.pitch(coarse, parity) + v] = sum;
      }
    });
  }
};

/// fine = P coarse. An index is a pair of the fine vector, and a group a tile of `Sources` sources.
template <class Real, int Sources>
struct Prolong {
  TransferSites<Real> sites;
  Divisor pairs; ///< of a fine site
  Interleaving items;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    const auto [index, tile] = items[item];
    if (index >= items.indices()) {
      return;
    }
    const Geometry& fine = sites.aggregates.fine();
    const Geometry& coarse = sites.aggregates.coarse();
    const int evens = sites.fine.held == Parity::odd ? 0 : fine.sites(Parity::even);
    const Parity parity = index / pairs < evens ? Parity::even : Parity::odd;
    const int site = fine.nth_site(index / pairs - (parity == Parity::odd ? evens : 0), parity);
    const int pair = index % pairs;
    const int coarse_site = sites.aggregates.coarse_site(site);
    const int first_source = tile * Sources;
    const int last_source = sites.fine.sources - 1 - first_source;
    const int vectors = sites.basis.sources;

    const std::int64_t pitch = sites.fine.pitch(fine, parity);
    const Pair<Real>* basis = sites.basis.find(fine, site, parity) + pair;
    std::array<const Pair<Real>*, Sources> weights{};
    for (int s = 0; s < Sources; ++s) {
      weights[s] = static_cast<const Pair<Real>*>(static_cast<const void*>(
          sites.coarse.find(coarse, coarse_site, coarse.parity(coarse_site),
                            first_source + std::min(s, last_source)) +
          (2 * pair < pairs.value() ? 0 : vectors)));
    }
    std::array<Pair<Real>, Sources> sums{};
    for (int v = 0; v < vectors / 2; ++v) {
      const Pair<Real> first = basis[2 * v * pitch];
      const Pair<Real> second = basis[(2 * v + 1) * pitch];
      for (int s = 0; s < Sources; ++s) {
        const Pair<Real> by = weights[s][v];
        sums[s] = multiply_add(by.second, second, multiply_add(by.first, first, sums[s]));
      }
    }
    Pair<Real>* out = sites.fine.find(fine, site, parity, first_source) + pair;
    for (int s = 0; s < Sources; ++s) {
      if (s <= last_source) {
        out[s * pitch] = sums[s];
      }
    }
  }
};

/// From the Gram matrices of some vectors in each block, the weights that make them orthonormal
/// there: the inverse of Cholesky's factor. Both are coarse vectors with a source for each column,
/// and the first is lost. An item is one chirality of a block.
template <class Real>
struct InvertGram {
  Geometry coarse;
  double shift; ///< of the diagonal, relative to it, which keeps rounding from breaking the factor
  VectorSites<Complex<Real>> gram;
  VectorSites<Complex<Real>> weights;
  std::uint64_t* flawed; ///< the complement of the first site whose matrix is far from 1; or 0

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int site = item / 2;
    const int size = gram.sources;
    const auto column = [&](const VectorSites<Complex<Real>>& of, int j) {
      return of.find(coarse, site, coarse.parity(site), j) + item % 2 * size;
    };
    double distance2 = 0;
    team.for_each(size, [&](int j) {
      for (int i = 0; i < size; ++i) {
        const Complex<Real> unit{static_cast<Real>(i == j ? 1 : 0), 0};
        distance2 += abs2(column(gram, j)[i] - unit);
        column(weights, j)[i] = unit;
      }
      column(gram, j)[j].re *= static_cast<Real>(1 + shift);
    });
    if (!(team.sum(distance2) < 0.25) && team.leads()) {
      team.raise(*flawed, ~static_cast<std::uint64_t>(site));
    }
    for (int k = 0; k < size; ++k) {
      team.sync();
      const Real pivot = column(gram, k)[k].re;
      team.for_each(size - 1 - k, [&](int later) {
        const int j = k + 1 + later;
        const Complex<Real> factor = -1 / pivot * column(gram, j)[k];
        for (int i = 0; i < size; ++i) {
          const auto& of = i <= k ? weights : gram;
          column(of, j)[i] = multiply_add(factor, column(of, k)[i], column(of, j)[i]);
        }
      });
      team.sync();
      team.for_each(k + 1, [&](int i) {
        column(weights, k)[i] = 1 / std::sqrt(pivot) * column(weights, k)[i];
      });
    }
  }
};

struct TransferParts {
  Aggregates aggregates;
  VectorPart basis;
  VectorPart fine;
  VectorPart coarse;
};

/// With a `face`, the fine vector holds both parities.
Codelet restrict_codelet(const TransferParts& parts, int face = whole_block);
Codelet prolong_codelet(const TransferParts& parts);
Codelet invert_gram_codelet(const Geometry& coarse, double shift, const VectorPart& gram,
                            const VectorPart& weights, const Buffer& flawed);

} // namespace halograph::detail
