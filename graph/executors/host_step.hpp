#pragma once

#include "graph/context/engine.hpp"
#include "graph/program/dag.hpp"

#include <vector>

namespace halograph::detail {

/// The ranges that a codelet's CPU body is called with, whoever calls it.
std::vector<Range> tiles_of(const Codelet& codelet);

/// Does a host node that is no loop, on the calling thread. The nodes that it depends on must have
/// ended. On the CPU backend, messages are left to StarPU-MPI.
void run_on_host(Engine& engine, const Node& node, const SlotValues& values);

/// Reads a loop's condition, after what is on the GPU's own stream. No task may be writing it.
bool goes_on(Engine& engine, const Loop& loop);

} // namespace halograph::detail
