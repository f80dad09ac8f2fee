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
template <class Stored, KernelKind Kind>
struct DomainWallDslash {
  using Number = Stored;

  SiteWalk<Kind> walk;
  SharedHopMatrices<const Complex<Stored>> links;

  template <class Thread>
  constexpr void operator()(int item, Thread thread) const {
    using Real = Thread::Real;
    const auto at = walk.spots(item, thread);
    if (Thread::lanes_where(at.busy != 0) == 0 || !walk.is_needed()) {
      return;
    }
    const DslashArgs& dslash = walk.dslash;
    const auto matrices = walk.reader(links, at, thread);
    Spinor<Real> sum{};
    unrolled<dimensions>([&](auto mu) {
      Thread::template repeat<2>([&](int side) {
        const int direction = mu + side * dimensions;
        if (const auto hop = walk.hops(at, direction, 1, thread); hop.taken != 0) {
          const Real sign = Thread::filled(projector_sign(direction, dslash.plan.dagger));
          const ColourMatrix<Real> u = read_matrix(matrices, direction);
          HalfSpinor<Real> half{};
          if (hop.taken != hop.leaving) {
            half = project<mu>(read<Thread>(dslash.in_a, hop.positions.each, at.slice), sign);
          }
          thread.replace(half, hop.leaving, [=, this, &at](int lane) {
            return walk.template ghost<Stored, half_spinor_numbers>(at, lane, 0, direction, 1,
                                                                    thread);
          });
          add_projected<mu>(sum, times(u, half), sign);
        }
      });
    });
    const auto own = walk.positions(at, thread).each;
    for (Complex<Real>& number : sum) {
      number = Thread::filled(factor_of(dslash, 0)) * number;
    }
    if (dslash.plan.clover) {
      add_within_site<Thread>(sum, own, at.slice);
    }
    if (dslash.addend != nullptr) {
      const Spinor<Real> addend = read<Thread>(dslash.addend, own, at.slice);
      unrolled<spinor_numbers>([&](auto i) { sum[i] = sum[i] + addend[i]; });
    }
    unrolled<spinor_pairs>([&](auto i) {
      thread.write(find<Thread>(static_cast<Complex<Stored>*>(dslash.out), own, at.slice, i),
                   std::array{sum[2 * i], sum[2 * i + 1]});
    });
  }

private:
  template <class Thread>
  using Ints = Thread::Int;

  template <class Thread, class Entry>
  [[nodiscard]] constexpr auto find(Entry* vector, const Ints<Thread>& positions,
                                    const Ints<Thread>& slices, int pair) const {
    const int ls = walk.order.slices.value();
    // A single lane is only asked for what it has, and its compiler is told so.
    const auto first = positions * (spinor_pairs * ls) + slices;
    return Thread::template places<2>(vector + 2 * pair * ls,
                                      Thread::width == 1 ? first & INT_MAX : first);
  }

  template <class Thread>
  [[nodiscard]] constexpr auto read(const void* vector, const Ints<Thread>& positions,
                                    const Ints<Thread>& slices, int pair) const {
    return Thread::template read<2>(
        find<Thread>(static_cast<const Complex<Stored>*>(vector), positions, slices, pair));
  }

  template <class Thread>
  [[nodiscard]] constexpr auto read(const void* vector, const Ints<Thread>& positions,
                                    const Ints<Thread>& slices) const {
    Spinor<typename Thread::Real> psi; // NOLINT(*-member-init)
    unrolled<spinor_pairs>([&](auto i) {
      const auto pair = read<Thread>(vector, positions, slices, i);
      psi[2 * i] = pair[0];
      psi[2 * i + 1] = pair[1];
    });
    return psi;
  }

  template <class Thread, class Real>
  constexpr void add_within_site(Spinor<Real>& sum, const Ints<Thread>& own,
                                 const Ints<Thread>& slices) const {
    const DslashArgs& dslash = walk.dslash;
    const int last = walk.order.slices.value() - 1;
    const Real diagonal = Thread::filled(dslash.factors->clover);
    unrolled<spinor_pairs>([&](auto i) {
      const bool forward = hops_forward(i, dslash.plan.dagger);
      const auto at_wall = slices == (forward ? last : 0);
      const Real factor = Thread::choose(Thread::lanes_where(at_wall), dslash.factors->wall, -1);
      const auto here = read<Thread>(dslash.in_b, own, slices, i);
      const auto next =
          read<Thread>(dslash.in_b, own, at_wall ? last - slices : slices + (forward ? 1 : -1), i);
      for (int k = 0; k < 2; ++k) {
        sum[2 * i + k] = sum[2 * i + k] + diagonal * here[k] + factor * next[k];
      }
    });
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
