#pragma once

// The coarse dslash, QUDA's `ApplyCoarse`:
//
//     out(x) = X(x) in_b(x) - kappa sum_mu [Y[4+mu](x) in_a(x+mu) + Y[mu](x-mu)^+ in_a(x-mu)]
//
// Interior, exterior and fused kernels are one kernel with different legs
// switched on; this header decides what each leg reads, for CPU and GPU alike.

#include "fields/layout/ghost_layout.hpp"
#include "fields/layout/link_layout.hpp"

#include <halograph/graph/codelet.hpp>

#include <array>
#include <optional>
#include <string>

namespace halograph::detail {

/// A site sums nine legs: the hop in each direction, and the clover term.
constexpr int legs = LinkLayout::slots;
constexpr int clover_leg = LinkLayout::clover_slot;

/// mass + i twist G, beside a stored clover term. P^+ P = 1 and P keeps chirality, so a change of
/// it is the same on all levels of a multigrid.
struct Diagonal {
  double mass = 0;
  double twist = 0;

  friend constexpr bool operator==(const Diagonal&, const Diagonal&) = default;
};

/// What a stored matrix is multiplied by: the size of a fixed-point step, and for hops -kappa.
struct DslashFactors {
  double hop;
  double clover;
  bool has_diagonal = false; ///< so that one load tells a kernel
  Diagonal diagonal = {};
  double wall = 0;     ///< of the hop across the wall of a fifth dimension
  bool in_su3 = false; ///< whether two rows of a Wilson operator's link give its third
  /// Its diagonal, by parity: the real part, plus i g_5 times the imaginary one.
  std::array<Scalar, 2> twists = {};
};

/// Which sites a kernel writes, and which of their legs it takes.
struct DslashPlan {
  Geometry geometry;
  int n = 0;
  int sources = 1;
  bool symmetric = false;
  Precision links = Precision::f64;
  Precision halo = Precision::f64;
  Parity parity = Parity::both; ///< of `out` and `in_b`; `in_a` holds the opposite
  bool dagger = false;
  bool subtract_hops = false;

  bool clover = false;
  bool inner_hops = false;        ///< those that stay in the domain
  Dimensions cut = {};            ///< where boundary hops leave the domain, and so are not inner
  Dimensions ghost_hops = {};     ///< where such hops are taken, from ghosts
  unsigned hops = all_directions; ///< a hop in any other direction is dropped

  /// If not empty, the kernel visits only these faces, so its addend must be `out`.
  Faces exterior = {};

  /// The domains on this GPU, which share its cache.
  int cache_sharers = 1;
};

constexpr bool is_exterior(const DslashPlan& plan) {
  return plan.exterior.size() > 0;
}

/// For a hop that `leaves` the domain, or does not.
constexpr bool takes_hop(const DslashPlan& plan, int direction, bool leaves) {
  return (plan.hops >> direction & 1U) != 0 &&
         (leaves ? plan.ghost_hops.has(dimension_of(direction)) : plan.inner_hops);
}

constexpr int items_of(const DslashPlan& plan) {
  return is_exterior(plan) ? plan.exterior.size() : plan.geometry.sites(plan.parity);
}

/// The site of an item, or `no_site`. A site on several faces belongs to the first. `depth` is that
/// of `plan.exterior`.
constexpr int site_of(const DslashPlan& plan, int item, int depth = 1) {
  if (!is_exterior(plan)) {
    return plan.geometry.nth_site(item, plan.parity);
  }
  const auto [direction, place] = plan.exterior[item];
  const int site = plan.geometry.face_site(place, direction, plan.parity, depth);
  for (int d = 0; d < direction && site != no_site; ++d) {
    if (plan.ghost_hops.has(dimension_of(d)) && plan.geometry.on_face(site, d, depth)) {
      return no_site;
    }
  }
  return site;
}

/// The argument of a dslash kernel.
struct DslashArgs {
  DslashPlan plan;
  Links links;
  const DslashFactors* factors;
  const void* in_a;
  const void* in_b;
  std::array<const void*, directions> ghosts;
  const void* addend; ///< laid out as `out`, or null
  void* out;
  const std::int32_t* guard; ///< may be null
};

/// False once the loop that the kernel belongs to has ended.
constexpr bool is_needed(const DslashArgs& dslash) {
  return dslash.guard == nullptr || *dslash.guard != 0;
}

/// One matrix, and the site's worth of numbers that it multiplies.
template <class Stored>
struct Leg {
  const Complex<Stored>* matrix; ///< null if the leg is not taken
  const void* vector;
  std::int64_t source_bytes; ///< from there to the next source's
  bool from_ghost;
  bool adjoint;  ///< it multiplies by M^+
  bool mirrored; ///< and has G on both sides of that

