#include <halograph/graph/context.hpp>

#include "graph/context/engine.hpp"

namespace halograph {
namespace {

std::shared_ptr<detail::Engine> start_engine(MPI_Comm comm, const ContextOptions& options) {
  detail::require(options.timeout.count() > 0, "timeout must be positive");
  return {new detail::Engine(comm, options), [](detail::Engine* engine) {
            if (engine->drain()) { // or else unfinished tasks may still report to it
              delete engine;
            }
          }};
}

} // namespace

Context::Context(const ContextOptions& options) : Context(MPI_COMM_WORLD, options) {}

Context::Context(MPI_Comm comm, const ContextOptions& options)
    : state_(start_engine(comm, options)) {}

int Context::rank() const {
  return state_->communicator().rank();
}

int Context::size() const {
  return state_->communicator().size();
}

Backend Context::backend() const {
  return state_->gpus() != nullptr ? Backend::cuda : Backend::cpu;
}

Executor Context::executor() const {
  return state_->executor();
}

int Context::cpu_workers() const {
  return state_->runtime().workers().cpus;
}

std::string Context::device_name() const {
  return state_->device().name();
}

Counters Context::counters() const {
  return state_->counters();
}

const Placement& Context::placement() const {
  return state_->placement();
}

const std::vector<Policy>& Context::policies() const {
  return state_->policies().enabled();
}

std::string Context::why_unusable(Policy policy) const {
  return state_->policies().why_unusable(policy);
}

bool Context::reaches(int rank) const {
  return state_->policies().has_peer() && state_->windows().reach(rank);
}

void Context::set_stream(CUstream_st* stream) const {
  state_->follow(stream);
}

void Context::wait() const {
  state_->wait();
}

void Context::collectively(const std::function<void()>& step) const {
  state_->communicator().collectively(step);
}

void Context::require_same(std::string_view what, const std::string& value) const {
  state_->communicator().require_same(what, value);
}

} // namespace halograph
