#pragma once

// How every sum ends. A kernel's blocks, or a codelet's tiles, each leave a *part*; the last to
// arrive adds the parts, in f64 and in an order that only the sizes decide. It then runs the
// *epilogue*, the scalar algebra that depends on the totals, which so costs no kernel of its own:
//
//     static constexpr int state_bytes; // that it is sure to read
//     template <class Team> static constexpr void epilogue(Scalars, const Scalar* totals, Team);

#include "codelets/launch/team.hpp"
#include "codelets/reduce/binned_sum.hpp"
#include "fields/layout/formats.hpp"

namespace halograph::detail {

/// What an epilogue works on.
struct Scalars {
  void* state;  ///< on the device
  void* outbox; ///< on the host, for what is to be read there
};

/// Those of all sources.
struct ScalarSets {
  std::byte* states;
  std::byte* outboxes;
  int state_bytes;
  int outbox_bytes;

  [[nodiscard]] constexpr Scalars operator[](std::int64_t source) const {
    return {states + source * state_bytes, outboxes + source * outbox_bytes};
  }
};

/// Each has an equal part for each source, or is empty.
struct ScalarBuffers {
  Buffer state;
  Buffer outbox;
};

inline ScalarSets bound(const ScalarBuffers& scalars, int sources, const Operands& at) {
  const auto each = [&](const Buffer& all) {
    return static_cast<int>(all.size() / static_cast<std::size_t>(sources));
  };
  return {at.get<std::byte>(scalars.state), at.get<std::byte>(scalars.outbox), each(scalars.state),
          each(scalars.outbox)};
}

struct NoEpilogue {
  static constexpr int state_bytes = 0;

  template <class Team>
  static constexpr void epilogue(Scalars /*scalars*/, const Scalar* /*totals*/, Team /*team*/) {}
};

struct Reduction {
  unsigned* arrivals; ///< zero between kernels
  Scalar* parts;      ///< [part][sum]
  Scalar* totals;
  Scalars scalars;
  bool runs_epilogue; ///< false if other domains' sums are still to be added
};

/// Those of all sources, which have nothing to do with each other.
struct Reductions {
  unsigned* arrivals;
  Scalar* parts;
  Scalar* totals;
  ScalarSets scalars;
  int parts_each;
  int totals_each;
  bool runs_epilogue;

  [[nodiscard]] constexpr Reduction operator[](std::int64_t source) const {
    return {arrivals + (arrivals != nullptr ? source : 0), parts + source * parts_each,
            totals + source * totals_each, scalars[source], runs_epilogue};
  }
};

/// Where one domain's reductions go.
struct ReductionBuffers {
  Buffer workspace; ///< `workspace_bytes`; zero when new, and only for reductions
  Buffer totals;
  ScalarBuffers scalars;
  bool runs_epilogue = false;
};

constexpr std::size_t arrivals_bytes = max_sources * sizeof(unsigned);

constexpr std::size_t workspace_bytes(std::int64_t parts, std::int64_t sums, int sources) {
  return arrivals_bytes + static_cast<std::size_t>(parts * sums * sources) * sizeof(Scalar);
}

inline void declare(std::vector<Access>& accesses, const ReductionBuffers& buffers) {
  const Mode scalars = buffers.runs_epilogue ? Mode::read_write : Mode::read;
  accesses.insert(accesses.end(), {{buffers.workspace, Mode::read_write},
                                   {buffers.totals, Mode::read_write},
                                   {buffers.scalars.state, scalars},
                                   {buffers.scalars.outbox, scalars}});
}

inline Reductions bound(const ReductionBuffers& buffers, int sources, const Operands& at) {
  const auto each = [&](std::size_t bytes) {
    return static_cast<int>(bytes / sizeof(Scalar)) / sources;
  };
  auto* workspace = at.get<Scalar>(buffers.workspace);
  return {.arrivals = at.get<unsigned>(buffers.workspace),
          .parts = workspace != nullptr ? workspace + arrivals_bytes / sizeof(Scalar) : nullptr,
          .totals = at.get<Scalar>(buffers.totals),
          .scalars = bound(buffers.scalars, sources, at),
          .parts_each = workspace != nullptr ? each(buffers.workspace.size() - arrivals_bytes) : 0,
          .totals_each = each(buffers.totals.size()),
          .runs_epilogue = buffers.runs_epilogue};
}

/// Cuts a CPU tile of the items source * `parts` + part into `visit(source, some parts)`.
template <class Visit>
void for_each_source(Range items, int parts, Visit visit) {
  for (std::int64_t source = items.begin / parts; source * parts < items.end; ++source) {
    const std::int64_t first = source * parts;
    visit(static_cast<int>(source), Range{std::max(items.begin - first, std::int64_t{0}),
                                          std::min<std::int64_t>(items.end - first, parts)});
  }
}

/// The share of `length` that part `part` of `parts` takes on a CPU.
constexpr Range share_of(std::int64_t length, std::int64_t part, int parts) {
  return {length * part / parts, length * (part + 1) / parts};
}

/// For a CPU tile that has left the parts `done`. reduce.cuh has the GPU's.
template <class Epilogue, class Store>
void finish_on_cpu(const Reduction& reduction, Range done, int parts, int sums, Store store) {
  const auto mine = static_cast<unsigned>(done.end - done.begin);
  const std::atomic_ref arrivals(*reduction.arrivals);
  if (arrivals.fetch_add(mine) + mine < static_cast<unsigned>(parts)) {
    return;
  }
  arrivals = 0;
  for (int i = 0; i < sums; ++i) {
    Scalar total{};
    for (std::int64_t part = 0; part < parts; ++part) {
      total = total + reduction.parts[part * sums + i];
    }
    store(i, total);
  }
  if (reduction.runs_epilogue) {
    Epilogue::epilogue(reduction.scalars, reduction.totals, Solo{});
  }
}

/// Adds the sums of all domains so that every rank gets the same bits: `Scalar`s in the grid's
/// order, or with no `order`, `BinnedScalar`s.
template <class Epilogue>
struct SumDomains {
  static constexpr bool uses_scratch = !std::is_same_v<Epilogue, NoEpilogue>;

