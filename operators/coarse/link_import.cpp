#include "operators/coarse/link_import.hpp"

#include "codelets/reorder/reorder.hpp"
#include "graph/program/copy.hpp"
#include "graph/program/recorder.hpp"

namespace halograph::detail {
namespace {

double store(const LinkField& field, const CheckedSource& source) {
  source.feed([&](std::size_t domain, const StagedChunk& chunk) {
    return store_links_codelet(chunk, field.buffers(domain), source.largest());
  });
  return field.step(source.largest());
}

/// Storing left each domain's last slice in its own ghost zone. This moves the zones one domain
/// forward, in pieces, which bounds the messages and the host memory that they pass through.
void shift_ghost_zones(const LinkField& field, int slot) {
  constexpr std::size_t piece = std::size_t{16} << 20;
  const Context& context = field.lattice().context();
  const LatticeState& lattice = Internals::of(field.lattice());
  const std::size_t bytes = field.ghost_zone(0, slot).size();
  for (std::size_t offset = 0; offset < bytes; offset += piece) {
    const std::size_t size = std::min(piece, bytes - offset);
    const auto part = [&](std::size_t i) { return field.ghost_zone(i, slot).slice(offset, size); };
    const Exchange exchange = lattice.plain_shift(dimensions + dimension_of(slot), size);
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

LinkImport::LinkImport(const LinkField& field, const Source& links, const Source& clover,
                       Symmetry symmetry)
    : symmetric_(symmetry != Symmetry::refuse),
      links_(check("links", field, links, directions, symmetry)),
      clover_(check("clover", field, clover, 1, symmetry)) {}

CheckedSource LinkImport::check(std::string_view argument, const LinkField& field,
                                const Source& source, int matrices, Symmetry symmetry) {
  CheckedSource checked(argument, source, field.lattice(), {field.n(), matrices}, field.precision(),
                        symmetric_);
  if (const std::optional<std::string>& flaw = checked.asymmetry()) {
    require(symmetry != Symmetry::require, *flaw);
    symmetric_ = false;
  }
  return checked;
}

DslashFactors LinkImport::store_in(const LinkField& field) const {
  const DslashFactors steps{.hop = store(field, links_), .clover = store(field, clover_)};
  for (int slot = 0; slot < directions; ++slot) {
    shift_ghost_zones(field, slot);
  }
  return steps;
}

} // namespace halograph::detail