  [[nodiscard]] constexpr Leg of_source(int source) const {
    Leg moved = *this;
    moved.vector = static_cast<const std::byte*>(vector) + source * source_bytes;
    return moved;
  }

  /// What G does to number `i` of the `n` that go in or come out.
  [[nodiscard]] constexpr int sign(int i, int n) const { return mirrored ? chirality(i, n) : 1; }
};

/// Where the site's 2 n reals begin, in a vector that holds the sites of `held`.
constexpr std::int64_t offset_of(const DslashPlan& plan, int site, Parity held) {
  return std::int64_t{plan.geometry.position(site, held, plan.sources)} * 2 * plan.n;
}

/// The same in `out`, `addend` and `in_b`.
constexpr std::int64_t offset_of(const DslashPlan& plan, int site) {
  return offset_of(plan, site, plan.parity);
}

/// The reals from there to the next source's.
constexpr std::int64_t source_pitch(const DslashPlan& plan, int site) {
  return plan.sources > 1 ? std::int64_t{plan.geometry.source_pitch(site)} * 2 * plan.n : 0;
}

/// A GPU waits for this before its first load, with a lane for each leg. So the legs share one path
/// where they can, and a kernel for `OneSource` says so.
template <class Stored, bool OneSource = false>
constexpr Leg<Stored> find_leg(const DslashArgs& dslash, int site, int leg) {
  using Real = RealFor<Stored>;
  const DslashPlan& plan = dslash.plan;
  const Geometry& geometry = plan.geometry;
  const Links& links = dslash.links;
  const int sources = OneSource ? 1 : plan.sources;
  const int mu = dimension_of(leg);
  const bool hops = leg != clover_leg;
  const bool leaves = hops && plan.cut.has(mu) && geometry.on_face(site, leg);
  if (!(hops ? takes_hop(plan, leg, leaves) : plan.clover)) {
    return {};
  }
  // Both links between two sites are kept at the backward one, and the adjoint swaps them. Where
  // links are symmetric, X^+ is G X G.
  const int slot = hops && plan.dagger ? reversed(leg) : leg;
  const bool mirrored = hops ? links.mirrors(slot) : plan.symmetric && plan.dagger;
  const int next = hops ? geometry.neighbour(site, leg) : site;
  const Parity held = hops ? opposite(plan.parity) : plan.parity;
  Leg<Stored> found{links.own<Complex<Stored>>(is_forward(leg) ? site : next, slot),
                    nullptr,
                    OneSource ? 0 : source_pitch(plan, next) * std::int64_t{sizeof(Real)},
                    leaves,
                    plan.dagger != mirrored,
                    mirrored};
  if (leaves) {
    if (!is_forward(leg)) {
      found.matrix = links.ghost<Complex<Stored>>(geometry.face_place(site, mu), slot);
    }
    found.source_bytes = static_cast<std::int64_t>(ghost_site_bytes(plan.n, plan.halo));
    found.vector = static_cast<const std::byte*>(dslash.ghosts[leg]) +
                   geometry.face_place(site, mu, plan.parity) * found.source_bytes * sources;
  } else {
    found.vector = static_cast<const Real*>(hops ? dslash.in_a : dslash.in_b) +
                   std::int64_t{geometry.position(next, held, sources)} * 2 * plan.n;
  }
  return found;
}

/// Pair `i` of a leg's vector.
template <class Stored, class Real = RealFor<Stored>>
constexpr Pair<Real> read_pair(const DslashPlan& plan, const Leg<Stored>& leg, int i) {
  return read_ghost_pair<Real>(leg.vector, plan.n, leg.from_ghost ? plan.halo : Precision::f32, i);
}

/// The same, times `factor` and the leg's signs.
template <class Stored, class Real = RealFor<Stored>>
constexpr Pair<Real> load_pair(const DslashPlan& plan, const Leg<Stored>& leg, int i, Real factor) {
  const Pair<Real> pair = read_pair(plan, leg, i);
  const auto by = [&](int k) { return leg.sign(k, plan.n) > 0 ? factor : -factor; };
  return {by(2 * i) * pair.first, by(2 * i + 1) * pair.second};
}

constexpr double factor_of(const DslashArgs& dslash, int leg) {
  if (leg == clover_leg) {
    return dslash.factors->clover;
  }
  return dslash.plan.subtract_hops ? -dslash.factors->hop : dslash.factors->hop;
}

/// What no matrix gives to real `i` of a site: the addend, and the `Diagonal`.
template <class Real>
constexpr Real diagonal_part(const DslashArgs& dslash, std::int64_t offset, int i) {
  const DslashPlan& plan = dslash.plan;
  Real part = dslash.addend != nullptr ? static_cast<const Real*>(dslash.addend)[offset + i] : 0;
  if (plan.clover && dslash.factors->has_diagonal) {
    // i (re, im) = (-im, re). The lower chirality and the adjoint each turn the sign.
    const bool negative = ((i % 2 == 0) != (i >= plan.n)) != plan.dagger;
    const auto [mass, twist] = dslash.factors->diagonal;
    const Real* in = static_cast<const Real*>(dslash.in_b) + offset;
    part +=
        static_cast<Real>(mass) * in[i] + static_cast<Real>(negative ? -twist : twist) * in[i ^ 1];
  }
  return part;
}

/// The same for number `i`.
template <class Real>
constexpr Complex<Real> diagonal_number(const DslashArgs& dslash, std::int64_t offset, int i) {
  return {diagonal_part<Real>(dslash, offset, 2 * i),
          diagonal_part<Real>(dslash, offset, 2 * i + 1)};
}

/// How a GPU kernel is cut into blocks and threads. One with a thread for each site has only the
/// last.
struct DslashShape {
  int slab = 0;    ///< rows or columns of a block
  int groups = 0;  ///< threads that share the sum of one output
  int swizzle = 1; ///< the ways of its `Swizzle`

  friend bool operator==(const DslashShape&, const DslashShape&) = default;
};

/// The matrices that all items read together.
std::int64_t matrices_read(const DslashPlan& plan);

/// For one source.
void run_coarse_dslash(const DslashArgs& dslash, Range items);
void launch_coarse_dslash(const DslashArgs& dslash, std::optional<DslashShape> tuned,
                          CudaQueue& queue);

/// Those that the plan does not need may be empty.
struct DslashBuffers {
  LinkBuffers links;
  Buffer factors; ///< one `DslashFactors`
  Buffer in_a;
  Buffer in_b;
  FaceBuffers ghosts;
  Buffer addend;
  Buffer out;
  Buffer guard;
};

DslashArgs bound(const DslashPlan& plan, const DslashBuffers& buffers, const Operands& at);

/// A codelet with the dslash's accesses and costs, and no bodies yet.
Codelet dslash_outline(std::string name, const DslashPlan& plan, const DslashBuffers& buffers);

Codelet coarse_dslash_codelet(std::string name, const DslashPlan& plan,
                              const DslashBuffers& buffers, std::optional<DslashShape> shape);

} // namespace halograph::detail