  int sums;     ///< of all sources
  int per_item; ///< with an epilogue, those of one source
  int places;
  const void* terms;         ///< [place][sum]
  const std::int32_t* order; ///< the place of each domain
  Scalar* totals;
  ScalarSets scalars;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int first = item * per_item;
    team.for_each(sums - first < per_item ? sums - first : per_item, [&](int i) {
      totals[first + i] = order != nullptr ? in_order(first + i) : merged(first + i);
    });
    team.sync();
    Epilogue::epilogue(scalars[item], totals + first, team);
  }

private:
  [[nodiscard]] constexpr Scalar in_order(int sum) const {
    Scalar total{};
    for (int domain = 0; domain < places; ++domain) {
      total = total + static_cast<const Scalar*>(terms)[std::int64_t{order[domain]} * sums + sum];
    }
    return total;
  }

  [[nodiscard]] constexpr Scalar merged(int sum) const {
    BinnedScalar total{};
    for (std::int64_t place = 0; place < places; ++place) {
      total.merge(static_cast<const BinnedScalar*>(terms)[place * sums + sum]);
    }
    return {total.re.rounded(), total.im.rounded()};
  }
};

struct DomainSums {
  Buffer totals;
  Buffer terms;
  Buffer order;
  ScalarBuffers scalars;
  int sources;
};

template <class Epilogue>
Codelet sum_domains_codelet(const DomainSums& buffers) {
  const auto sums = static_cast<int>(buffers.totals.size() / sizeof(Scalar));
  const std::size_t term_bytes = buffers.order ? sizeof(Scalar) : sizeof(BinnedScalar);
  const auto places = static_cast<int>(buffers.terms.size() / term_bytes) / sums;
  const int per_item = std::is_same_v<Epilogue, NoEpilogue> ? 32 : sums / buffers.sources;
  return team_codelet("reduce",
                      {{buffers.totals, Mode::write},
                       {buffers.terms, Mode::read},
                       {buffers.order, Mode::read},
                       {buffers.scalars.state, Mode::read_write},
                       {buffers.scalars.outbox, Mode::read_write}},
                      {.items = divide_up(sums, per_item),
                       .bytes_per_item = static_cast<std::int64_t>(term_bytes) * per_item * places,
                       .flops = 2.0 * sums * places},
                      [=](const Operands& at) {
                        return SumDomains<Epilogue>{
                            .sums = sums,
                            .per_item = per_item,
                            .places = places,
                            .terms = at.get(buffers.terms),
                            .order = at.get<std::int32_t>(buffers.order),
                            .totals = at.get<Scalar>(buffers.totals),
                            .scalars = bound(buffers.scalars, buffers.sources, at)};
                      });
}

} // namespace halograph::detail
