#include "graph/capture/stage_clock.hpp"

#include <starpu.h>

#include <chrono>
#include <fstream>
#include <iomanip>

namespace halograph::detail::cuda {

NodeTimer::NodeTimer(StageClock& clock, const Dag& dag) : clock_(&clock) {
  enrol(dag);
}

void NodeTimer::enrol(const Dag& dag) { // NOLINT(misc-no-recursion): as deep as loops nest
  for (const Node& node : dag.nodes()) {
    labels_[&node] = clock_->add_label(node);
    if (const auto* loop = std::get_if<Loop>(&node.work)) {
      enrol(*loop->body);
    }
  }
}

void NodeTimer::stamp(const Node& node, Moment moment, int gpu, cudaStream_t stream) const {
  if (clock_ != nullptr) {
    clock_->stamp(labels_.at(&node), moment, gpu, stream);
  }
}

void NodeTimer::stamp_trip(const Loop& loop, int gpu, cudaStream_t stream) const {
  if (clock_ != nullptr) {
    clock_->stamp(0, is_innermost(loop) ? Moment::iteration : Moment::trip, gpu, stream);
  }
}

void NodeTimer::stamp_run(int gpu, cudaStream_t stream) const {
  if (clock_ != nullptr) {
    clock_->stamp(0, Moment::run, gpu, stream);
  }
}

StageClock::StageClock(std::span<const Gpu> gpus, std::filesystem::path file)
    : gpus_(gpus), file_(std::move(file)) {
  const auto epoch = std::chrono::steady_clock::now();
  starpu_fxt_trace_user_event_string(epoch_event);
  for (const Gpu& device : gpus) {
    const ScopedDevice current(device.number);
    void* entries = nullptr;
    check(cudaMalloc(&entries, TimestampList::capacity * sizeof(Timestamp)), "allocating a trace");
    Log& log =
        logs_.emplace_back(Log{Owner<Timestamp*, cudaFree>(static_cast<Timestamp*>(entries))});
    for (int attempt = 0; attempt < 2; ++attempt) { // the first loads the kernel
      check(cudaMemsetAsync(entries, 0, sizeof(Timestamp), device.stream), "clearing memory");
      stamp(0, Moment::run, static_cast<int>(logs_.size()) - 1, device.stream);
      check(cudaStreamSynchronize(device.stream), "reading the GPU's clock");
    }
    log.first_microseconds =
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - epoch).count();
  }
}

StageClock::~StageClock() {
  std::ofstream out(file_);
  out << "gpu,stretch,node,name,start_us,end_us,flops,iteration\n"
      << std::fixed << std::setprecision(3);
  for (std::size_t gpu = 0; gpu < logs_.size(); ++gpu) {
    write(out, gpu);
  }
}

std::uint32_t StageClock::add_label(const Node& node) {
  const auto* codelet = std::get_if<Codelet>(&node.work);
  labels_.push_back({name_of(node), codelet != nullptr ? codelet->flops : 0});
  return static_cast<std::uint32_t>(labels_.size() - 1);
}

void StageClock::stamp(std::uint32_t label, Moment moment, int gpu, cudaStream_t stream) const {
  const Gpu& device = gpus_[static_cast<std::size_t>(gpu)];
  const ScopedDevice current(device.number);
  StreamQueue queue(stream, device.traits);
  launch_timestamp({logs_[static_cast<std::size_t>(gpu)].entries.get()}, label, moment, queue);
}

/// A stretch lasts from one run or trip to the next, so stretch and node give the program's order.
void StageClock::write(std::ostream& out, std::size_t gpu) const {
  const Log& log = logs_[gpu];
  const ScopedDevice current(gpus_[gpu].number);
  Timestamp heading{};
  cudaMemcpy(&heading, log.entries.get(), sizeof(Timestamp), cudaMemcpyDefault);
  std::vector<Timestamp> stamps(std::min(heading.label, TimestampList::capacity - 1));
  if (cudaMemcpy(stamps.data(), log.entries.get() + 1, std::span(stamps).size_bytes(),
                 cudaMemcpyDefault) != cudaSuccess) {
    return;
  }
  struct Begun {
    double microseconds;
    std::int64_t stretch;
    std::int64_t iteration;
  };
  Begun now{};
  std::map<std::uint32_t, Begun> begun;
  for (const auto& [nanoseconds, label, moment] : stamps) {
    const auto since_first = static_cast<std::int64_t>(nanoseconds - stamps[0].nanoseconds);
    now.microseconds = log.first_microseconds + 1e-3 * static_cast<double>(since_first);
    if (moment == Moment::begin) {
      begun[label] = now;
    } else if (moment == Moment::end) {
      const auto [start, stretch, iteration] = begun[label];
      out << gpu << ',' << stretch << ',' << label << ','
          << std::quoted(labels_[label].name, '"', '"') << ',' << start << ',' << now.microseconds
          << ',' << labels_[label].flops << ',' << iteration << '\n';
    } else {
      ++now.stretch;
      now.iteration = moment == Moment::run ? 0 : now.iteration;
      now.iteration += moment == Moment::iteration ? 1 : 0;
    }
  }
}

} // namespace halograph::detail::cuda
