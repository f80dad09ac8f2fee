#pragma once

// The Wilson-clover dslash. In f32 a hop term moves 768 bytes a site: 576 of links, and a spinor
// in and out.

#include "codelets/fine/fine_dslash.hpp"

namespace halograph::detail {

/// A `ChiralBlock` for each chirality.
template <class Number>
using CloverBlocks = SiteTiles<Number, 2 * chiral_block_numbers>;

/// out = addend + X in_b + D in_a, or with `scaled` addend + X (in_b + D in_a). X is the dslash's
/// clover factor plus the blocks, if there are any.
template <class Real, bool Whole>
struct WilsonDslash {
  SiteWalk<Whole> walk;
  HopMatrices<const Complex<Real>> links;
  CloverBlocks<const Complex<Real>> clover;
  bool scaled;

  template <class Thread>
  constexpr void operator()(int item, Thread thread) const {
    if (!walk.is_needed()) {
      return;
    }
    const DslashArgs& dslash = walk.dslash;
    const Spot at = walk.spot(item);
    const int own = walk.position(at);
    typename Thread::template Port<Spinor<Real>> port;

    // Each hop's loads are started before the last one's arithmetic.
    Spinor<Real> sum{};
    StartedHop hop = start_hop<0>(at, port, thread);
    unrolled<directions>([&](auto d) {
      const StartedHop last = hop;
      if constexpr (d() + 1 < directions) {
        hop = start_hop<d() + 1>(at, port, thread);
      } else {
        fetch(port, dslash.in_b, own);
      }
      add_hop<d()>(sum, last, port.take(), at);
    });
    fetch(port, dslash.addend, own);
    add_own_terms(sum, dslash.in_b != nullptr ? port.take() : Spinor<Real>{}, at, thread);
    if (dslash.addend != nullptr) {
      fetch(port, nullptr, own);
      const Spinor<Real> addend = port.take();
      for (int i = 0; i < spinor_numbers; ++i) {
        sum[i] = sum[i] + addend[i];
      }
    }
    port.store(static_cast<Spinor<Real>*>(dslash.out), own, sum);
  }

private:
  struct StartedHop {
    ColourMatrix<Real> matrix;
    bool taken;
    bool leaves;
  };

  template <class Port>
  static constexpr void fetch(Port& port, const void* vector, int position) {
    port.fetch(static_cast<const Spinor<Real>*>(vector), position);
  }

  template <int Direction, class Port, class Thread>
  constexpr StartedHop start_hop(const Spot& at, Port& port, Thread thread) const {
    const Hop hop = walk.hop(at, Direction);
    fetch(port, walk.dslash.in_a, hop.position);
    return {hop.taken ? walk.matrix(links, at, Direction, thread) : ColourMatrix<Real>{}, hop.taken,
            hop.leaves};
  }

  template <int Direction>
  constexpr void add_hop(Spinor<Real>& sum, const StartedHop& hop, const Spinor<Real>& neighbour,
                         const Spot& at) const {
    constexpr int mu = dimension_of(Direction);
    if (hop.taken) {
      const Real sign = projector_sign<Real>(Direction, walk.dslash.plan.dagger);
      const HalfSpinor<Real> half =
          hop.leaves ? walk.template ghost<Real, half_spinor_numbers>(at, Direction)
                     : project<mu>(neighbour, sign);
      add_projected<mu>(sum, times(hop.matrix, half), sign);
    }
  }

  template <int Half, class Thread>
  [[nodiscard]] constexpr HalfSpinor<Real> times_clover(const HalfSpinor<Real>& in, const Spot& at,
                                                        Thread thread) const {
    HalfSpinor<Real> out{};
    for (int i = 0; i < half_spinor_numbers; ++i) {
      out[i] = static_cast<Real>(walk.dslash.factors->clover) * in[i];
    }
    if (clover.numbers == nullptr) {
      return out;
    }
    ChiralBlock<Real> block{};
    const Complex<Real>* from = clover.find(walk.dslash.plan.geometry, at.site, at.parity) +
                                Half * chiral_block_numbers * site_tile;
    for (int i = 0; i < chiral_block_numbers; ++i) {
      block.packed[i] = thread.read_once(from + i * site_tile);
    }
    unrolled<half_spinor_numbers>([&](auto i) {
      for (int j = 0; j < half_spinor_numbers; ++j) {
        out[i] = i == j ? out[i] + block.at(i, j).re * in[j]
                        : multiply_add(block.at(i, j), in[j], out[i]);
      }
    });
    return out;
  }

  /// Turns the sum of the hops into all but the addend.
  template <class Thread>
  constexpr void add_own_terms(Spinor<Real>& sum, const Spinor<Real>& in_b, const Spot& at,
                               Thread thread) const {
    const auto factor = static_cast<Real>(factor_of(walk.dslash, 0));
    const Real before = scaled ? factor : 0;
    const Real after = scaled ? 0 : factor;
    unrolled<2>([&](auto chirality) {
      constexpr int first = chirality() * half_spinor_numbers;
      HalfSpinor<Real> half{};
      if (scaled || walk.dslash.plan.clover) {
        for (int i = 0; i < half_spinor_numbers; ++i) {
          half[i] = in_b[first + i] + before * sum[first + i];
        }
        half = times_clover<chirality()>(half, at, thread);
      }
      for (int i = 0; i < half_spinor_numbers; ++i) {
        sum[first + i] = half[i] + after * sum[first + i];
      }
    });
  }
};

struct WilsonFace {
  template <class Real>
  static constexpr HalfSpinor<Real> record(const Complex<Real>* site, const FaceSpot& at) {
    const auto psi =
        *static_cast<const Numbers<Real, spinor_numbers>*>(static_cast<const void*>(site));
    return project_face(psi.values, at.direction, at.dagger);
  }
};

/// `clover` may be empty.
Codelet wilson_codelet(const DslashCall& call, const Buffer& links, const Buffer& clover,
                       bool scaled);

} // namespace halograph::detail
