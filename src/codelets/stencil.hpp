#pragma once

// The coarse stencil. Interior, exterior and fused kernels are one kernel with different legs
// switched on; this header decides what each leg reads, for CPU and GPU alike.

#include "fields/formats.hpp"
#include "fields/ghost_field.hpp"

#include <halograph/graph/codelet.hpp>

#include <array>
#include <optional>
#include <string>

namespace halograph::detail {

/// A site sums nine legs: the hop in each direction, and the clover term.
constexpr int legs = LinkLayout::slots;
constexpr int clover_leg = LinkLayout::clover_slot;

/// What a stored matrix is multiplied by: the size of a fixed-point step, and for hops -kappa.
struct StencilFactors {
  double hop;
  double clover;
  double twist = 0; ///< mu, in the clover term X + i mu G
};

/// Which sites a kernel writes, and which of their legs it takes.
struct StencilPlan {
  Geometry geometry;
  LinkLayout layout = {};
  int n = 0;
  Precision links = Precision::f64;
  Precision halo = Precision::f64;
  Parity parity = Parity::both; ///< of `out` and `in_b`; `in_a` holds the opposite
  bool dagger = false;
  bool subtract_hops = false;

  bool clover = false;
  bool inner_hops = false;    ///< those that stay in the domain
  Dimensions cut = {};        ///< where boundary hops leave the domain, and so are not inner
  Dimensions ghost_hops = {}; ///< where such hops are taken, from ghosts

  /// If not empty, the kernel visits only these faces, so its addend must be `out`.
  Faces exterior = {};

