#include "operators/link_import.hpp"

#include "graph/copy.hpp"
#include "graph/program_state.hpp"
#include "operators/chunk_stream.hpp"

namespace halograph::detail {
namespace {

double store(const LinkField& field, const CheckedSource& source) {
  source.feed([&](std::size_t domain, const StagedChunk& chunk) {
    return store_links_codelet(chunk, {.field = field.buffer(domain),
                                       .layout = field.layout(),
                                       .n = field.n(),
                                       .precision = field.precision(),
                                       .largest = source.largest()});
  });
  return field.step(source.largest());
}

/// Storing left each domain's last slice in its own ghost zone. This moves the zones one domain
/// forward, in pieces, which bounds the messages and the host memory that they pass through.
void shift_ghost_zones(const LinkField& field, int mu) {
  constexpr std::size_t piece = std::size_t{16} << 20;
  const Context& context = field.lattice().context();
  const LatticeState& lattice = Internals::of(field.lattice());
  const std::size_t bytes = field.ghost_zone(0, mu).size();
  for (std::size_t offset = 0; offset < bytes; offset += piece) {
    const std::size_t size = std::min(piece, bytes - offset);
    const auto part = [&](std::size_t i) { return field.ghost_zone(i, mu).slice(offset, size); };
    const Exchange exchange = lattice.plain_shift(dimensions + mu, size);
    run_once(context, [&](Program& program) {
      for (std::size_t i = 0; i < lattice.domains().size(); ++i) {
        record_copy(program, exchange.outgoing()[i], part(i));
      }
      exchange.record_start(program);
      exchange.record_finish(program);
      for (std::size_t i = 0; i < lattice.domains().size(); ++i) {
        record_copy(program, part(i), exchange.incoming()[i]);
      }
    });
  }
}

} // namespace

StencilFactors import_links(const LinkField& field, const Source& links, const Source& clover) {
  const int n = field.n();
  const CheckedSource checked_links(links, field.lattice(), {directions, n, n}, field.precision());
  const CheckedSource checked_clover(clover, field.lattice(), {n, n}, field.precision());
  const StencilFactors steps{.hop = store(field, checked_links),
                             .clover = store(field, checked_clover)};
  for (int mu = 0; mu < dimensions; ++mu) {
    shift_ghost_zones(field, mu);
  }
  return steps;
}

} // namespace halograph::detail
