#include "operators/coarse/even_odd_links.hpp"

#include "codelets/even_odd/even_odd_links.hpp"
#include "fields/geometry/domains.hpp"
#include "fields/storage/link_faces.hpp"
#include "graph/context/parts.hpp"
#include "graph/mpi/communicator.hpp"
#include "graph/program/run_once.hpp"

namespace halograph::detail {
namespace {

struct Findings {
  LinkScales largest{};
  SingularSites singular;
};

void merge(Findings& into, const Findings& other) {
  into.largest = {std::max(into.largest.hop, other.largest.hop),
                  std::max(into.largest.clover, other.largest.clover)};
  into.singular.merge(other.singular);
}

/// Enough to fill a GPU, or to stay in a CPU's cache, or else a modest share of the links' memory.
int sites_in_batch(const LinkField& field) {
  const int sites = domains_of(field.lattice()).front().geometry.sites();
  const bool on_gpu = field.lattice().context().backend() == Backend::cuda;
  const std::size_t bytes =
      std::clamp(static_cast<std::size_t>(field.domain_bytes()) / 8,
                 std::size_t{on_gpu ? 128U : 16U} << 20, std::size_t{1} << 30);
  return static_cast<int>(std::clamp<std::size_t>(
      bytes / dense_bytes(field.precision(), field.n(), 1), 1, std::min(sites, 32768)));
}

/// Inverts and multiplies at every site of this rank, and with `largest` stores the results.
Findings sweep(const LinkField& field, const ScaledLinks& plain, const Diagonal& diagonal,
               const std::optional<LinkScales>& largest) {
  const Lattice& lattice = field.lattice();
  const int most = sites_in_batch(field);
  Buffer batch;
  const Buffer findings(lattice.context(), sizeof(InverseFindings));
  Findings all;
  for (std::size_t i = 0; i < domains_of(lattice).size(); ++i) {
    const Domain& domain = domains_of(lattice)[i];
    if (i == 0 || gpu_of(lattice, i) != gpu_of(lattice, i - 1)) {
      batch = buffer_for(lattice, i, dense_bytes(field.precision(), field.n(), most));
    }
    InverseFindings found{};
    findings.write(std::span(&found, 1));
    run_once(lattice.context(), [&](Program& program) {
      for (int first = 0; first < domain.geometry.sites(); first += most) {
        const LinkBatch where{.geometry = domain.geometry,
                              .n = field.n(),
                              .precision = field.precision(),
                              .first_site = first,
                              .sites = std::min(most, domain.geometry.sites() - first)};
        const LinkStep step{where, batch, plain.field().buffers(i), findings};
        program.add(unpack_links_codelet(step, plain.steps().hop));
        program.add(invert_sites_codelet(step, plain.steps().clover, diagonal));
        program.add(multiply_links_codelet({where, batch, field.buffers(i), findings}, largest));
      }
    });
    findings.read(std::span(&found, 1));
    merge(all, {{std::bit_cast<double>(found.hop), std::bit_cast<double>(found.clover)},
                SingularSites(lattice, i, found.singular)});
  }
  return all;
}

/// The two links across a face are each kept on both sides of it, and each side has computed the
/// one that it multiplies by. This sends that of `slot` to the other side, where the adjoint reads
/// it.
void mirror(const LinkField& field, int slot) {
  const auto places = static_cast<std::size_t>(field.layout().zone_size(dimension_of(slot)));
  shift_link_faces(field.lattice(), {slot, places, field.matrix_bytes()},
                   [&](Program& program, const FacePiece& piece) {
                     const FaceMatrices face{.geometry =
                                                 domains_of(field.lattice())[piece.domain].geometry,
                                             .slot = slot,
                                             .in_ghost_zone = is_forward(slot) != piece.outgoing,
                                             .first_place = static_cast<int>(piece.first),
                                             .words = static_cast<int>(field.matrix_bytes() / 8)};
                     program.add(copy_face_codelet(face, field.buffers(piece.domain), piece.message,
                                                   piece.outgoing));
                   });
}

} // namespace

EvenOddLinks::EvenOddLinks(const Lattice& lattice, const CoarseOptions& options)
    : links_(lattice, options, false) {}

void EvenOddLinks::refresh(const ScaledLinks& plain, double kappa, const Diagonal& diagonal) {
  const LinkField& field = links_.field();
  const Context& context = field.lattice().context();
  inverse_status_.begin_update();
  const auto sweep_all = [&](const std::optional<LinkScales>& largest) {
    Findings found;
    context.collectively([&] { found = sweep(field, plain, diagonal, largest); });
    for (const Findings& other : communicator_of(context).gather(found)) {
      merge(found, other);
    }
    return found;
  };
  // Fixed point needs the global maximum first. Computing twice saves a third copy of the links.
  const bool fixed = is_fixed(field.precision());
  const Findings found = sweep_all(fixed ? sweep_all(std::nullopt).largest : LinkScales{1, 1});
  for (int slot = 0; slot < directions; ++slot) {
    mirror(field, slot);
  }
  links_.set_steps(
      {.hop = field.step(found.largest.hop), .clover = field.step(found.largest.clover)});
  links_.publish(kappa);
  inverse_status_.end_update(field.lattice(), found.singular);
}

} // namespace halograph::detail
