#pragma once

#include <halograph/graph/codelet.hpp>

#include <chrono>
#include <thread>

namespace halograph::test {

void launch_delay(std::int64_t nanoseconds, CudaQueue& queue);

/// Holds up whatever comes to use `buffer` next.
inline Codelet delay_codelet(const Buffer& buffer, std::chrono::nanoseconds time) {
  Codelet codelet{.name = "delay", .accesses = {{buffer, Mode::read_write}}};
  codelet.cpu = [=](const Operands& /*at*/, Range /*all*/) { std::this_thread::sleep_for(time); };
#if HALOGRAPH_WITH_CUDA
  codelet.cuda = [=](const Operands& /*at*/, CudaQueue& queue) {
    launch_delay(time.count(), queue);
  };
#endif
  return codelet;
}

} // namespace halograph::test
