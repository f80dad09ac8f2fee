#pragma once

// The staggered dslash. Its links hold the phases already. In f32 a hop term moves 624 bytes a
// site, of which 576 are links, and with three-hop links 576 more.

#include "codelets/fine/fine_dslash.hpp"

namespace halograph::detail {

/// out = addend + X in_b + D in_a, where X is a number. `Depth` is 1, or with three-hop links 3.
template <class Real, bool Whole, int Depth>
struct StaggeredDslash {
  using Colours = ColourVector<Real>;

  SiteWalk<Whole, Depth> walk;
  HopMatrices<const Complex<Real>> one_hop;
  HopMatrices<const Complex<Real>> three_hop;

  template <class Thread>
  constexpr void operator()(int item, Thread thread) const {
    const Spot at = walk.spot(item);
    if (at.idle || !walk.is_needed()) {
      return;
    }
    const DslashArgs& dslash = walk.dslash;
    Colours hops{};
    unrolled<directions>([&](auto d) {
      add_hop(hops, at, d(), 1, thread);
      if constexpr (Depth == 3) {
        add_hop(hops, at, d(), 3, thread);
      }
    });
    const int own = walk.position(at);
    const auto factor = static_cast<Real>(factor_of(dslash, 0));
    Colours sum = dslash.addend != nullptr ? read(dslash.addend, own) : Colours{};
    add(sum, dslash.plan.dagger ? -factor : factor, hops);
    if (dslash.plan.clover) {
      add(sum, static_cast<Real>(dslash.factors->clover), read(dslash.in_b, own));
    }
    static_cast<Colours*>(dslash.out)[own] = sum;
  }

private:
  static constexpr Colours read(const void* vector, int position) {
    return static_cast<const Colours*>(vector)[position];
  }

  static constexpr void add(Colours& sum, Real factor, const Colours& term) {
    for (int i = 0; i < colours; ++i) {
      sum[i] = sum[i] + factor * term[i];
    }
  }

  template <class Thread>
  constexpr void add_hop(Colours& sum, const Spot& at, int direction, int distance,
                         Thread thread) const {
    if (const Hop hop = walk.hop(at, direction, distance); hop.taken) {
      const auto u = walk.matrix(distance == 1 ? one_hop : three_hop, at, direction, thread);
      const Colours in = hop.leaves ? walk.template ghost<Real, colours>(at, direction, distance)
                                    : read(walk.dslash.in_a, hop.position);
      add(sum, is_forward(direction) ? 1 : -1, times(u, in));
    }
  }
};

struct StaggeredFace {
  template <class Real>
  static constexpr ColourVector<Real> record(const Complex<Real>* site, const FaceSpot& /*at*/) {
    return {site[0], site[1], site[2]};
  }
};

/// `three_hop` may be empty.
Codelet staggered_codelet(const DslashCall& call, const Buffer& one_hop, const Buffer& three_hop);

} // namespace halograph::detail
