#pragma once

#include "graph/context/engine.hpp"
#include "graph/program/dag.hpp"

namespace halograph::detail {

/// Submits each node as StarPU tasks or StarPU-MPI requests. StarPU finds the edges from the same
/// access modes, so they also hold between programs. `dag` must outlive the work.
void submit_nodes(Engine& engine, const Dag& dag, const SlotValues& values);

} // namespace halograph::detail
