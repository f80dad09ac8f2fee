#include "codelets/transfer/transfer.hpp"

namespace halograph::detail {
namespace {

template <class Real>
TransferSites<Real> sites_of(const TransferParts& parts, const Operands& at) {
  return {parts.aggregates, bound<const Pair<Real>>(parts.basis, at),
          bound<Pair<Real>>(parts.fine, at), bound<Complex<Real>>(parts.coarse, at)};
}

/// Calls `function` with a value of the real type, and the sources of a tile as a type.
template <class Function>
Codelet with_tile(const VectorShape& fine, Function function) {
  return with_real(fine.precision, [&](auto real) {
    return fine.sources > 2 ? function(real, std::integral_constant<int, transfer_tile>())
                            : function(real, std::integral_constant<int, 1>());
  });
}

/// Arithmetic bounds a CPU, so a task is sized as if each product moved a number.
Workload workload_of(const TransferParts& parts, int items) {
  const VectorShape& fine = parts.fine.shape;
  const std::int64_t products = std::int64_t{parts.aggregates.fine().sites(fine.parity)} * fine.n *
                                fine.sources * parts.basis.shape.sources;
  return {.items = items,
          .bytes_per_item = 4 * products / std::max(items, 1),
          .flops = 8.0 * static_cast<double>(products)};
}

} // namespace

Codelet restrict_codelet(const TransferParts& parts, int face) {
  return with_tile(parts.fine.shape, [&]<class Real, class Sources>(Real, Sources) {
    const Divisor vector_tiles(divide_up(parts.basis.shape.sources, transfer_tile));
    const Divisor source_tiles(divide_up(parts.fine.shape.sources, Sources::value));
    const int items =
        parts.aggregates.coarse().sites() * 2 * vector_tiles.value() * source_tiles.value();
    return team_codelet("restrict",
                        {{parts.basis.buffer, Mode::read},
                         {parts.fine.buffer, Mode::read},
                         {parts.coarse.buffer, Mode::write}},
                        workload_of(parts, items), [=](const Operands& at) {
                          return Restrict<Real, Sources::value>{sites_of<Real>(parts, at), face,
                                                                Divisor(parts.fine.shape.n / 4),
                                                                vector_tiles, source_tiles};
                        });
  });
}

Codelet prolong_codelet(const TransferParts& parts) {
  const VectorShape& fine = parts.fine.shape;
  return with_tile(fine, [&]<class Real, class Sources>(Real, Sources) {
    const Interleaving items(parts.aggregates.fine().sites(fine.parity) * (fine.n / 2),
                             divide_up(fine.sources, Sources::value));
    return with_thread_body({.name = "prolong",
                             .accesses = {{parts.basis.buffer, Mode::read},
                                          {parts.coarse.buffer, Mode::read},
                                          {parts.fine.buffer, Mode::write}}},
                            workload_of(parts, items.items()), [=](const Operands& at) {
                              return Prolong<Real, Sources::value>{sites_of<Real>(parts, at),
                                                                   Divisor(fine.n / 2), items};
                            });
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
