#include "codelets/timing/stopwatch.hpp"
#include "graph/capture/timestamp.hpp"

namespace halograph::detail {
namespace {

struct Press {
  StopwatchState* state;
  bool stops;
};

__global__ void press_stopwatch(Press press) {
  press.state->press(press.stops, cuda::gpu_nanoseconds());
}

} // namespace

void launch_stopwatch(StopwatchState* state, bool stops, CudaQueue& queue) {
  queue.launch(press_stopwatch, {}, {state, stops});
}

} // namespace halograph::detail
