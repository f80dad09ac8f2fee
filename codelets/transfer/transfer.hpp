#pragma once

// Restriction and prolongation. P is a vector with a source for each near-null vector, and number
// `chirality * vectors + v` of a coarse site weighs that chirality of source v.
//
// Both are small matrix products, so a thread keeps a tile of the result in its registers.

#include "codelets/launch/arrays.hpp"
#include "codelets/launch/half.hpp"
#include "codelets/launch/thread_body.hpp"
#include "codelets/launch/vector_part.hpp"
#include "fields/geometry/aggregates.hpp"

#include <cmath>

namespace halograph::detail {

constexpr int transfer_tile = 6;
constexpr int whole_block = -1;

/// The even part of P in 16 bits, in the order in which the kernels read it:
/// [vector][coarse site][chirality][member][pair].
struct alignas(8) HalvedPair {
  HalfPair first; ///< its real and its imaginary part
  HalfPair second;
};

/// One domain's vectors. `Basis` is `Pair<Real>`, or `HalvedPair`.
template <class Real, class Basis>
struct TransferSites {
  Aggregates aggregates;
  VectorSites<const Basis> basis;
  VectorSites<Pair<Real>> fine;
  VectorSites<Complex<Real>> coarse;
  int face;     ///< the direction of the only face of each block that counts, or `whole_block`
  int run;      ///< the pairs that a lane takes: one on a GPU, and a chirality's on a CPU
  Divisor runs; ///< of a chirality at a fine site

  /// Where a lane's run begins, for the first vector and the first source.
  struct Place {
    const Basis* basis;
    Pair<Real>* fine; ///< null if the lane is idle
    std::int64_t basis_pitch;
    std::int64_t fine_pitch;
  };

  /// The runs of a chirality of a block, and the most that any block has.
  [[nodiscard]] constexpr int count(const Aggregates::Block& block) const {
    const Geometry& members = *block.members;
    return runs.value() * (face == whole_block ? members.sites(fine.held)
                                               : members.face_places(dimension_of(face)));
  }
  [[nodiscard]] constexpr int most_runs() const {
    return runs.value() *
           divide_up(aggregates.block(0).members->sites(), fine.held == Parity::both ? 1 : 2);
  }

  [[nodiscard]] constexpr Place place(const Aggregates::Block& block, int coarse_site,
                                      int chirality, int index) const {
    if (index >= count(block)) {
      return {};
    }
    const Geometry& members = *block.members;
    const Geometry& domain = aggregates.fine();
    const int member = face == whole_block ? members.nth_site(index / runs, fine.held)
                                           : members.face_site(index / runs, face, Parity::both);
    const int site = aggregates.fine_site(block, member);
    const Parity parity = fine.held == Parity::both ? members.parity(member) : fine.held;
    const int pair = (chirality * runs.value() + index % runs) * run;
    Place found{nullptr, fine.find(domain, site, parity) + pair, fine.pitch(domain, parity),
                fine.pitch(domain, parity)};
    if constexpr (std::is_same_v<Basis, HalvedPair>) {
      const std::int64_t pairs = most_runs() * run;
      found.basis = basis.numbers + (2 * coarse_site + chirality) * pairs + index * run;
      found.basis_pitch = 2 * pairs * aggregates.coarse().sites();
    } else {
      found.basis = basis.find(domain, site, parity) + pair;
    }
    return found;
  }

  template <class Thread>
  using Places = std::array<Place, Thread::width>;

  template <class Thread>
  static constexpr auto fine_at(const Places<Thread>& at, int source, int pair) {
    return each_lane<Thread>([&](int lane) {
      const Place& own = at[lane];
      return own.fine != nullptr ? &own.fine[source * own.fine_pitch + pair].first : nullptr;
    });
  }

  template <class Thread>
  static constexpr auto read_fine(const Places<Thread>& at, int source, int pair) {
    const auto from = fine_at<Thread>(at, source, pair);
    return Thread::template read<2>(
        each_lane<Thread>([&](int lane) { return Thread::or_zeros(from[lane]); }));
  }

