#pragma once

#include <halograph/graph/program.hpp>

namespace halograph::detail {

/// Records a copy between buffers of equal size, in either memory.
void record_copy(Program& program, const Buffer& to, const Buffer& from);

/// The same into memory of the caller's, which no other node of the program touches.
void record_copy(Program& program, std::span<std::byte> to, const Buffer& from);

} // namespace halograph::detail
