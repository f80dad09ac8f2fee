#pragma once

#include <halograph/graph/context.hpp>

#include <cstddef>

namespace halograph {

/// The bytes a second at which this rank's device reads a buffer of about `bytes`, while all other
/// ranks read theirs. That is the ceiling for an operator with links of that size.
[[nodiscard]] double measure_read_bandwidth(const Context& context, std::size_t bytes);

} // namespace halograph