  template <class Thread>
  static constexpr auto read_basis(const Places<Thread>& at, int vector, int pair) {
    const auto find = [&](int lane) {
      return at[lane].basis + vector * at[lane].basis_pitch + pair;
    };
    if constexpr (std::is_same_v<Basis, HalvedPair>) {
      std::array<Complex<typename Thread::Real>, 2> numbers{};
      Thread::replace(numbers, Thread::lanes_where(Thread::ints([&](int lane) {
                                                     return at[lane].fine != nullptr ? 1 : 0;
                                                   }) != 0),
                      [&](int lane) {
                        const HalvedPair p = *find(lane);
                        return std::array{Complex<float>{p.first[0], p.first[1]},
                                          Complex<float>{p.second[0], p.second[1]}};
                      });
      return numbers;
    } else {
      return Thread::template read<2>(each_lane<Thread>([&](int lane) {
        return Thread::or_zeros(at[lane].fine != nullptr ? &find(lane)->first : nullptr);
      }));
    }
  }
};

/// coarse = P^+ fine. An item is a tile of vectors and of `Sources` sources, for one chirality of a
/// block, whose runs the team shares.
template <class Stored, class Basis, int Sources>
struct Restrict {
  static constexpr int vectors = transfer_tile;

  TransferSites<Stored, Basis> sites;
  Divisor vector_tiles;
  Divisor source_tiles;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    using Thread = Team::template Thread<Stored>;
    using Real = Thread::Real;
    const int first_vector = item % vector_tiles * vectors;
    const int first_source = item / vector_tiles % source_tiles * Sources;
    const int chirality = item / vector_tiles / source_tiles % 2;
    const int coarse_site = item / vector_tiles / source_tiles / 2;
    const Aggregates::Block block = sites.aggregates.block(coarse_site);
    // A tile's places past the last repeat it, since a branch would serialise the loads.
    const int last_vector = sites.basis.sources - 1;
    const int last_source = sites.fine.sources - 1;

    std::array<std::array<Complex<Real>, Sources>, vectors> sums{};
    team.for_each(divide_up(sites.count(block), Thread::width), [&](int i) {
      const auto at = each_lane<Thread>([&](int lane) {
        return sites.place(block, coarse_site, chirality, i * Thread::width + lane);
      });
      if (at[0].fine == nullptr) { // which tells a GPU's compiler that its one lane is not idle
        return;
      }
      for (int pair = 0; pair < (Thread::width > 1 ? sites.run : 1); ++pair) {
        std::array<std::array<Complex<Real>, 2>, Sources> x; // NOLINT(*-member-init)
        unrolled<Sources>([&](auto s) {
          x[s] =
              sites.template read_fine<Thread>(at, std::min(first_source + s, last_source), pair);
        });
        unrolled<vectors>([&](auto v) {
          const auto p =
              sites.template read_basis<Thread>(at, std::min(first_vector + v, last_vector), pair);
          unrolled<Sources>([&](auto s) {
            sums[v][s] =
                multiply_add(conj(p[1]), x[s][1], multiply_add(conj(p[0]), x[s][0], sums[v][s]));
          });
        });
      }
    });

    const Geometry& coarse = sites.aggregates.coarse();
    const Parity parity = coarse.parity(coarse_site);
    Complex<Stored>* out = sites.coarse.find(coarse, coarse_site, parity, first_source) +
                           chirality * sites.basis.sources + first_vector;
    unrolled<vectors * Sources>([&](auto k) {
      const int v = k / Sources;
      const int s = k % Sources;
      const Complex<Stored> sum{team.sum(sums[v][s].re), team.sum(sums[v][s].im)};
      if (team.leads() && first_vector + v <= last_vector && first_source + s <= last_source) {
        out[s * sites.coarse.pitch(coarse, parity) + v] = sum;
      }
    });
  }
};

/// The threads of a kernel that gives each run of each block a lane, for several groups.
struct BlockThreads {
  Interleaving runs; ///< of a chirality of a block
  Divisor per_chirality;

  struct Work {
    int coarse_site;
    int chirality;
    Interleaving::Item run;
  };

  [[nodiscard]] constexpr Work operator[](int item) const {
    return {item / per_chirality / 2, item / per_chirality % 2, runs[item % per_chirality]};
  }
};

/// fine = P coarse. A group is a tile of `Sources` sources.
template <class Stored, class Basis, int Sources>
struct Prolong {
  using Number = Stored;

