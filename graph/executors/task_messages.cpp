#include "graph/executors/task_messages.hpp"

#include "graph/executors/host_step.hpp"
#include "graph/machine/gpus.hpp"
#include "graph/starpu/tasks.hpp"
#include "graph/transport/staging.hpp"

#include <starpu_mpi.h>

#include <algorithm>
#include <map>
#include <memory>

namespace halograph::detail {
namespace {

void submit_copy(Engine& engine, const StagingCopy& copy) {
  Handles handles{access_to(*copy.to.storage, true), access_to(*copy.from.storage, false)};
  if (copy.send && engine.ordering_token) {
    handles.push_back(access_to(storage_of(engine.ordering_token), false));
  }
  Gpus* gpus = engine.devices.gpus();
  if (gpus == nullptr) {
    starpu_task* task = make_cpu_task("copy", handles);
    task->priority = 1;
    submit(engine.queue.tracker(), task, [=] { copy_on_host(copy); });
    return;
  }
  const auto role = copy.send ? Runtime::StreamRole::copy_out : Runtime::StreamRole::copy_in;
  submit(engine.queue.tracker(),
         make_gpu_task("copy", handles, engine.devices.gpu_number(copy.gpu), role), [=] {
           gpus->run_in_task(copy.gpu, [&](CudaQueue& queue) {
             const std::span to = copy.to.bytes();
             gpus->copy_async(queue, to.data(), copy.from.bytes().data(), to.size());
           });
         });
}

struct Delivery {
  TaskTracker* tracker;
  int peer;
};

void end_delivery(void* argument) {
  const std::unique_ptr<Delivery> delivery(static_cast<Delivery*>(argument));
  delivery->tracker->end(delivery->peer);
}

/// The first of `max_tag` + 1 tags for the next exchange with `peer`. StarPU-MPI's messages leave
/// when their data is ready, not in order, so each exchange has tags of its own.
starpu_mpi_tag_t next_tags(Engine& engine, int peer) {
  constexpr std::int64_t contexts = 1 << 16;
  const std::int64_t exchange =
      (engine.devices.channel().serial % contexts << 32) + ++engine.starpu_exchanges[peer];
  return exchange * (max_tag + 1);
}

void submit_host_messages(Engine& engine, const Messages& messages) {
  std::map<int, starpu_mpi_tag_t> first_tags;
  const auto post = [&](auto call, const Message& message) {
    starpu_mpi_tag_t& first_tag = first_tags[message.peer];
    if (first_tag == 0) {
      first_tag = next_tags(engine, message.peer);
    }
    engine.queue.tracker().begin(message.peer);
    check_starpu(call(storage_of(mpi_buffer(message)).handle(), message.peer,
                      first_tag + message.tag, engine.devices.channel().comm, end_delivery,
                      new Delivery{&engine.queue.tracker(), message.peer}),
                 "a message");
  };
  // StarPU orders copies and requests by their buffers, so all can be submitted at once.
  const auto post_all = [&](const auto& has_arrived) {
    for (std::size_t i = 0; i < messages.receives.size(); ++i) {
      post(starpu_mpi_irecv_detached, messages.receives[i]);
      has_arrived(i);
    }
    for (const Message& message : messages.sends) {
      post(starpu_mpi_isend_detached, message);
    }
  };
  exchange_staged(messages, [&](const StagingCopy& copy) { submit_copy(engine, copy); }, post_all);
}

/// For those that StarPU-MPI cannot take, and in the caller's StarPU, which may lack it: one task
/// with plain MPI.
void submit_plain_messages(Engine& engine, const Node& node) {
  submit_together(
      engine.queue.tracker(), handles_in_turn(engine, node),
      {{make_cpu_task("communicate", {}), [&engine, &node] { engine.host_steps.run(node, {}); }}});
}

} // namespace

Handles handles_in_turn(Engine& engine, const Node& node) {
  Handles handles = handles_of(node, {});
  std::erase_if(handles, [&](const auto& entry) {
    return entry.handle == engine.devices.runtime().ordering_handle();
  });
  handles.push_back({engine.devices.runtime().ordering_handle(), STARPU_RW});
  return handles;
}

bool holds_a_worker(const Engine& engine, const Messages& messages) {
  return engine.devices.channel().comm == MPI_COMM_NULL || messages.plain;
}

void submit_messages(Engine& engine, const Node& node) {
  const auto& messages = std::get<Messages>(node.work);
  if (holds_a_worker(engine, messages)) {
    submit_plain_messages(engine, node);
  } else {
    submit_host_messages(engine, messages);
  }
}

} // namespace halograph::detail
