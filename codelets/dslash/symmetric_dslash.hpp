#pragma once

// The inner legs of a symmetric operator, with each link read once for both of its hops.
//
// A site multiplies by its own five matrices. That gives its forward hops and clover term, and the
// backward hop of each forward neighbour. It leaves these *shares* in vectors of their own, and a
// second kernel adds them in a fixed order. Share mu is the backward hop in that dimension, and the
// rest are parts of the site's own sum.

#include "codelets/dslash/coarse_dslash.hpp"
#include "codelets/launch/arrays.hpp"

namespace halograph::detail {

constexpr bool is_symmetric_dslash(const DslashPlan& plan) {
  return plan.symmetric && plan.inner_hops && plan.sources == 1 && plan.parity == Parity::both &&
         plan.hops == all_directions;
}

/// Its plan takes no ghosts, and `out` holds the shares.
struct SymmetricDslash {
  DslashArgs dslash;

  template <class Real>
  [[nodiscard]] constexpr Complex<Real>* share(int which, int site) const {
    const DslashPlan& plan = dslash.plan;
    return static_cast<Complex<Real>*>(dslash.out) +
           std::int64_t{which} * plan.geometry.sites() * plan.n + offset_of(plan, site) / 2;
  }

  /// A hop that leaves the domain is not taken, and has zeros for its share.
  [[nodiscard]] constexpr bool takes(int site, int mu) const {
    return !dslash.plan.cut.has(mu) || !dslash.plan.geometry.on_face(site, dimensions + mu);
  }

  /// What the neighbours' backward hops have in common.
  template <class Stored>
  [[nodiscard]] constexpr Leg<Stored> back_from(int site) const {
    return {.matrix = nullptr,
            .vector =
                static_cast<const RealFor<Stored>*>(dslash.in_a) + offset_of(dslash.plan, site),
            .source_bytes = 0,
            .from_ghost = false,
            .adjoint = true,
            .mirrored = !dslash.plan.dagger};
  }
};

template <class Real>
struct AddShares {
  Stretches stretches;
  int count;
  const Pair<Real>* shares;
  Pair<Real>* out;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    constexpr int batch = 8; // loads in flight
    stretches.for_each(item, team, [&](std::int64_t at) {
      Pair<Real> sum{};
      for (int first = 0; first < count; first += batch) {
        std::array<Pair<Real>, batch> terms{};
        for (int b = 0; b < batch; ++b) {
          if (first + b < count) {
            terms[b] = shares[(first + b) * stretches.stack().length + at];
          }
        }
        for (const Pair<Real>& term : terms) {
          sum = {sum.first + term.first, sum.second + term.second};
        }
      }
      out[at] = sum;
    });
  }
};

/// A GPU's block takes a slab of columns, and a CPU all of them.
constexpr int shares_of(const DslashPlan& plan, std::optional<DslashShape> shape) {
  return dimensions + (shape ? divide_up(plan.n, shape->slab) : 1);
}

/// Those worth timing, with the fixed rule's first.
std::vector<DslashShape> symmetric_dslash_shapes(const DslashPlan& plan, const GpuTraits& gpu);
KernelLaunch symmetric_dslash_launch(const DslashPlan& plan, const DslashShape& shape);
void launch_symmetric_dslash(const SymmetricDslash& job, const DslashShape& shape,
                             CudaQueue& queue);

/// `shape` is given on a GPU, and `shares` has room for `shares_of` vectors.
std::array<Codelet, 2> symmetric_dslash_codelets(const std::string& name, const DslashPlan& plan,
                                                 DslashBuffers buffers, const Buffer& shares,
                                                 std::optional<DslashShape> shape);

} // namespace halograph::detail
