#pragma once

#include "graph/context/engine.hpp"
#include "graph/program/dag.hpp"

namespace halograph::detail {

/// Submits a node of `Messages` as StarPU-MPI requests, with tasks for their staging.
void submit_messages(Engine& engine, const Node& node);

} // namespace halograph::detail
