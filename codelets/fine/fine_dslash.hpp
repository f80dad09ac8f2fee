#pragma once

// What the dslash kernels with a thread for each site share: which site that is, where each of its
// hops ends, and the packing of faces. A dslash adds its arithmetic, as docs/writing-a-stencil.md
// shows.
//
// A site keeps the matrix of each of its hops, so a kernel streams its links and needs no ghosts of
// them.

#include "codelets/dslash/coarse_dslash.hpp"
#include "codelets/dslash/halo_pack.hpp"
#include "codelets/launch/half.hpp"
#include "codelets/launch/thread_body.hpp"
#include "codelets/launch/vector_part.hpp"
#include "fields/geometry/fifth_dimension.hpp"
#include "fields/geometry/site_order.hpp"

#include <climits>
#include <new>

namespace halograph::detail {

/// By direction. Those of the backward hops are adjoints already.
template <class Number, int Tile = site_tile>
using HopMatrices = SiteTiles<Number, directions * link_numbers, Tile>;

/// What keeps a domain's links along t from being in SU(3), and so enters their third rows.
struct TimePhases {
  unsigned flipped = 0; ///< the directions whose links have a minus sign on the domain's face
  Scalar cubed{1, 0};   ///< the phase that all forward ones have, to the third

  [[nodiscard]] constexpr bool flips(int direction) const {
    return (flipped >> direction & 1U) != 0;
  }

  [[nodiscard]] constexpr Scalar of_third_row(int direction) const {
    if (dimension_of(direction) < 3) {
      return {1, 0};
    }
    return is_forward(direction) ? cubed : conj(cubed);
  }
};

// An `Int` is the thread's: an int, or on a CPU one for each lane.

/// What each lane writes: one site, on one slice if there are several, from one source on.
template <class Int>
struct Spots {
  Int site;
  Int odd; ///< 1 or 0
  Int slice;
  Int busy; ///< 1, or 0 if it has no site and may only help its warp
  int source;
  bool is_row = false; ///< whether several lanes have sites of one parity that follow along x
};

/// The same hop of each lane. The masks have a bit for each.
template <class Int>
struct Hops {
  Records<Int> positions; ///< in `in_a`; negative where that is not to be read
  unsigned taken;         ///< by this kernel
  unsigned leaving;       ///< taken, and out of the domain, so that it reads a ghost
};

/// `position_in` for a call's vectors, with all worked out that would cost each hop a branch.
struct Positions {
  int even_sites;
  int odd_sites;
  int first_odd;

  template <class Int>
  [[nodiscard]] constexpr Int of(const Int& site, const Int& odd, int source) const {
    const int of_even = source * even_sites;
    const int of_odd = source * odd_sites + first_odd;
    return (site >> 1) + (odd != 0 ? Int{} + of_odd : Int{} + of_even);
  }
};

/// From an item to its spot, and from there into the vectors.
struct SpotOrder {
  Interleaving points;
  Swizzle blocks;
  TileOrder sites;
  Divisor slices;
  Positions positions;
  int sources_each;   ///< of a lane; more than 1 only where both parities have as many sites
  bool sources_first; ///< whether threads that follow each other take one site's sources
};

/// A `whole` kernel takes all hops within the domain, and so has no branch between their loads. In
/// one for `many` sources, a lane takes them one after another, and keeps what they share. A kernel
/// that is both also serves as an interior: it keeps zeros as the links of hops that are not
/// `taken`. A `lean` one leaves out the terms that most operators lack, to spare registers.
struct KernelKind {
  bool whole;
  bool many;
  bool lean = false;
};

constexpr KernelKind without_halos{.whole = true, .many = false};
constexpr KernelKind with_halos{.whole = false, .many = false};

/// `Depth` is that of the halo.
template <KernelKind Kind, int Depth = 1>
struct SiteWalk {
  DslashArgs dslash;
  SpotOrder order;

  [[nodiscard]] constexpr bool is_needed() const { return detail::is_needed(dslash); }

