#pragma once

// Values on their way into or out of a field, and their inspection.

#include "codelets/launch/team.hpp"
#include "codelets/reduce/magnitude.hpp"
#include "fields/layout/array_view.hpp"
#include "fields/layout/link_layout.hpp"

namespace halograph::detail {

/// Number `index` of a random field, uniform in [-1, 1): the top 24 bits of SplitMix64's output.
constexpr double uniform_noise(std::uint32_t seed, std::uint64_t index) {
  std::uint64_t z = (std::uint64_t{seed} << 32) + index + 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return static_cast<std::int32_t>((z ^ (z >> 31)) >> 40) * 0x1p-23 - 1;
}

/// Consecutive sites of a domain, and their values: in an array, or else random.
struct Chunk {
  Geometry domain;
  Numbering global;
  int per_site; ///< complex numbers
  Divisor n;
  Divisor matrices; ///< a site, as in `SiteShape`, but 1 for a vector
  int first_site = 0;
  int sites = 0;
  ArrayView array = {};
  Noise noise = {};

  [[nodiscard]] constexpr std::int64_t place(int i) const {
    return array.place(domain, first_site + i);
  }

  [[nodiscard]] constexpr Twin twin(int entry) const {
    return Twin::of(entry, n, matrices.value());
  }

  /// A function that gives the numbers of the chunk's site `i`.
  [[nodiscard]] constexpr auto values(int i) const {
    const bool is_random = array.parts[0] == nullptr;
    const std::int64_t where = is_random ? global.of(domain, first_site + i) : place(i);
    return [this, is_random, where](int entry) {
      return is_random ? random(where, entry) : array.read(where, entry);
    };
  }

  [[nodiscard]] constexpr Scalar random(std::int64_t global_site, int entry) const {
    const auto draw = [&](int at) {
      const auto index = 2 * static_cast<std::uint64_t>(global_site * per_site + at);
      return noise.amplitude *
             Scalar{uniform_noise(noise.seed, index), uniform_noise(noise.seed, index + 1)};
    };
    if (!noise.symmetric) {
      return draw(entry);
    }
    const Twin other = twin(entry);
    if (other.entry == entry) {
      return {draw(entry).re, 0};
    }
    return (other.entry < entry) == other.conjugate ? other.image(draw(other.entry)) : draw(entry);
  }
};

/// A chunk, and the buffer that its array is, if it is one.
struct StagedChunk {
  Chunk chunk;
  Buffer staging;
};

/// `items` that share the chunk's values equally.
constexpr Workload workload_of(const Chunk& chunk, int items) {
  return {.items = items,
          .bytes_per_item =
              std::int64_t{chunk.sites} * chunk.per_site / items * complex_bytes(Precision::f64)};
}

/// What `InspectChunk` has found, as numbers that it only raises. The last two are complements, so
/// that the first offender wins and 0 is none.
struct ChunkFindings {
  Magnitude largest;
  std::uint64_t not_finite; ///< of a global site
  std::uint64_t asymmetric; ///< of 4 times a global site, plus mu
};

/// An item is a site, or of links the two in one of its dimensions.
struct InspectChunk {
  Chunk chunk;
  double tolerance; ///< of the test that `Symmetry` states; 0 leaves it out
  ChunkFindings* findings;

  [[nodiscard]] static constexpr int items_of(const Chunk& chunk) {
    return chunk.matrices.value() == directions ? dimensions : 1;
  }

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const bool is_link = items_of(chunk) > 1;
    const int i = is_link ? item / dimensions : item;
    const int mu = is_link ? item % dimensions : 0;
    const int count = is_link ? chunk.per_site / chunk.matrices : chunk.per_site;
    const auto raised = [](double size, Scalar z) {
      return max_magnitude(max_magnitude(size, z.re), z.im);
    };
    const auto value = chunk.values(i);
    double size = 0;
    double twin_size = 0;
    double gap = 0;
    team.for_each(count, [&](int k) {
      const Scalar entry = value(mu * count + k);
      size = raised(size, entry);
      if (is_link || tolerance > 0) {
        const Twin twin = chunk.twin(mu * count + k);
        const Scalar image = twin.image(value(twin.entry));
        twin_size = raised(twin_size, image);
        gap = raised(gap, entry - image);
      }
    });
    size = team.max(size);
    gap = team.max(gap);
    const double largest = max_magnitude(size, team.max(twin_size));
    if (!team.leads()) {
      return;
    }
    const auto site =
        static_cast<std::uint64_t>(chunk.global.of(chunk.domain, chunk.first_site + i));
    if (!is_finite(largest)) {
      team.raise(findings->not_finite, ~site);
      return;
    }
    team.raise(findings->largest, std::bit_cast<Magnitude>(largest));
    if (tolerance > 0 && gap > tolerance * size) {
      team.raise(findings->asymmetric, ~(site * dimensions + static_cast<std::uint64_t>(mu)));
    }
  }
};

Codelet inspect_chunk_codelet(const StagedChunk& from, double tolerance, const Buffer& findings);

} // namespace halograph::detail
