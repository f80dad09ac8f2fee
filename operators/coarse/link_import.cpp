#include "operators/coarse/link_import.hpp"

#include "codelets/reorder/reorder.hpp"
#include "fields/storage/link_faces.hpp"
#include "graph/program/copy.hpp"
#include "graph/util/text.hpp"

namespace halograph::detail {
namespace {

double store(const LinkField& field, const CheckedSource& source) {
  source.feed([&](std::size_t domain, const StagedChunk& chunk) {
    return store_links_codelet(chunk, field.buffers(domain), source.largest());
  });
  return field.step(source.largest());
}

/// Storing left each domain's last slice in its own ghost zone. This moves the zones one domain
/// forward.
void shift_ghost_zones(const LinkField& field, int slot) {
  const std::size_t bytes = field.matrix_bytes();
  const LinkShift shift{dimensions + dimension_of(slot), field.ghost_zone(0, slot).size() / bytes,
                        bytes};
  shift_link_faces(field.lattice(), shift, [&](Program& program, const FacePiece& piece) {
    const Buffer part =
        field.ghost_zone(piece.domain, slot).slice(piece.first * bytes, piece.message.size());
    record_copy(program, piece.outgoing ? piece.message : part,
                piece.outgoing ? part : piece.message);
  });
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