  template <class Thread, class Int = Thread::Int>
  [[nodiscard]] constexpr Spots<Int> spots(int item, Thread /*thread*/) const {
    const DslashPlan& plan = dslash.plan;
    if constexpr (Thread::width > 1) {
      if (order.slices.value() == 1 && !is_exterior(plan)) { // then the order has whole rows
        const auto [site, odd, slice, busy, source, is_row] = spots(item, OneLane{});
        if (busy != 0 && !plan.geometry.on_face(site, dimensions, 2 * (Thread::width - 1))) {
          return {site + 2 * Thread::counting(0), Int{} + odd, Int{}, Int{} + 1, source, true};
        }
      }
    }
    const auto block = static_cast<int>(static_cast<unsigned>(item) / threads_in_block);
    const Interleaving::Item first =
        !Kind.whole && order.sources_first
            ? order.points.plain(item)
            : order.points[item + (order.blocks[block] - block) * threads_in_block];
    const Int index = Thread::counting(first.index);
    const Int point = index / order.slices;
    const Int none = Int{} + no_site;
    Int site{};
    if (!Kind.whole && is_exterior(plan)) {
      site = Thread::ints([&](int lane) {
        return first.index + lane < order.points.indices()
                   ? site_of(plan, Thread::in_lane(point, lane), Depth)
                   : no_site;
      });
    } else {
      const int evens = plan.parity == Parity::odd ? 0 : order.positions.even_sites;
      const Int k = order.sites[point];
      const Int pair = 2 * (k < evens ? k : k - evens);
      site = pair + (plan.geometry.oddness(pair) ^ (k < evens ? Int{} : Int{} + 1));
      site = index < order.points.indices() ? site : none;
    }
    const Int busy = site != none ? Int{} + 1 : Int{};
    site = site != none ? site : Int{};
    return {site, plan.geometry.oddness(site), index - point * order.slices.value(), busy,
            first.group * order.sources_each};
  }

  /// In `out`, `in_b` and `addend`; negative where it is idle.
  template <class Thread, class Int>
  [[nodiscard]] constexpr Records<Int> positions(const Spots<Int>& at, Thread /*thread*/) const {
    return Thread::records(
        kept<Thread>(at.busy != 0 ? order.positions.of(at.site, at.odd, at.source) : Int{} - 1));
  }

  /// `distance` is odd, and at most `Depth`.
  template <class Thread, class Int>
  [[nodiscard]] constexpr Hops<Int> hops(const Spots<Int>& at, int direction, int distance,
                                         Thread /*thread*/) const {
    const DslashPlan& plan = dslash.plan;
    const Geometry& geometry = plan.geometry;
    const int mu = dimension_of(direction);
    if constexpr (Thread::width > 1) {
      if (at.is_row && mu > 0) { // all lanes hop as the first does
        const auto [positions, taken, leaving] = hops(
            Spots<int>{at.site[0], at.odd[0], 0, 1, at.source}, direction, distance, OneLane{});
        constexpr unsigned all = (1U << Thread::width) - 1;
        return {{positions.row >= 0 ? Thread::counting(positions.row) : Int{} - 1, positions.row},
                taken * all,
                leaving * all};
      }
    }
    const Int steps = geometry.displacement(at.site, direction, distance);
    const Int position =
        order.positions.of(at.site + steps * geometry.stride(mu), at.odd ^ (steps & 1), at.source);
    if (Kind.whole) { // an idle lane reads any record, which is cheaper than a test
      return {Thread::records(kept<Thread>(at.busy != 0 ? position : Int{}) & INT_MAX),
              Kind.many && plan.cut.has(mu)
                  ? Thread::lanes_where(!geometry.on_face(at.site, direction, distance))
                  : ~0U,
              0};
    }
    Int leaves{};
    if (plan.cut.has(mu)) {
      leaves = geometry.on_face(at.site, direction, distance) ? at.busy : Int{};
    }
    const Int stays = takes_hop(plan, direction, false) ? at.busy - leaves : Int{};
    const unsigned leaving =
        takes_hop(plan, direction, true) ? Thread::lanes_where(leaves != 0) : 0;
    return {Thread::records(kept<Thread>(stays != 0 ? position : Int{} - 1)),
            Thread::lanes_where(stays != 0) | leaving, leaving};
  }

  /// What reads a field in `SiteTiles` at the spots, by the number's index.
  template <class Field, class Thread, class Int>
  [[nodiscard]] constexpr auto reader(Field field, const Spots<Int>& at, Thread /*thread*/) const {
    return Thread::template tiles<Kind.many>(field,
                                             (at.site >> 1) + at.odd * order.positions.even_sites);
  }

  /// What stands for `function`, of the indices below `Count`. For many sources it has worked out
  /// all results once.
  template <int Count, class Thread, class Function>
  [[nodiscard]] static constexpr auto shared(Thread /*thread*/, Function function) {
    if constexpr (Kind.many) {
      return tabulated<Count, Thread>(function);
    } else {
      return function;
    }
  }

  /// Calls `function` with the steps from the spots' source to each of theirs, and with whether
  /// another follows.
  template <class Function>
  constexpr void for_each_source(int first_source, Function function) const {
    if constexpr (Kind.many) {
      const int count = std::min(order.sources_each, dslash.plan.sources - first_source);
      for (int step = 0; step < count; ++step) {
        function(step, step + 1 < count);
      }
    } else {
      function(0, false);
    }
  }

