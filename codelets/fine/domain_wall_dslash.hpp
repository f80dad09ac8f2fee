#pragma once

// The domain-wall dslash, and the inverse of its term within a site.
//
// A site keeps the first two numbers of each slice's spinor, then the next two of each, and so on.
// The threads of a site's slices then read whole cache lines, and share their links. With a whole
// spinor after another, the same kernel takes 1.4 times as long on an H100.

#include "codelets/fine/fine_dslash.hpp"

namespace halograph::detail {

constexpr int spinor_pairs = spinor_numbers / 2;

/// A site's links lie together, since few sites share a warp.
template <class Number>
using SharedHopMatrices = HopMatrices<Number, 1>;

/// Where a vector keeps pair `pair` of a slice, at a `position`.
constexpr std::int64_t pair_offset(FifthDimension fifth, int position, int pair, int slice) {
  return std::int64_t{position} * (spinor_pairs * fifth.extent()) + fifth.index({pair, slice});
}

template <class Real>
constexpr Spinor<Real> read_slice(const void* vector, FifthDimension fifth, int position,
                                  int slice) {
  const auto* first =
      static_cast<const Pair<Real>*>(vector) + pair_offset(fifth, position, 0, slice);
  Spinor<Real> psi{};
  for (int i = 0; i < spinor_pairs; ++i) {
    const Pair<Real> pair = first[i * fifth.extent()];
    psi[2 * i] = pair.first;
    psi[2 * i + 1] = pair.second;
  }
  return psi;
}

/// Whether the operator takes a pair from the next slice, and not from the one before. That is for
/// P-, the lower spins; and in the adjoint for P+.
constexpr bool hops_forward(int pair, bool dagger) {
  return (pair >= spinor_pairs / 2) != dagger;
}

/// out = addend + X in_b + D in_a. D is the Wilson hop term on each slice, and X the rest.
template <class Real, bool Whole>
struct DomainWallDslash {
  SiteWalk<Whole> walk;
  SharedHopMatrices<const Complex<Real>> links;

  template <class Thread>
  constexpr void operator()(int item, Thread thread) const {
    const Spot at = walk.spot(item);
    if (at.idle || !walk.is_needed()) {
      return;
    }
    const DslashArgs& dslash = walk.dslash;
    const auto factor = static_cast<Real>(factor_of(dslash, 0));
    Spinor<Real> hops{};
    unrolled<dimensions>([&](auto mu) {
      add_hop<mu()>(hops, at, thread);
      add_hop<dimensions + mu()>(hops, at, thread);
    });
    const int own = walk.position(at);
    std::array<Pair<Real>, spinor_pairs> sums{};
    for (int i = 0; i < spinor_pairs; ++i) {
      sums[i] = {factor * hops[2 * i], factor * hops[2 * i + 1]};
    }
    if (dslash.plan.clover) {
      add_within_site(sums, own, at.slice);
    }
    for (int i = 0; i < spinor_pairs && dslash.addend != nullptr; ++i) {
      sums[i] = sums[i] + read(dslash.addend, own, i, at.slice);
    }
    for (int i = 0; i < spinor_pairs; ++i) {
      thread.write_once(static_cast<Pair<Real>*>(dslash.out) +
                            pair_offset(walk.order.fifth, own, i, at.slice),
                        sums[i]);
    }
  }

private:
  [[nodiscard]] constexpr Pair<Real> read(const void* vector, int position, int pair,
                                          int slice) const {
    return static_cast<const Pair<Real>*>(
        vector)[pair_offset(walk.order.fifth, position, pair, slice)];
  }

  template <int Direction, class Thread>
  constexpr void add_hop(Spinor<Real>& sum, const Spot& at, Thread thread) const {
    constexpr int mu = dimension_of(Direction);
    if (const Hop hop = walk.hop(at, Direction); hop.taken) {
      const Real sign = projector_sign<Real>(Direction, walk.dslash.plan.dagger);
      const ColourMatrix<Real> u = walk.matrix(links, at, Direction, thread);
      const HalfSpinor<Real> half =
          hop.leaves ? walk.template ghost<Real, half_spinor_numbers>(at, Direction)
                     : project<mu>(read_slice<Real>(walk.dslash.in_a, walk.order.fifth,
                                                    hop.position, at.slice),
                                   sign);
      add_projected<mu>(sum, times(u, half), sign);
    }
  }

