#include "graph/executors/task_messages.hpp"

#include "graph/executors/host_step.hpp"
#include "graph/machine/gpus.hpp"
#include "graph/starpu/tasks.hpp"

#include <starpu_mpi.h>

#include <algorithm>
#include <map>
#include <memory>

namespace halograph::detail {
namespace {

/// Between a message's buffer and its staging.
void submit_copy(Engine& engine, const Message& message, Runtime::StreamRole role) {
  const bool out = role == Runtime::StreamRole::copy_out;
  const Region to = Region::of(out ? message.staging : message.buffer);
  const Region from = Region::of(out ? message.buffer : message.staging);
  Handles handles{{to.storage->handle(), STARPU_RW}, {from.storage->handle(), STARPU_R}};
  if (out && engine.token()) {
    handles.push_back({engine.runtime().ordering_handle(), STARPU_R});
  }
  if (engine.gpus() == nullptr) {
    starpu_task* task = make_cpu_task("copy", handles);
    task->priority = 1;
    submit(engine, task, [=] { std::ranges::copy(from.bytes(), to.bytes().begin()); });
    return;
  }
  const int gpu = Internals::of(message.buffer).gpu().value_or(0);
  submit(engine, make_gpu_task("copy", handles, engine.gpu_number(gpu), role),
         [=, gpus = engine.gpus()] {
           gpus->run_in_task(gpu, [&](CudaQueue& queue) {
             gpus->copy_async(queue, to.bytes().data(), from.bytes().data(), to.bytes().size());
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

void submit_host_messages(Engine& engine, const Messages& messages) {
  std::map<int, starpu_mpi_tag_t> first_tags;
  const auto post = [&](auto call, const Message& message) {
    starpu_mpi_tag_t& first_tag = first_tags[message.peer];
    if (first_tag == 0) {
      first_tag = engine.next_tags(message.peer);
    }
    engine.tracker().begin(message.peer);
    check_starpu(call(Internals::of(mpi_buffer(message)).handle(), message.peer,
                      first_tag + message.tag, engine.starpu_communicator(), end_delivery,
                      new Delivery{&engine.tracker(), message.peer}),
                 "a message");
  };
  for (const Message& message : messages.receives) {
    post(starpu_mpi_irecv_detached, message);
  }
  for (const Message& message : messages.sends) {
    if (message.staging) {
      submit_copy(engine, message, Runtime::StreamRole::copy_out);
    }
    post(starpu_mpi_isend_detached, message);
  }
  for (const Message& message : messages.receives) {
    if (message.staging) {
      submit_copy(engine, message, Runtime::StreamRole::copy_in);
    }
  }
}

/// StarPU-MPI copies a message that comes before its receive with memcpy, so it cannot be given
/// GPU memory, and a guest does without it. Such messages are one task with plain MPI, which runs
/// in turn with all others that may block.
void submit_plain_messages(Engine& engine, const Node& node) {
  Handles handles = handles_of(node, {});
  std::erase_if(handles, [&](const auto& entry) {
    return entry.handle == engine.runtime().ordering_handle();
  });
  handles.push_back({engine.runtime().ordering_handle(), STARPU_RW});
  submit_together(engine, handles, {{make_cpu_task("communicate", {}), [&engine, &node] {
                                       run_on_host(engine, node, {});
                                     }}});
}

bool gives_mpi_gpu_memory(const Messages& messages) {
  const auto on_gpu = [](const Message& message) {
    return Internals::of(mpi_buffer(message)).on_gpu();
  };
  return std::ranges::any_of(messages.sends, on_gpu) ||
         std::ranges::any_of(messages.receives, on_gpu);
}

} // namespace

void submit_messages(Engine& engine, const Node& node) {
  const auto& messages = std::get<Messages>(node.work);
  if (engine.runtime().uses_callers_starpu() || gives_mpi_gpu_memory(messages)) {
    submit_plain_messages(engine, node);
  } else {
    submit_host_messages(engine, messages);
  }
}

} // namespace halograph::detail
