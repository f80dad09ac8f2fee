#pragma once

#include "graph/communicator.hpp"

#include <string>

namespace halograph::detail {

/// A rank's share of its node.
struct Placement {
  int node_rank; ///< how many lower ranks are on the same node
  int cores;     ///< the cores it is bound to, divided among the ranks bound to them; at least 1
  std::string processor;
};

/// Collective.
Placement find_placement(const Communicator& communicator);

} // namespace halograph::detail
