#pragma once

#include <halograph/graph/buffer.hpp>
#include <halograph/graph/context.hpp>

namespace halograph::detail {

/// Zeroed device memory. Collective, so that all ranks throw if one has no room.
inline Buffer new_buffer(const Context& context, std::size_t bytes) {
  Buffer buffer;
  context.collectively([&] { buffer = Buffer(context, bytes); });
  return buffer;
}

} // namespace halograph::detail
