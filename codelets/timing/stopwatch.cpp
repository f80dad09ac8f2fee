#include "codelets/timing/stopwatch.hpp"

#include "codelets/launch/team.hpp"

#include <chrono>

namespace halograph::detail {

Codelet stopwatch_codelet(const Buffer& state, bool stops, const Buffer& between) {
  Codelet codelet{.name = "clock",
                  .accesses = {{between, Mode::read_write}, {state, Mode::read_write}}};
  codelet.cpu = [=](const Operands& at, Range /*one*/) {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    at.get<StopwatchState>(state)->press(stops, static_cast<std::uint64_t>(now.count()));
  };
  if constexpr (built_with_cuda) {
    codelet.cuda = [=](const Operands& at, CudaQueue& queue) {
      launch_stopwatch(at.get<StopwatchState>(state), stops, queue);
    };
  }
  return codelet;
}

} // namespace halograph::detail
