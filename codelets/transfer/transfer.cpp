#include "codelets/transfer/transfer.hpp"

#include "codelets/simd/lanes.hpp"
#include "graph/util/text.hpp"

namespace halograph::detail {
namespace {

/// What does not depend on where the vectors are.
template <class Real, class Basis>
TransferSites<Real, Basis> unbound_sites(const TransferParts& parts, int face, bool on_gpu) {
  const VectorShape& fine = parts.fine.shape;
  const int pairs = fine.n / 4;
  return {.aggregates = parts.aggregates,
          .basis = {nullptr, fine.n / 2, Parity::both, parts.basis.shape.sources},
          .fine = {nullptr, fine.n / 2, fine.parity, fine.sources},
          .coarse = {},
          .face = face,
          .run = on_gpu ? 1 : pairs,
          .runs = Divisor(on_gpu ? pairs : 1)};
}

const Buffer& basis_of(const TransferParts& parts) {
  return parts.halves ? parts.halves : parts.basis.buffer;
}

template <class Real, class Basis>
TransferSites<Real, Basis> bound(TransferSites<Real, Basis> sites, const TransferParts& parts,
                                 const Operands& at) {
  sites.basis.numbers = at.get<Basis>(basis_of(parts));
  sites.fine.numbers = at.get<Pair<Real>>(parts.fine.buffer);
  sites.coarse = {at.get<Complex<Real>>(parts.coarse.buffer), parts.coarse.shape.n, Parity::both,
                  parts.coarse.shape.sources};
  return sites;
}

/// Calls `function` with the types of the reals and of the basis, and the sources of a tile.
template <class Function>
Codelet with_tile(const TransferParts& parts, Function function) {
  const auto with_sources = [&]<class Real, class Basis>() {
    return parts.fine.shape.sources > 2 ? function.template operator()<Real, Basis, transfer_tile>()
                                        : function.template operator()<Real, Basis, 1>();
  };
  if (parts.halves) {
    return with_sources.template operator()<float, HalvedPair>();
  }
  return with_real(parts.fine.shape.precision, [&]<class Real>(Real) {
    return with_sources.template operator()<Real, Pair<Real>>();
  });
}

/// Arithmetic bounds a CPU, so a task is sized as if each product moved a byte.
Workload workload_of(const TransferParts& parts, int items) {
  const VectorShape& fine = parts.fine.shape;
  const std::int64_t products = std::int64_t{parts.aggregates.fine().sites(fine.parity)} * fine.n *
                                fine.sources * parts.basis.shape.sources;
  return {.items = items,
          .bytes_per_item = products / std::max(items, 1),
          .flops = 8.0 * static_cast<double>(products)};
}

template <class Sites>
std::pair<BlockThreads, int> block_threads(const Sites& sites, int groups) {
  const Interleaving runs(sites.most_runs(), groups);
  const std::int64_t items = std::int64_t{2} * runs.items() * sites.aggregates.coarse().sites();
  require(items <= INT_MAX, "too large: a transfer with such small blocks takes fewer sources");
  return {{runs, Divisor(runs.items())}, static_cast<int>(items)};
}

} // namespace

Codelet restrict_codelet(const TransferParts& parts, int face) {
  return with_tile(parts, [&]<class Real, class Basis, int Sources>() {
    const Divisor vector_tiles(divide_up(parts.basis.shape.sources, transfer_tile));
    const Divisor source_tiles(divide_up(parts.fine.shape.sources, Sources));
    const int items =
        parts.aggregates.coarse().sites() * 2 * vector_tiles.value() * source_tiles.value();
    const auto binder = [&](bool on_gpu) {
      return [=, sites = unbound_sites<Real, Basis>(parts, face, on_gpu)](const Operands& at) {
        return Restrict<Real, Basis, Sources>{bound(sites, parts, at), vector_tiles, source_tiles};
      };
    };
    Codelet codelet{.name = "restrict",
                    .accesses = {{basis_of(parts), Mode::read},
                                 {parts.fine.buffer, Mode::read},
                                 {parts.coarse.buffer, Mode::write}}};
    simd::add_lanes_team(codelet, workload_of(parts, items), binder(false));
    add_gpu_teams(codelet, items, binder(true));
    return codelet;
  });
}

Codelet prolong_codelet(const TransferParts& parts) {
  return with_tile(parts, [&]<class Real, class Basis, int Sources>() {
    const auto plan = [&](bool on_gpu) {
      const auto sites = unbound_sites<Real, Basis>(parts, whole_block, on_gpu);
      const auto work = block_threads(sites, divide_up(parts.fine.shape.sources, Sources));
      return std::pair(work.second, [=](const Operands& at) {
        return Prolong<Real, Basis, Sources>{bound(sites, parts, at), work.first};
      });
    };
    Codelet codelet{.name = "prolong",
                    .accesses = {{basis_of(parts), Mode::read},
                                 {parts.coarse.buffer, Mode::read},
                                 {parts.fine.buffer, Mode::write}}};
    const auto [lanes, on_cpu] = plan(false);
    simd::add_lanes_body<Real>(codelet, workload_of(parts, lanes), on_cpu);
    const auto [threads, on_gpu] = plan(true);
    add_gpu_threads(codelet, threads, on_gpu);
    return codelet;
  });
}

std::size_t halved_basis_bytes(const Aggregates& aggregates, const VectorShape& basis) {
  return static_cast<std::size_t>(divide_up(aggregates.block(0).members->sites(), 2)) *
         static_cast<std::size_t>(aggregates.coarse().sites()) *
         static_cast<std::size_t>(basis.sources * basis.n / 2) * sizeof(HalvedPair);
}

Codelet halve_basis_codelet(const TransferParts& parts) {
  const auto sites = unbound_sites<float, HalvedPair>(parts, whole_block, true);
  const auto work = block_threads(sites, parts.basis.shape.sources);
  return with_thread_body(
      {.name = "reorder",
       .accesses = {{parts.fine.buffer, Mode::read}, {parts.halves, Mode::write}}},
      {.items = work.second, .bytes_per_item = 64}, [=](const Operands& at) {
        return HalveBasis{bound(sites, parts, at), work.first, at.get<HalvedPair>(parts.halves)};
      });
}

Codelet invert_gram_codelet(const Geometry& coarse, double shift, const VectorPart& gram,
                            const VectorPart& weights, const Buffer& flawed) {
  const std::int64_t size = gram.shape.sources;
  return with_real(gram.shape.precision, [&]<class Real>(Real) {
    return team_codelet("invert",
                        {{gram.buffer, Mode::read_write},
                         {weights.buffer, Mode::write},
                         {flawed, Mode::read_write}},
                        {.items = 2 * coarse.sites(), .bytes_per_item = 4 * size * size * size},
                        [=](const Operands& at) {
                          return InvertGram<Real>{coarse, shift, bound<Complex<Real>>(gram, at),
                                                  bound<Complex<Real>>(weights, at),
                                                  at.get<std::uint64_t>(flawed)};
                        });
  });
}

} // namespace halograph::detail
