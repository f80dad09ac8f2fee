#include <halograph/graph/context.hpp>

#include "graph/context/engine.hpp"
#include "graph/context/parts.hpp"

namespace halograph {
namespace detail {

const std::shared_ptr<Engine>& engine_of(const Context& context) {
  return Internals::shared(context);
}

const Communicator& communicator_of(const Context& context) {
  return engine_of(context)->communicator;
}

CallerMemory& caller_memory_of(const Context& context) {
  return engine_of(context)->caller_memory;
}

IpcWindows& ipc_windows_of(const Context& context) {
  return engine_of(context)->ipc_windows;
}

const Policies& policies_of(const Context& context) {
  return engine_of(context)->policies;
}

Runtime& runtime_of(const Context& context) {
  return engine_of(context)->devices.runtime();
}

Tuner& tuner_of(const Context& context) {
  return engine_of(context)->tuner;
}

Watchdog& watchdog_of(const Context& context) {
  return engine_of(context)->watchdog;
}

Relay* relay_of(const Context& context) {
  std::optional<Relay>& relay = engine_of(context)->relay;
  return relay ? &*relay : nullptr;
}

bool is_on_node(const Context& context, int rank) {
  return rank == context.rank() ||
         std::ranges::count(engine_of(context)->devices.share().neighbours, rank) > 0;
}

Waiting waiting_in(const Context& context) {
  return {.guard = nullptr,
          .limit = watchdog_of(context).wait_limit(),
          .lets_start_early = engine_of(context)->devices.gpu_count() == 1};
}

Gpus* gpus_of(const Context& context) {
  return engine_of(context)->devices.gpus();
}

const GpuTraits* gpu_traits_of(const Context& context) {
  const Gpus* gpus = gpus_of(context);
  return gpus != nullptr ? &gpus->traits(0) : nullptr;
}

} // namespace detail
namespace {

std::shared_ptr<detail::Engine> start_engine(MPI_Comm comm, const ContextOptions& options) {
  detail::require(options.timeout.count() > 0, "timeout must be positive");
  return {new detail::Engine(comm, options), [](detail::Engine* engine) {
            if (engine->queue.drain()) { // or else unfinished tasks may still report to it
              delete engine;
            }
          }};
}

} // namespace

Context::Context(const ContextOptions& options) : Context(MPI_COMM_WORLD, options) {}

Context::Context(MPI_Comm comm, const ContextOptions& options)
    : state_(start_engine(comm, options)) {}

int Context::rank() const {
  return state_->communicator.rank();
}

int Context::size() const {
  return state_->communicator.size();
}

Backend Context::backend() const {
  return state_->devices.gpus() != nullptr ? Backend::cuda : Backend::cpu;
}

Executor Context::executor() const {
  return state_->devices.executor();
}

int Context::cpu_workers() const {
  return state_->devices.runtime().workers().cpus;
}

std::string Context::device_name() const {
  return state_->devices.device().name();
}

std::int64_t Context::free_bytes() const {
  const detail::Devices& devices = state_->devices;
  const bool is_own = devices.gpus() != nullptr && !devices.share().gpu_is_shared;
  return static_cast<std::int64_t>(devices.device().free_bytes() /
                                   (is_own ? 1 : devices.share().neighbours.size() + 1));
}

Counters Context::counters() const {
  Counters all = state_->allocator.counters();
  all.tasks = state_->queue.tracker().tasks();
  if (detail::Gpus* gpus = state_->devices.gpus()) {
    all.captures = gpus->graph_counts().captures;
    all.graph_launches = gpus->graph_counts().launches;
  }
  all.tunings = state_->tuner.tunings();
  all.tuning_seconds = state_->tuner.seconds();
  return all;
}

const Placement& Context::placement() const {
  return state_->devices.share().placement;
}

const std::vector<Policy>& Context::policies() const {
  return state_->policies.enabled();
}

std::string Context::why_unusable(Policy policy) const {
  return state_->policies.why_unusable(policy);
}

bool Context::reaches(int rank) const {
  return state_->policies.has_peer() && state_->ipc_windows.reach(rank);
}

void Context::set_stream(CUstream_st* stream) const {
  state_->queue.set_stream(stream);
}

void Context::wait() const {
  state_->queue.wait();
}

void Context::collectively(const std::function<void()>& step) const {
  state_->communicator.collectively(step);
}

void Context::require_same(std::string_view what, const std::string& value) const {
  state_->communicator.require_same(what, value);
}

} // namespace halograph