  constexpr void add_within_site(std::array<Pair<Real>, spinor_pairs>& sums, int own,
                                 int slice) const {
    const DslashArgs& dslash = walk.dslash;
    const FifthDimension& fifth = walk.order.fifth;
    const auto diagonal = static_cast<Real>(dslash.factors->clover);
    const auto wall = static_cast<Real>(dslash.factors->wall);
    for (int i = 0; i < spinor_pairs; ++i) {
      const bool forward = hops_forward(i, dslash.plan.dagger);
      const Real factor = fifth.at_wall(slice, forward) ? wall : -1;
      sums[i] = sums[i] + diagonal * read(dslash.in_b, own, i, slice) +
                factor * read(dslash.in_b, own, i, fifth.next(slice, forward));
    }
  }
};

struct DomainWallFace {
  template <class Real>
  static constexpr HalfSpinor<Real> record(const Complex<Real>* site, const FaceSpot& at) {
    return project_face(read_slice<Real>(site, at.fifth, 0, at.slice), at.direction, at.dagger);
  }
};

/// out = addend + X^-1 in_b, where in_b may be out. A *line* is one pair of a site on all slices.
/// An item is as many lines as fit the team's scratch, through which they pass so that memory is
/// read and written in order.
///
/// Along a line X x = b reads x(s) = k (b(s) + x(s - 1)), with k the clover factor. A first sweep
/// from 0 ends in what the wall factor turns into the true x(-1), and a second starts from that.
template <class Real>
struct InvertFifth {
  static constexpr bool uses_scratch = true;

  /// Enough lines of 12 slices for a warp. Each has a spare place, which spreads them over the
  /// banks.
  static constexpr int room = 32 * 13;
  static_assert(room > max_slices);

  DslashArgs dslash;
  FifthDimension fifth;
  int lines;
  int lines_each;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    if (!is_needed(dslash)) {
      return;
    }
    auto& staged = team.template scratch<std::array<Pair<Real>, room>>();
    const int first_line = item * lines_each;
    const int count = std::min(lines_each, lines - first_line);
    const std::int64_t first = std::int64_t{first_line} * fifth.extent();
    const auto* b = static_cast<const Pair<Real>*>(dslash.in_b) + first;
    const auto place = [&](int i) -> Pair<Real>& { return staged[i + fifth.point(i).site]; };

    team.for_each(count * fifth.extent(), [&](int i) { place(i) = b[i]; });
    team.sync();
    team.for_each(count, [&](int line) {
      sweep(&place(fifth.index({line, 0})),
            hops_forward((first_line + line) % spinor_pairs, dslash.plan.dagger));
    });
    team.sync();
    const auto* addend = static_cast<const Pair<Real>*>(dslash.addend);
    team.for_each(addend != nullptr ? count * fifth.extent() : 0,
                  [&](int i) { place(i) = place(i) + addend[first + i]; });
    team.for_each(count * fifth.extent(),
                  [&](int i) { static_cast<Pair<Real>*>(dslash.out)[first + i] = place(i); });
  }

private:
  constexpr void sweep(Pair<Real>* line, bool downwards) const {
    const auto k = static_cast<Real>(dslash.factors->clover);
    const auto at = [&](int s) -> Pair<Real>& {
      return line[downwards ? fifth.extent() - 1 - s : s];
    };
    Pair<Real> x{};
    for (int s = 0; s < fifth.extent(); ++s) {
      x = k * (at(s) + x);
    }
    x = static_cast<Real>(dslash.factors->wall) * x;
    for (int s = 0; s < fifth.extent(); ++s) {
      at(s) = x = k * (at(s) + x);
    }
  }
};

Codelet domain_wall_codelet(const DslashCall& call, const Buffer& links);
Codelet invert_fifth_codelet(const DslashCall& call);

} // namespace halograph::detail
