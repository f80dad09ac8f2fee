#pragma once

// What the dslash kernels with a thread for each site share: which site that is, where each of its
// hops ends, and the packing of faces. A dslash adds its arithmetic, as docs/writing-a-stencil.md
// shows.
//
// A site keeps the matrix of each of its hops, so a kernel streams its links and needs no ghosts of
// them.

#include "codelets/dslash/coarse_dslash.hpp"
#include "codelets/dslash/halo_pack.hpp"
#include "codelets/launch/thread_body.hpp"
#include "codelets/launch/vector_part.hpp"
#include "fields/geometry/fifth_dimension.hpp"
#include "fields/geometry/site_order.hpp"
#include "fields/layout/spin.hpp"

namespace halograph::detail {

/// By direction. Those of the backward hops are adjoints already.
template <class Number, int Tile = site_tile>
using HopMatrices = SiteTiles<Number, directions * link_numbers, Tile>;

/// What a thread writes: one source at one site, and on one slice if there are several.
struct Spot {
  int site;
  Parity parity;
  int source;
  int slice;
  bool idle; ///< it has none, and may only help its warp
};

struct Hop {
  bool taken;   ///< by this kernel
  bool leaves;  ///< the domain, and so reads a ghost
  int position; ///< in `in_a`; negative if that is not to be read
};

/// `position_in` for a call's vectors, with all worked out that would cost each hop a branch.
struct Positions {
  int even_sites;
  int odd_sites;
  int first_odd;

  [[nodiscard]] constexpr int of(int site, Parity parity, int source) const {
    const int even = source * even_sites;
    const int odd = source * odd_sites + first_odd;
    return (site >> 1) + (parity == Parity::odd ? odd : even);
  }
};

/// From an item to its spot, and from there into the vectors.
struct SpotOrder {
  Interleaving points;
  Swizzle blocks;
  SlabOrder sites;
  FifthDimension fifth;
  Positions positions;
};

/// A `Whole` kernel takes all hops within the domain, and so has no branch between their loads.
/// `Depth` is that of the halo.
template <bool Whole, int Depth = 1>
struct SiteWalk {
  DslashArgs dslash;
  SpotOrder order;

  [[nodiscard]] constexpr bool is_needed() const { return detail::is_needed(dslash); }

  [[nodiscard]] constexpr Spot spot(int item) const {
    const DslashPlan& plan = dslash.plan;
    const auto block = static_cast<int>(static_cast<unsigned>(item) / threads_in_block);
    const auto [index, source] =
        order.points[item + (order.blocks[block] - block) * threads_in_block];
    const Point point = order.fifth.point(index);
    int site = no_site;
    if (index < order.points.indices()) {
      const int k = order.sites[point.site];
      site = Whole ? plan.geometry.nth_site(k, plan.parity) : site_of(plan, k, Depth);
    }
    if (site == no_site) {
      return {0, Parity::even, 0, 0, true};
    }
    return {site, plan.parity == Parity::both ? plan.geometry.parity(site) : plan.parity, source,
            point.slice, false};
  }

  /// In `out`, `in_b` and `addend`; negative if it is idle.
  [[nodiscard]] constexpr int position(const Spot& at) const {
    return at.idle ? -1 : order.positions.of(at.site, at.parity, at.source);
  }

  /// `distance` is odd, and at most `Depth`.
  [[nodiscard]] constexpr Hop hop(const Spot& at, int direction, int distance = 1) const {
    const DslashPlan& plan = dslash.plan;
    const Geometry& geometry = plan.geometry;
    const int mu = dimension_of(direction);
    const bool leaves =
        !Whole && plan.cut.has(mu) && geometry.on_face(at.site, direction, distance);
    const bool taken = Whole || (!at.idle && takes_hop(plan, direction, leaves));
    const int steps = geometry.displacement(at.site, direction, distance);
    const auto parity = static_cast<Parity>(static_cast<int>(at.parity) ^ (steps & 1));
    const int position =
        order.positions.of(at.site + steps * geometry.stride(mu), parity, at.source);
    return {taken, leaves, at.idle || leaves || !taken ? -1 : position};
  }

  /// The `N` numbers that were packed at the end of a hop that leaves.
  template <class Real, int N>
  [[nodiscard]] constexpr std::array<Complex<Real>, N> ghost(const Spot& at, int direction,
                                                             int distance = 1) const {
    const DslashPlan& plan = dslash.plan;
    const int place = plan.geometry.ghost_place(at.site, direction, plan.parity, Depth, distance);
    const int record = order.fifth.index({place * plan.sources + at.source, at.slice});
    return read_ghost_site<Real, N>(static_cast<const std::byte*>(dslash.ghosts[direction]) +
                                        static_cast<std::size_t>(record) *
                                            ghost_site_bytes(N, plan.halo),
                                    plan.halo);
  }

