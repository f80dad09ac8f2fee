#pragma once

#include "graph/program/dag.hpp"

#include <string>

namespace halograph::detail {

/// See `Program::to_dot`.
std::string to_dot(const Dag& dag);

} // namespace halograph::detail
