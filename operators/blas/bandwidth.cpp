#include <halograph/operators/bandwidth.hpp>

#include "codelets/timing/read_probe.hpp"
#include "fields/geometry/divisor.hpp"

#include <halograph/graph/program.hpp>

#include <algorithm>
#include <chrono>
#include <vector>

namespace halograph {
namespace {

/// Untouched host pages would all be the one zero page.
void touch(const Buffer& data) {
  const std::vector<float> ones(detail::probe_block / sizeof(float), 1.0F);
  for (std::size_t offset = 0; offset < data.size(); offset += detail::probe_block) {
    data.slice(offset, detail::probe_block).write(std::span(ones));
  }
}

/// The median of five timings of `passes` reads in a row, after a warm-up.
double seconds_per_pass(const Context& context, const Codelet& probe, int passes) {
  Program program(context);
  for (int i = 0; i < passes; ++i) {
    program.add(probe);
  }
  std::array<double, 6> seconds{};
  for (double& taken : seconds) {
    context.collectively([] {});
    const auto start = std::chrono::steady_clock::now();
    program.launch();
    context.wait();
    taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(seconds.begin() + 1, seconds.end());
  return seconds[3] / passes;
}

} // namespace

double measure_read_bandwidth(const Context& context, std::size_t bytes) {
  bytes =
      detail::divide_up(std::max<std::size_t>(bytes, 1), detail::probe_block) * detail::probe_block;
  const bool on_cpu = context.backend() == Backend::cpu;
  Buffer data;
  Buffer sink;
  context.collectively([&] {
    data = Buffer(context, bytes);
    sink = Buffer(context, sizeof(float));
    if (on_cpu) {
      touch(data);
    }
  });
  const std::size_t traffic = std::size_t{1} << (on_cpu ? 31 : 36); // tens of milliseconds' worth
  const auto passes = static_cast<int>(std::clamp<std::size_t>(traffic / bytes, 1, 100));
  double best = 0;
  for (const int streams : std::span(detail::probe_streams).first(on_cpu ? 4 : 1)) {
    const Codelet probe = detail::read_probe_codelet(data, sink, streams);
    best = std::max(best, static_cast<double>(bytes) / seconds_per_pass(context, probe, passes));
  }
  return best;
}

} // namespace halograph
