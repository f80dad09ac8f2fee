#pragma once

#include <halograph/graph/program.hpp>

namespace halograph::detail {

/// Records a copy between buffers of equal size, in either memory.
void record_copy(Program& program, const Buffer& to, const Buffer& from);

} // namespace halograph::detail