  /// Links in tiles are streamed past the caches. Others are for many threads, and stay there.
  template <class Real, int Tile, class Thread>
  [[nodiscard]] constexpr ColourMatrix<Real> matrix(HopMatrices<const Complex<Real>, Tile> links,
                                                    const Spot& at, int direction,
                                                    Thread thread) const {
    const Complex<Real>* from =
        links.find(dslash.plan.geometry, at.site, at.parity) + direction * link_numbers * Tile;
    ColourMatrix<Real> u{};
    for (int i = 0; i < link_numbers; ++i) {
      u[i] = Tile > 1 ? thread.read_once(from + i * Tile) : from[i];
    }
    return u;
  }
};

/// One kernel on one domain, as the pipeline asks for it. Of `buffers`, the links are empty.
struct DslashCall {
  std::string name;
  DslashPlan plan;
  DslashBuffers buffers;
  int slices = 1;
  int swizzle = 1;
};

SpotOrder spot_order(const DslashCall& call);

/// Throws unless an `int` can count the threads of each kernel that serves `written`.
void require_threads(const VectorShape& written, const Geometry& geometry, int slices);

/// Those worth timing, with the plain order first; none for a kernel of few blocks.
std::vector<DslashShape> swizzles_for(const DslashPlan& plan, int slices, const GpuTraits& gpu);

/// What a dslash's thread moves and does for each hop.
struct HopCost {
  int numbers;
  double flops;
};

/// `bind(real, walk, operands)` makes the body, for a type of reals and a `SiteWalk`. Beside the
/// call's buffers it may read `fields`.
template <int Depth = 1, class Bind>
Codelet fine_dslash_codelet(const DslashCall& call, std::initializer_list<Buffer> fields,
                            HopCost cost, Bind bind) {
  const DslashPlan& plan = call.plan;
  Codelet outline = dslash_outline(call.name, plan, call.buffers);
  for (const Buffer& field : fields) {
    outline.accesses.push_back({field, Mode::read});
  }
  const SpotOrder order = spot_order(call);
  const Workload work{.items = order.points.items(),
                      .bytes_per_item = directions * cost.numbers * complex_bytes(plan.links),
                      .flops = cost.flops * static_cast<double>(matrices_read(plan)) *
                               plan.sources * call.slices};
  const auto make = [&]<class Real, bool Whole>(Real, std::bool_constant<Whole>) {
    return with_thread_body(outline, work, [=, buffers = call.buffers](const Operands& at) {
      return bind(Real{}, SiteWalk<Whole, Depth>{bound(plan, buffers, at), order}, at);
    });
  };
  const bool whole = plan.inner_hops && plan.cut.empty() && plan.hops == all_directions;
  return with_real(plan.links, [&](auto real) {
    return whole ? make(real, std::true_type()) : make(real, std::false_type());
  });
}

struct FaceSpot {
  FifthDimension fifth;
  int slice;
  int direction; ///< of the face
  bool dagger;
};

/// Fills face buffers. An item is one record, whose numbers come from
///
///     Face::record(const Complex<Real>* site, const FaceSpot& at)
template <class Stored, class Face>
struct SitePack {
  using Real = RealFor<Stored>;

  Geometry geometry;
  Faces faces;
  int depth;
  Divisor sources;
  FifthDimension fifth;
  bool dagger;
  VectorSites<const Complex<Real>> vector;
  std::array<std::byte*, directions> buffers;
  std::size_t record_bytes;

  template <class Thread>
  constexpr void operator()(int item, Thread /*thread*/) const {
    const Point point = fifth.point(item);
    const auto [direction, place] = faces[point.site / sources];
    const int source = point.site % sources;
    const int site = geometry.face_site(place, direction, vector.held, depth);
    if (site == no_site) {
      return;
    }
    const auto numbers = Face::record(vector.find(geometry, site, geometry.parity(site), source),
                                      {fifth, point.slice, direction, dagger});
    const int record = fifth.index({place * sources.value() + source, point.slice});
    write_ghost_site<Stored>(buffers[direction] + static_cast<std::size_t>(record) * record_bytes,
                             static_cast<int>(numbers.size()), numbers.data(), Solo{});
  }
};

/// One pack on one domain, likewise.
struct PackCall {
  Geometry geometry;
  VectorPart vector;
  GhostShape shape;
  bool dagger;
  FaceBuffers faces;
};

template <class Face>
Codelet site_pack_codelet(const PackCall& call) {
  const GhostShape& shape = call.shape;
  const auto [n, depth, slices] = shape.layout;
  const Faces places(call.geometry, shape.which, shape.parity, depth);
  const Workload work{.items = places.size() * shape.sources * slices,
                      .bytes_per_item = 4 * n * complex_bytes(shape.precision)};
  return with_storage(shape.precision, [&]<class Stored>(Stored) {
    return with_thread_body(
        {.name = "pack", .accesses = pack_accesses(call.vector.buffer, call.faces)}, work,
        [call, places](const Operands& at) {
          const GhostLayout& layout = call.shape.layout;
          return SitePack<Stored, Face>{
              .geometry = call.geometry,
              .faces = places,
              .depth = layout.depth,
              .sources = Divisor(call.shape.sources),
              .fifth = FifthDimension(layout.slices),
              .dagger = call.dagger,
              .vector = bound<const Complex<RealFor<Stored>>>(call.vector, at),
              .buffers = bound(call.faces, at),
              .record_bytes = ghost_site_bytes(layout.n, call.shape.precision)};
        });
  });
}

} // namespace halograph::detail
