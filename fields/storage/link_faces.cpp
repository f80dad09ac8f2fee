#include "fields/storage/link_faces.hpp"

#include "fields/geometry/domains.hpp"
#include "fields/storage/ghost_field.hpp"
#include "graph/program/run_once.hpp"

namespace halograph::detail {
namespace {

HaloFaces faces_of(const Lattice& lattice, const LinkShift& shift, std::size_t bytes) {
  if (shift.by_rank) {
    const auto to = [&](int direction) -> HaloFace {
      return {decomposition_of(lattice).next_rank(lattice.context().rank(), direction), 0, bytes};
    };
    return {.sends = {to(shift.direction)}, .receives = {to(reversed(shift.direction))}};
  }
  HaloFaces faces;
  for (std::size_t i = 0; i < domains_of(lattice).size(); ++i) {
    add_shift(faces, lattice, i, shift.direction, bytes);
  }
  return faces;
}

} // namespace

void shift_link_faces(const Lattice& lattice, const LinkShift& shift,
                      const std::function<void(Program&, const FacePiece&)>& record_copy) {
  const std::size_t most = divide_up(std::size_t{16} << 20, shift.item_bytes);
  for (std::size_t first = 0; first < shift.items; first += most) {
    const HaloFaces faces =
        faces_of(lattice, shift, std::min(most, shift.items - first) * shift.item_bytes);
    const HaloExchange exchange(lattice.context(), faces, {.mpi = Policy::zero_copy});
    run_once(lattice.context(), [&](Program& program) {
      for (std::size_t i = 0; i < faces.sends.size(); ++i) {
        record_copy(program, {i, first, exchange.outgoing(i), true});
      }
      exchange.record_send(program);
      exchange.record_wait(program);
      for (std::size_t i = 0; i < faces.receives.size(); ++i) {
        record_copy(program, {i, first, exchange.incoming(i), false});
      }
    });
  }
}

} // namespace halograph::detail
