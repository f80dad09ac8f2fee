#pragma once

// The staggered dslash. Its links hold the phases already. In f32 a hop term moves 624 bytes a
// site, of which 576 are links, and with three-hop links 576 more.

#include "codelets/fine/fine_dslash.hpp"

namespace halograph::detail {

/// out = addend + X in_b + D in_a, where X is a number. `Depth` is 1, or with three-hop links 3.
template <class Stored, KernelKind Kind, int Depth>
struct StaggeredDslash {
  using Number = Stored;
  using Entry = Complex<Stored>;

  SiteWalk<Kind, Depth> walk;
  HopMatrices<const Complex<Stored>> one_hop;
  HopMatrices<const Complex<Stored>> three_hop;

  template <class Thread>
  constexpr void operator()(int item, Thread thread) const {
    using Real = Thread::Real;
    const auto at = walk.spots(item, thread);
    if (Thread::lanes_where(at.busy != 0) == 0 || !walk.is_needed()) {
      return;
    }
    // Leg l goes in direction l / lengths.
    constexpr int lengths = Depth == 3 ? 2 : 1;
    constexpr int count = directions * lengths;
    const auto distance = [](int l) { return l % lengths == 0 ? 1 : 3; };
    const auto near = walk.reader(one_hop, at, thread);
    const auto far = walk.reader(Depth == 3 ? three_hop : one_hop, at, thread);
    const auto hops = walk.template shared<count>(
        thread, [&](int l) { return walk.hops(at, l / lengths, distance(l), thread); });
    const auto links = walk.template shared<count>(
        thread, [&](int l) { return read_matrix(distance(l) == 1 ? near : far, l / lengths); });
    const auto first = walk.positions(at, thread);

    const DslashArgs& dslash = walk.dslash;
    const Real one = Thread::filled(1);
    const Real factor = Thread::filled((dslash.plan.dagger ? -1 : 1) * factor_of(dslash, 0));
    walk.for_each_source(at.source, [&](int step, bool more) {
      const auto read = [&](const void* vector, const auto& positions) {
        return thread.template read<colours>(
            walk.template later<colours, const Entry>(vector, step), positions);
      };
      const auto* in_a = walk.template later<colours, const Entry>(dslash.in_a, step);
      const auto* next = walk.template upcoming<colours, Entry>(dslash.in_a, step, more, thread);
      ColourVector<Real> sum_of_hops{};
      Thread::template repeat<count>([&](int l) {
        if (const auto& hop = hops(l); hop.taken != 0) {
          const auto& u = links(l);
          if (step == 0) {
            Thread::look_ahead(distance(l) == 1 ? near : far, l / lengths);
          }
          Thread::template look_ahead<colours>(next, hop.positions);
          ColourVector<Real> in = thread.template read<colours>(in_a, hop.positions);
          thread.replace(in, hop.leaving, [=, this, &at](int lane) {
            return walk.template ghost<Stored, colours>(at, lane, step, l / lengths, distance(l),
                                                        thread);
          });
          add(sum_of_hops, is_forward(l / lengths) ? one : -one, times(u, in));
        }
      });
      Thread::template look_ahead<colours>(
          walk.template upcoming<colours, Entry>(dslash.out, step, more, thread), first);
      auto sum = dslash.addend != nullptr ? read(dslash.addend, first) : ColourVector<Real>{};
      add(sum, factor, sum_of_hops);
      if (dslash.plan.clover) {
        add(sum, Thread::filled(dslash.factors->clover), read(dslash.in_b, first));
      }
      thread.store(walk.template later<colours, Entry>(dslash.out, step), first, sum);
    });
  }

private:
  template <class Real>
  static constexpr void add(ColourVector<Real>& sum, Real factor, const ColourVector<Real>& term) {
    unrolled<colours>([&](auto i) { sum[i] = sum[i] + factor * term[i]; });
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
