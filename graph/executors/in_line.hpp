#pragma once

#include "graph/context/engine.hpp"
#include "graph/program/dag.hpp"

namespace halograph::detail {

/// Whether StarPU would only hand the nodes one by one to a lone worker, with no messages to
/// overlap, and nobody has asked for its tasks. That is so for a CPU rank on one core.
bool runs_in_line(const Engine& engine, const Dag& dag);

/// Does the nodes on the calling thread, in their order. What a codelet throws is kept, as a task's
/// is, so that no other rank is left waiting.
void run_in_line(Engine& engine, const Dag& dag, const SlotValues& values);

} // namespace halograph::detail
