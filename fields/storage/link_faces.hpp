#pragma once

// Moves faces of links to a neighbour, once, when the links are set. They go through host memory by
// MPI, in pieces, which bounds the messages and that memory.

#include <halograph/fields/lattice.hpp>
#include <halograph/graph/program.hpp>

namespace halograph::detail {

/// Some consecutive items of a face, and the message that holds them.
struct FacePiece {
  std::size_t domain;
  std::size_t first; ///< item
  Buffer message;
  bool outgoing;
};

struct LinkShift {
  int direction; ///< that the faces travel in
  std::size_t items;
  std::size_t item_bytes;
  /// Each rank has one face, whatever its domains, and `FacePiece::domain` is 0.
  bool by_rank = false;
};

/// `record_copy` fills an outgoing piece, or empties one that has come. Collective, and waits.
void shift_link_faces(const Lattice& lattice, const LinkShift& shift,
                      const std::function<void(Program&, const FacePiece&)>& record_copy);

} // namespace halograph::detail