  TransferSites<Stored, Basis> sites;
  BlockThreads threads;

  template <class Thread>
  constexpr void operator()(int item, Thread thread) const {
    using Real = Thread::Real;
    const BlockThreads::Work work = threads[item];
    const Aggregates::Block block = sites.aggregates.block(work.coarse_site);
    const auto at = each_lane<Thread>([&](int lane) {
      return sites.place(block, work.coarse_site, work.chirality, work.run.index + lane);
    });
    if (at[0].fine == nullptr) {
      return;
    }
    const Geometry& coarse = sites.aggregates.coarse();
    const int first_source = work.run.group * Sources;
    const int last_source = sites.fine.sources - 1;
    const int vectors = sites.basis.sources;
    std::array<const Pair<Stored>*, Sources> weights{};
    for (int s = 0; s < Sources; ++s) {
      weights[s] = static_cast<const Pair<Stored>*>(static_cast<const void*>(
          sites.coarse.find(coarse, work.coarse_site, coarse.parity(work.coarse_site),
                            std::min(first_source + s, last_source)) +
          work.chirality * vectors));
    }
    for (int pair = 0; pair < (Thread::width > 1 ? sites.run : 1); ++pair) {
      std::array<std::array<Complex<Real>, 2>, Sources> sums{};
      for (int v = 0; v < vectors / 2; ++v) {
        const auto first = sites.template read_basis<Thread>(at, 2 * v, pair);
        const auto second = sites.template read_basis<Thread>(at, 2 * v + 1, pair);
        unrolled<Sources>([&](auto s) {
          const Pair<Stored> by = weights[s][v];
          for (int k = 0; k < 2; ++k) {
            sums[s][k] =
                multiply_add(Thread::in_lanes(by.second), second[k],
                             multiply_add(Thread::in_lanes(by.first), first[k], sums[s][k]));
          }
        });
      }
      unrolled<Sources>([&](auto s) {
        if (first_source + s <= last_source) {
          thread.write(sites.template fine_at<Thread>(at, first_source + s, pair), sums[s]);
        }
      });
    }
  }
};

/// Fills the `HalvedPair`s, whose vectors are the sources of `sites.fine`. A group is a vector.
struct HalveBasis {
  TransferSites<float, HalvedPair> sites;
  BlockThreads threads;
  HalvedPair* halves;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    const auto [coarse_site, chirality, run] = threads[item];
    const auto at =
        sites.place(sites.aggregates.block(coarse_site), coarse_site, chirality, run.index);
    if (at.fine != nullptr) {
      const Pair<float> p = at.fine[run.group * at.fine_pitch];
      halves[at.basis - sites.basis.numbers + run.group * at.basis_pitch] = {
          HalfPair::of(p.first.re, p.first.im), HalfPair::of(p.second.re, p.second.im)};
    }
  }
};

/// From the Gram matrices of some vectors in each block, the weights that make them orthonormal
/// there: the inverse of Cholesky's factor. Both are coarse vectors with a source for each column,
/// and the first is lost. An item is one chirality of a block.
template <class Real>
struct InvertGram {
  Geometry coarse;
  /// Of the diagonal of a matrix that is far from 1, and relative to it. That keeps rounding from
  /// breaking the factor.
  double shift;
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
    });
    if (!(team.sum(distance2) < 0.25)) {
      team.for_each(size, [&](int j) { column(gram, j)[j].re *= static_cast<Real>(1 + shift); });
      if (team.leads()) {
        team.raise(*flawed, ~static_cast<std::uint64_t>(site));
      }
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
  Buffer halves = {}; ///< `HalvedPair`s, to be read in place of the basis for even sites in f32
};

/// With a `face`, the fine vector holds both parities.
Codelet restrict_codelet(const TransferParts& parts, int face = whole_block);
Codelet prolong_codelet(const TransferParts& parts);

/// `parts.fine` is the even part of the basis.
Codelet halve_basis_codelet(const TransferParts& parts);
std::size_t halved_basis_bytes(const Aggregates& aggregates, const VectorShape& basis);

Codelet invert_gram_codelet(const Geometry& coarse, double shift, const VectorPart& gram,
                            const VectorPart& weights, const Buffer& flawed);

} // namespace halograph::detail
