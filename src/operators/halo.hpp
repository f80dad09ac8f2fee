#pragma once

#include "fields/ghost_field.hpp"
#include "graph/transport.hpp"

#include <halograph/fields/vector.hpp>

#include <array>

namespace halograph::detail {

/// Pack and communicate: brings the neighbours' faces of a vector into ghost buffers.
class Halo {
public:
  /// With a single parity, it serves either.
  Halo(const Lattice& lattice, int n, Precision precision, Parity parity);

  /// One pack a domain, and one exchange, for all of `which`.
  void record(Program& program, const Vector& vector, Dimensions which) const;

  [[nodiscard]] FaceBuffers ghosts(std::size_t domain, Dimensions which) const {
    return field_.ghosts(domain, which);
  }

private:
  Precision precision_;
  GhostField field_;
  std::array<Exchange, dimensions> exchanges_;
};

} // namespace halograph::detail