  /// The domains on this GPU, which share its cache.
  int cache_sharers = 1;
};

constexpr bool is_exterior(const StencilPlan& plan) {
  return plan.exterior.size() > 0;
}

constexpr int items_of(const StencilPlan& plan) {
  return is_exterior(plan) ? plan.exterior.size() : plan.geometry.sites(plan.parity);
}

/// The site of an item, or `no_site`. A site on several faces belongs to the first.
constexpr int site_of(const StencilPlan& plan, int item) {
  if (!is_exterior(plan)) {
    return plan.geometry.nth_site(item, plan.parity);
  }
  const auto [direction, place] = plan.exterior[item];
  const int site = plan.geometry.face_site(place, direction, plan.parity);
  for (int d = 0; d < direction && site != no_site; ++d) {
    if (plan.ghost_hops.has(dimension_of(d)) && plan.geometry.on_face(site, d)) {
      return no_site;
    }
  }
  return site;
}

/// The argument of a stencil kernel.
struct Stencil {
  StencilPlan plan;
  const void* links;
  const StencilFactors* factors;
  const void* in_a;
  const void* in_b;
  std::array<const void*, directions> ghosts;
  const void* addend; ///< laid out as `out`, or null
  void* out;
  const std::int32_t* guard; ///< if not null and zero, the result is not needed
};

/// One matrix, and the site's worth of numbers that it multiplies.
template <class Stored>
struct Leg {
  const Complex<Stored>* matrix; ///< null if the leg is not taken
  const void* vector;
  bool from_ghost;
};

template <class Stored>
constexpr Leg<Stored> find_leg(const Stencil& stencil, int site, int leg) {
  const StencilPlan& plan = stencil.plan;
  const Geometry& geometry = plan.geometry;
  const auto matrix = [&](int index) {
    return static_cast<const Complex<Stored>*>(stencil.links) +
           std::int64_t{index} * (plan.n * plan.n);
  };
  const auto at = [&](const void* vector, int position) {
    return static_cast<const Complex<RealFor<Stored>>*>(vector) + std::int64_t{position} * plan.n;
  };
  if (leg == clover_leg) {
    if (!plan.clover) {
      return {};
    }
    return {matrix(LinkLayout::matrix(site, leg)),
            at(stencil.in_b, geometry.position(site, plan.parity)), false};
  }
  // Both links between two sites are kept at the backward one, and the adjoint swaps them.
  const int slot = plan.dagger ? reversed(leg) : leg;
  const int mu = dimension_of(leg);
  if (plan.cut.has(mu) && geometry.on_face(site, leg)) {
    if (!plan.ghost_hops.has(mu)) {
      return {};
    }
    const auto place = static_cast<std::size_t>(geometry.face_place(site, mu, plan.parity));
    return {matrix(is_forward(leg) ? LinkLayout::matrix(site, slot)
                                   : plan.layout.ghost_matrix(geometry.face_place(site, mu), slot)),
            static_cast<const std::byte*>(stencil.ghosts[leg]) +
                place * ghost_site_bytes(plan.n, plan.halo),
            true};
  }
  if (!plan.inner_hops) {
    return {};
  }
  const int next = geometry.neighbour(site, leg);
  return {matrix(LinkLayout::matrix(is_forward(leg) ? site : next, slot)),
          at(stencil.in_a, geometry.position(next, opposite(plan.parity))), false};
}

/// Pair `i` of a leg's vector, times `factor`.
template <class Stored, class Real = RealFor<Stored>>
constexpr Pair<Real> load_pair(const StencilPlan& plan, const Leg<Stored>& leg, int i,
                               Real factor) {
  const auto decode = [&]<class Fixed>(Fixed) -> Pair<Real> {
    const auto* numbers = static_cast<const Complex<Fixed>*>(leg.vector);
    const Real step = *static_cast<const float*>(static_cast<const void*>(numbers + plan.n));
    return {step * convert<Real>(numbers[2 * i]), step * convert<Real>(numbers[2 * i + 1])};
  };
  Pair<Real> pair{};
  if (std::is_same_v<Real, double> || !leg.from_ghost || !is_fixed(plan.halo)) {
    pair = static_cast<const Pair<Real>*>(leg.vector)[i];
  } else {
    pair = plan.halo == Precision::i16 ? decode(std::int16_t{}) : decode(std::int8_t{});
  }
  return {factor * pair.first, factor * pair.second};
}

constexpr double factor_of(const Stencil& stencil, int leg) {
  if (leg == clover_leg) {
    return stencil.factors->clover;
  }
  return stencil.plan.subtract_hops ? -stencil.factors->hop : stencil.factors->hop;
}

/// Where the site's 2 n reals begin, in `out`, `addend` and `in_b`.
constexpr std::int64_t offset_of(const StencilPlan& plan, int site) {
  return std::int64_t{plan.geometry.position(site, plan.parity)} * 2 * plan.n;
}

/// What no matrix gives to real `i` of a site: the addend, and the twisted mass.
template <class Real>
constexpr Real diagonal_part(const Stencil& stencil, std::int64_t offset, int i) {
  const StencilPlan& plan = stencil.plan;
  Real part = stencil.addend != nullptr ? static_cast<const Real*>(stencil.addend)[offset + i] : 0;
  if (plan.clover && stencil.factors->twist != 0) {
    // i (re, im) = (-im, re). The lower chirality and the adjoint each turn the sign.
    const bool negative = ((i % 2 == 0) != (i >= plan.n)) != plan.dagger;
    const auto twist = static_cast<Real>(stencil.factors->twist);
    part += (negative ? -twist : twist) * static_cast<const Real*>(stencil.in_b)[offset + (i ^ 1)];
  }
  return part;
}

/// How the GPU's kernel is cut into blocks and threads.
struct StencilShape {
  int slab;   ///< outputs of a block; divides N
  int groups; ///< threads that share the sum of one output

  friend bool operator==(const StencilShape&, const StencilShape&) = default;
};

void run_stencil(const Stencil& stencil, Range items);
void launch_stencil(const Stencil& stencil, std::optional<StencilShape> tuned, CudaQueue& queue);

/// Those that the plan does not need may be empty.
struct StencilBuffers {
  Buffer links;
  Buffer factors; ///< one `StencilFactors`
  Buffer in_a;
  Buffer in_b;
  FaceBuffers ghosts;
  Buffer addend;
  Buffer out;
  Buffer guard;
};

Codelet stencil_codelet(std::string name, const StencilPlan& plan, const StencilBuffers& buffers,
                        std::optional<StencilShape> shape);

} // namespace halograph::detail
