#pragma once

// Moves values between the order of files (lexicographic sites, row-major matrices, f64) and the
// fields' own, a chunk of consecutive sites at a time.

#include "codelets/magnitude.hpp"
#include "codelets/team.hpp"
#include "fields/formats.hpp"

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
      const std::uint64_t index = 2 * (first + static_cast<std::uint64_t>(entry));
      return amplitude *
             Complex<double>{uniform_noise(seed, index), uniform_noise(seed, index + 1)};
    };
  }
};

/// Stores links or clover terms as `LinkLayout` says. An item is one row of one given matrix.
///
/// The links of the last slice in a cut dimension also go to the domain's own ghost zone, from
/// where a shift takes them to the neighbour's.
template <class Stored>
struct StoreLinks {
  Chunk chunk;
  LinkLayout layout;
  Divisor n;
  Divisor matrices; ///< a site: 8 for links, 1 for clover terms
  double largest;
  Complex<Stored>* field;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int row = item % n;
    const int given = item / n % matrices;
    const int i = item / n / matrices;
    const int site = chunk.first_site + i;
    const int slot = matrices.value() == 1 ? LinkLayout::clover_slot : given;
    const int mu = dimension_of(slot);
    const bool shared = slot != LinkLayout::clover_slot && layout.zone_size(mu) > 0 &&
                        chunk.domain.on_face(site, dimensions + mu);
    const std::int64_t size = std::int64_t{n.value()} * n.value();
    Complex<Stored>* own = field + LinkLayout::matrix(site, slot) * size;
    Complex<Stored>* ghost =
        shared ? field + layout.ghost_matrix(chunk.domain.face_place(site, mu), slot) * size : own;
    const auto value = chunk.values(i);
    team.for_each(n.value(), [&](int column) {
      const Complex<double> entry = value((given * n.value() + row) * n.value() + column);
      const bool adjoint = slot < dimensions;
      const int at = adjoint ? row * n.value() + column : column * n.value() + row;
      own[at] = ghost[at] = encode<Stored>(adjoint ? conj(entry) : entry, largest);
    });
  }
};

/// Where a vector keeps a site, or null if it does not hold the site's parity.
template <class Real>
constexpr Complex<Real>* find_site(Complex<Real>* vector, Parity held, const Chunk& chunk, int i) {
  const int site = chunk.first_site + i;
  if (held != Parity::both && chunk.domain.parity(site) != held) {
    return nullptr;
  }
  return vector + std::int64_t{chunk.domain.position(site, held)} * chunk.per_site;
}

/// An item is a site.
template <class Real>
struct StoreVector {
  Chunk chunk;
  Parity held;
  Complex<Real>* vector;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    if (Complex<Real>* to = find_site(vector, held, chunk, item); to != nullptr) {
      const auto value = chunk.values(item);
      team.for_each(chunk.per_site, [&](int i) { to[i] = convert<Real>(value(i)); });
    }
  }
};

/// Writes the staged values, with zeros for a parity that the vector does not hold.
template <class Real>
struct LoadVector {
  Chunk chunk;
  Parity held;
  Complex<Real>* vector;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const Complex<Real>* from = find_site(vector, held, chunk, item);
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

struct LinkTarget {
  Buffer field;
  LinkLayout layout;
  int n;
  Precision precision;
  double largest; ///< the real or imaginary part that fixed point stores at full scale
};

Codelet store_links_codelet(const StagedChunk& from, const LinkTarget& to);
Codelet store_vector_codelet(const StagedChunk& from, const Buffer& to, const VectorShape& shape);
Codelet load_vector_codelet(const StagedChunk& to, const Buffer& from, const VectorShape& shape);
Codelet measure_chunk_codelet(const StagedChunk& from, const Buffer& largest);

} // namespace halograph::detail