  /// A vector of `N` numbers a site, moved so that the spots' positions find a later source.
  template <int N, class Number, class Void>
  [[nodiscard]] constexpr Number* later(Void* vector, int step) const {
    return static_cast<Number*>(vector) + (Kind.many && vector != nullptr
                                               ? std::int64_t{step} * order.positions.even_sites * N
                                               : 0);
  }

  /// The same for what the thread does next: another source, or else the first of the next item. A
  /// CPU is told to `look_ahead` there, since its own prefetchers cannot follow so many streams.
  template <int N, class Number, class Thread>
  [[nodiscard]] constexpr const Number* upcoming(const void* vector, int step, bool more,
                                                 Thread /*thread*/) const {
    return later<N, const Number>(vector, more ? step + 1 : 0) +
           (more || vector == nullptr ? 0 : Thread::width * N);
  }

  /// The `N` numbers that were packed at the end of a lane's hop that leaves, for a later source.
  template <class Stored, int N, class Thread, class Int>
  [[nodiscard]] constexpr std::array<Complex<Stored>, N>
  ghost(const Spots<Int>& at, int lane, int step, int direction, int distance,
        Thread /*thread*/) const {
    const DslashPlan& plan = dslash.plan;
    const int place = plan.geometry.ghost_place(Thread::in_lane(at.site, lane), direction,
                                                plan.parity, Depth, distance);
    const int record = (place * plan.sources + at.source + step) * order.slices.value() +
                       Thread::in_lane(at.slice, lane);
    const void* from = static_cast<const std::byte*>(dslash.ghosts[direction]) +
                       static_cast<std::size_t>(record) * ghost_site_bytes(N, plan.halo);
    if constexpr (Paired<Stored>) {
      return *static_cast<const std::array<Complex<Stored>, N>*>(from);
    } else {
      return read_ghost_site<Stored, N>(from, plan.halo);
    }
  }

private:
  template <class Thread, class Int>
  static constexpr Int kept(const Int& positions) {
    return Kind.many ? Thread::kept(positions) : positions;
  }

  template <class Result, int Count>
  struct Table {
    std::array<Result, Count> results;

    constexpr const Result& operator()(int i) const { return results[i]; }
  };

  template <int Count, class Thread, class Function>
  static constexpr auto tabulated(Function function) {
    Table<decltype(function(0)), Count> table; // NOLINT(*-member-init)
    Thread::template repeat<Count>([&](int i) {
      if constexpr (Thread::width > 1) { // with no copy
        new (&table.results[i]) auto(function(i));
      } else {
        table.results[i] = function(i);
      }
    });
    return table;
  }
};

/// The matrix of a direction, from the `reader` of `HopMatrices`.
template <class Reader>
constexpr auto read_matrix(const Reader& links, int direction) {
  std::array<decltype(links[0]), link_numbers> u; // NOLINT(*-member-init)
  unrolled<link_numbers>([&](auto i) { u[i] = links[direction * link_numbers + i]; });
  return u;
}

/// One kernel on one domain, as the pipeline asks for it. Of `buffers`, the links are empty.
struct DslashCall {
  std::string name;
  DslashPlan plan;
  DslashBuffers buffers;
  int slices = 1;
  int swizzle = 1;
  int multiprocessors = 0; ///< of the GPU that runs it, if one does
  Buffer weights = {};     ///< see `Application`
  bool is_lean = false;    ///< whether such a kernel will do
};

/// If lanes can take `many` sources, they take as many as leaves the device enough of them.
SpotOrder spot_order(const DslashCall& call, bool many);

/// Throws unless an `int` can count the threads of each kernel that serves `written`.
void require_threads(const VectorShape& written, const Geometry& geometry, int slices);

/// Those worth timing, with the plain order first; none for a kernel of few blocks.
std::vector<DslashShape> swizzles_for(const DslashPlan& plan, int slices, const GpuTraits& gpu);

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

/// For halos in any precision, or `Only` in one.
template <class Face, class Only = void>
Codelet site_pack_codelet(const PackCall& call) {
  const GhostShape& shape = call.shape;
  const auto [n, depth, slices] = shape.layout;
  const Faces places(call.geometry, shape.which, shape.parity, depth);
  const Workload work{.items = places.size() * shape.sources * slices,
                      .bytes_per_item = 4 * n * complex_bytes(shape.precision)};
  const auto make = [&]<class Stored>(Stored) {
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
  };
  if constexpr (std::is_void_v<Only>) {
    return with_storage(shape.precision, make);
  } else {
    return make(Only{});
  }
}

} // namespace halograph::detail
