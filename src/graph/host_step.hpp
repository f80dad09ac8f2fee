#pragma once

#include "graph/communicator.hpp"
#include "graph/dag.hpp"

#include <vector>

namespace halograph::detail {

/// The ranges that a codelet's CPU body is called with, whoever calls it.
std::vector<Range> tiles_of(const Codelet& codelet);

/// Does a host node on the calling thread. The nodes that it depends on must have ended.
void run_on_host(const Communicator& communicator, const Node& node, const SlotValues& values);

} // namespace halograph::detail
