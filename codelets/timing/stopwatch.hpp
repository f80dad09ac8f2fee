#pragma once

// Times a stretch of a program where it runs, since a captured solve never returns to the host.

#include <halograph/graph/codelet.hpp>

namespace halograph::detail {

/// In nanoseconds.
struct StopwatchState {
  std::uint64_t started;
  std::uint64_t total;

  constexpr void press(bool stops, std::uint64_t now) {
    total += stops ? now - started : 0;
    started = now;
  }
};

void launch_stopwatch(StopwatchState* state, bool stops, CudaQueue& queue);

/// It runs after all earlier work on `between`, and before all later.
Codelet stopwatch_codelet(const Buffer& state, bool stops, const Buffer& between);

} // namespace halograph::detail
