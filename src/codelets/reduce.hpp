#pragma once

// How every sum ends. A kernel's blocks, or a codelet's tiles, each leave a *part*; the last to
// arrive adds the parts, in f64 and in an order that only the sizes decide. It then runs the
// *conclusion*, the scalar algebra that depends on the totals, which so costs no kernel of its own:
//
//     static constexpr int state_bytes; // that it is sure to read
//     template <class Team> static constexpr void conclude(Scalars, const Scalar* totals, Team);

#include "codelets/team.hpp"
#include "fields/formats.hpp"

namespace halograph::detail {

/// What a conclusion works on.
struct Scalars {
  void* state;  ///< on the device
  void* outbox; ///< on the host, for what is to be read there
};

struct ScalarBuffers {
  Buffer state;
  Buffer outbox;
};

inline Scalars bound(const ScalarBuffers& scalars, const Operands& at) {
  return {at.get(scalars.state), at.get(scalars.outbox)};
}

struct NoConclusion {
  static constexpr int state_bytes = 0;

  template <class Team>
  static constexpr void conclude(Scalars /*scalars*/, const Scalar* /*totals*/, Team /*team*/) {}
};

struct Reduction {
  unsigned* arrivals; ///< zero between kernels
  Scalar* parts;      ///< [part][sum]
  Scalar* totals;
  Scalars scalars;
  bool concludes; ///< false if other domains' sums are still to be added
};

/// Where one domain's reduction goes.
struct ReductionBuffers {
  Buffer workspace; ///< `workspace_bytes`; zero when new, and only for reductions
  Buffer totals;
  ScalarBuffers scalars;
  bool concludes = false;
};

constexpr std::size_t workspace_bytes(std::int64_t parts, std::int64_t sums) {
  return static_cast<std::size_t>(1 + parts * sums) * sizeof(Scalar);
}

inline void declare(std::vector<Access>& accesses, const ReductionBuffers& buffers) {
  const Mode scalars = buffers.concludes ? Mode::read_write : Mode::read;
  accesses.insert(accesses.end(), {{buffers.workspace, Mode::read_write},
                                   {buffers.totals, Mode::read_write},
                                   {buffers.scalars.state, scalars},
                                   {buffers.scalars.outbox, scalars}});
}

inline Reduction bound(const ReductionBuffers& buffers, const Operands& at) {
  auto* workspace = at.get<Scalar>(buffers.workspace);
  return {.arrivals = at.get<unsigned>(buffers.workspace),
          .parts = workspace != nullptr ? workspace + 1 : nullptr,
          .totals = at.get<Scalar>(buffers.totals),
          .scalars = bound(buffers.scalars, at),
          .concludes = buffers.concludes};
}

/// The share of `length` that part `part` of `parts` takes on a CPU.
constexpr Range share_of(std::int64_t length, std::int64_t part, int parts) {
  return {length * part / parts, length * (part + 1) / parts};
}

/// For a CPU tile that has left the parts `done`. reduce.cuh has the GPU's.
template <class Conclusion, class Store>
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
  if (reduction.concludes) {
    Conclusion::conclude(reduction.scalars, reduction.totals, Solo{});
  }
}

/// Adds the sums of all domains in the grid's order, so that every rank gets the same bits.
template <class Conclusion>
struct SumDomains {
  int sums;
  int per_item;
  int domains;
  const Scalar* terms;       ///< [place][sum]
  const std::int32_t* order; ///< the place of each domain
  Scalar* totals;
  Scalars scalars;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int first = item * per_item;
    team.for_each(sums - first < per_item ? sums - first : per_item, [&](int i) {
      Scalar total{};
      for (int domain = 0; domain < domains; ++domain) {
        total = total + terms[std::int64_t{order[domain]} * sums + first + i];
      }
      totals[first + i] = total;
    });
    team.sync();
    Conclusion::conclude(scalars, totals, team);
  }
};

struct DomainSums {
  Buffer totals;
  Buffer terms;
  Buffer order;
  ScalarBuffers scalars;
};

template <class Conclusion>
Codelet sum_domains_codelet(const DomainSums& buffers) {
  const auto sums = static_cast<int>(buffers.totals.size() / sizeof(Scalar));
  const auto domains = static_cast<int>(buffers.order.size() / sizeof(std::int32_t));
  const int per_item = std::is_same_v<Conclusion, NoConclusion> ? 32 : sums;
  return team_codelet("reduce",
                      {{buffers.totals, Mode::write},
                       {buffers.terms, Mode::read},
                       {buffers.order, Mode::read},
                       {buffers.scalars.state, Mode::read_write},
                       {buffers.scalars.outbox, Mode::read_write}},
                      {.items = divide_up(sums, per_item),
                       .bytes_per_item = std::int64_t{16} * per_item * domains,
                       .flops = 2.0 * sums * domains},
                      [=](const Operands& at) {
                        return SumDomains<Conclusion>{.sums = sums,
                                                      .per_item = per_item,
                                                      .domains = domains,
                                                      .terms = at.get<Scalar>(buffers.terms),
                                                      .order = at.get<std::int32_t>(buffers.order),
                                                      .totals = at.get<Scalar>(buffers.totals),
                                                      .scalars = bound(buffers.scalars, at)};
                      });
}

} // namespace halograph::detail
