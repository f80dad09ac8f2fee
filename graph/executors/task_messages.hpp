#pragma once

#include "graph/context/engine.hpp"
#include "graph/program/dag.hpp"
#include "graph/starpu/tasks.hpp"

namespace halograph::detail {

/// Submits a node of `Messages` as StarPU-MPI requests, with tasks for their staging.
void submit_messages(Engine& engine, const Node& node);

/// For a task that runs in turn with all others that may block.
Handles handles_in_turn(Engine& engine, const Node& node);

/// Whether they would be one task that waits in plain MPI.
bool holds_a_worker(const Engine& engine, const Messages& messages);

} // namespace halograph::detail
