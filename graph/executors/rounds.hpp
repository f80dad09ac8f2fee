#pragma once

#include "graph/program/dag.hpp"

#include <cstddef>
#include <optional>
#include <vector>

namespace halograph::detail {

/// One round of a captured program: launch `before`, launch `during`, wait for `before` alone, and
/// do `host`. For an application of the operator these are pack, interior and the messages, and the
/// exterior is the next round's `before`.
struct Round {
  std::vector<std::size_t> before; ///< GPU nodes that the host node needs
  std::vector<std::size_t> during; ///< other GPU nodes that need no host node still to come
  std::optional<std::size_t> host; ///< absent in the last round
};

/// Cuts a program at its host nodes, which keep their order, so that ranks cannot deadlock.
std::vector<Round> rounds_of(const Dag& dag);

} // namespace halograph::detail
