#pragma once

// Moves values between the order of files (lexicographic sites, row-major matrices, f64) and the
// fields' own, a chunk of consecutive sites at a time.

#include "codelets/magnitude.hpp"
#include "codelets/team.hpp"
#include "fields/link_layout.hpp"

#include <halograph/fields/vector.hpp>

namespace halograph::detail {

/// Number `index` of a random field, uniform in [-1, 1): the top 24 bits of SplitMix64's output.
constexpr double uniform_noise(std::uint32_t seed, std::uint64_t index) {
  std::uint64_t z = (std::uint64_t{seed} << 32) + index + 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return static_cast<std::int32_t>((z ^ (z >> 31)) >> 40) * 0x1p-23 - 1;
}

/// Consecutive sites of a domain, and their values: staged in host memory, or else random.
struct Chunk {
  Geometry domain;
  int first_site = 0;
  int sites = 0;
  int per_site = 0; ///< complex numbers
  Complex<double>* staged = nullptr;

  std::uint32_t seed = 0;
  double amplitude = 0;
  int tied_matrices = 0; ///< a site, if the random values are those of a symmetric operator
  Divisor n = {};
  std::int64_t global_origin = 0; ///< the domain's first site, in the whole lattice
  std::array<std::int64_t, dimensions> global_strides{};

  /// A function that gives the numbers of the chunk's site `i`.
  [[nodiscard]] constexpr auto values(int i) const {
    std::int64_t global = global_origin;
    for (int mu = 0; mu < dimensions; ++mu) {
      global += domain.coordinate(first_site + i, mu) * global_strides[mu];
    }
    return [this, i, first = static_cast<std::uint64_t>(global * per_site)](int entry) {
      if (staged != nullptr) {
        return staged[std::int64_t{i} * per_site + entry];
      }
      const auto noise = [&](int at) {
        const std::uint64_t index = 2 * (first + static_cast<std::uint64_t>(at));
        return amplitude * Scalar{uniform_noise(seed, index), uniform_noise(seed, index + 1)};
      };
      if (tied_matrices == 0) {
        return noise(entry);
      }
      const Twin twin = Twin::of(entry, n, tied_matrices);
      if (twin.entry == entry) {
        return Scalar{noise(entry).re, 0};
      }
      return (twin.entry < entry) == twin.conjugate ? twin.image(noise(twin.entry)) : noise(entry);
    };
  }
};

/// Stores links or clover terms as `LinkLayout` says. An item is one row of one given matrix.
/// Symmetric links take the mean of each entry and its twin's image.
///
/// The links of the last slice in a cut dimension also go to the domain's own ghost zone, from
/// where a shift takes them to the neighbour's.
template <class Stored>
struct StoreLinks {
  Chunk chunk;
  Links links;
  Divisor n;
  Divisor matrices; ///< a site: 8 for links, 1 for clover terms
  double largest;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int row = item % n;
    const int given = item / n % matrices;
    const int i = item / n / matrices;
    const int site = chunk.first_site + i;
    const int slot = matrices.value() == 1 ? LinkLayout::clover_slot : given;
    if (links.mirrors(slot)) {
      return;
    }
    const int mu = dimension_of(slot);
    const bool shared = slot != LinkLayout::clover_slot && links.layout.zone_size(mu) > 0 &&
                        chunk.domain.on_face(site, dimensions + mu);
    auto* own = links.own<Complex<Stored>>(site, slot);
    auto* ghost =
        shared ? links.ghost<Complex<Stored>>(chunk.domain.face_place(site, mu), slot) : own;
    const auto value = chunk.values(i);
    team.for_each(n.value(), [&](int column) {
      const int index = (given * n.value() + row) * n.value() + column;
      Scalar entry = value(index);
      if (links.is_symmetric()) {
        const Twin twin = Twin::of(index, n, matrices.value());
        entry = 0.5 * entry + 0.5 * twin.image(value(twin.entry));
      }
      const bool adjoint = slot < dimensions;
      const int at = adjoint ? row * n.value() + column : column * n.value() + row;
      own[at] = ghost[at] = encode<Stored>(adjoint ? conj(entry) : entry, largest);
    });
  }
};

/// One source of a domain's part of a vector.
template <class Real>
struct SourceSites {
  Complex<Real>* vector;
  Parity held;
  int sources;
  int source;

  /// Null if it does not hold the parity of the chunk's site `i`.
  [[nodiscard]] constexpr Complex<Real>* find(const Chunk& chunk, int i) const {
    const int site = chunk.first_site + i;
    const Geometry& domain = chunk.domain;
    if (held != Parity::both && domain.parity(site) != held) {
      return nullptr;
    }
    const int position = domain.position(site, held, sources) + source * domain.source_pitch(site);
    return vector + std::int64_t{position} * chunk.per_site;
  }
};

/// An item is a site.
template <class Real>
struct StoreVector {
  Chunk chunk;
  SourceSites<Real> sites;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    if (Complex<Real>* to = sites.find(chunk, item); to != nullptr) {
      const auto value = chunk.values(item);
      team.for_each(chunk.per_site, [&](int i) { to[i] = convert<Real>(value(i)); });
    }
  }
};

/// Writes the staged values, with zeros for a parity that the vector does not hold.
template <class Real>
struct LoadVector {
  Chunk chunk;
  SourceSites<Real> sites;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const Complex<Real>* from = sites.find(chunk, item);
    Complex<double>* to = chunk.staged + std::int64_t{item} * chunk.per_site;
    team.for_each(chunk.per_site, [&](int i) {
      to[i] = from != nullptr ? convert<double>(from[i]) : Complex<double>{};
    });
  }
};

/// Raises `largest` to the chunk's largest real or imaginary part. An item is a site.
struct MeasureChunk {
  Chunk chunk;
  Magnitude* largest;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    raise_magnitude(*largest, team, chunk.per_site, chunk.values(item));
  }
};

/// A chunk, and the host buffer that its values are staged in; empty for random values.
struct StagedChunk {
  Chunk chunk;
  Buffer staging;
};

/// `largest` is the real or imaginary part that fixed point stores at full scale.
Codelet store_links_codelet(const StagedChunk& from, const LinkBuffers& to, double largest);
Codelet store_vector_codelet(const StagedChunk& from, const Buffer& to, const VectorShape& shape,
                             int source);
Codelet load_vector_codelet(const StagedChunk& to, const Buffer& from, const VectorShape& shape,
                            int source);
Codelet measure_chunk_codelet(const StagedChunk& from, const Buffer& largest);

} // namespace halograph::detail
