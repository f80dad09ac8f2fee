#include "graph/task_executor.hpp"

#include "graph/host_step.hpp"
#include "graph/storage.hpp"

#include <starpu.h>
#include <starpu_mpi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <memory>
#include <system_error>
#include <utility>

namespace halograph::detail {
namespace {

using Handles = std::vector<starpu_data_descr>;

/// What a task does. The task's callback frees it, on a worker, so it must own no `Buffer`.
struct Job {
  TaskTracker* tracker;
  std::function<void()> body;
};

void run_job(void** /*buffers*/, void* argument) {
  const auto& job = *static_cast<Job*>(argument);
  job.tracker->guard(std::cref(job.body));
  Runtime::note_work();
}

void end_job(void* argument) {
  std::unique_ptr<Job> job(static_cast<Job*>(argument));
  TaskTracker& tracker = *job->tracker;
  job.reset();
  tracker.end();
}

/// StarPU looks at a task's codelet after its callback, so the three that we use are static.
starpu_codelet make_starpu_codelet(std::uint32_t where) {
  starpu_codelet codelet;
  starpu_codelet_init(&codelet);
  codelet.where = where;
  codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
  if (where == STARPU_CPU) {
    codelet.cpu_funcs[0] = run_job;
  } else if (where == STARPU_CUDA) {
    codelet.cuda_funcs[0] = run_job;
    codelet.cuda_flags[0] = STARPU_CUDA_ASYNC;
    // Buffers stay at home, or StarPU would fetch the host side of a copy to the GPU.
    static std::vector<int> stay(max_allocations, STARPU_SPECIFIC_NODE_NONE);
    codelet.specific_nodes = 1;
    codelet.dyn_nodes = stay.data();
  }
  return codelet;
}

template <std::uint32_t Where>
starpu_task* make_task(const char* name, const Handles& handles) {
  static starpu_codelet codelet = make_starpu_codelet(Where);
  starpu_task* task = starpu_task_create();
  task->cl = &codelet;
  task->name = name;
  task->nbuffers = static_cast<int>(handles.size());
  if (handles.size() > STARPU_NMAXBUFS) {
    // NOLINTBEGIN(*-no-malloc): StarPU frees these with the task
    task->dyn_handles = static_cast<starpu_data_handle_t*>(
        std::calloc(handles.size(), sizeof(starpu_data_handle_t)));
    task->dyn_modes = static_cast<starpu_data_access_mode*>(
        std::calloc(handles.size(), sizeof(starpu_data_access_mode)));
    // NOLINTEND(*-no-malloc)
  }
  for (std::size_t i = 0; i < handles.size(); ++i) {
    (task->dyn_handles != nullptr ? task->dyn_handles : task->handles)[i] = handles[i].handle;
    (task->dyn_modes != nullptr ? task->dyn_modes : task->modes)[i] = handles[i].mode;
  }
  return task;
}

void check(int status, const char* what) {
  if (status != 0) {
    throw Error(concat("StarPU refused ", what, ": ", std::generic_category().message(-status)));
  }
}

void submit(Engine& engine, starpu_task* task, std::function<void()> body = {}) {
  task->cl_arg = new Job{&engine.tracker(), std::move(body)};
  task->callback_func = end_job;
  task->callback_arg = task->cl_arg;
  engine.tracker().begin();
  ++engine.tally().tasks;
  const char* name = task->name;
  void* job = task->cl_arg;
  const int status = starpu_task_submit(task);
  if (status != 0) {
    end_job(job);
  }
  check(status, name);
}

/// One entry an allocation. A write may be to a slice, so it keeps the old contents.
Handles handles_of(const Node& node, const SlotValues& values) {
  Handles handles;
  for (const auto& [buffer, mode] : node.accesses) {
    starpu_data_handle_t handle = values.resolve(Region::of(buffer)).storage->handle();
    auto found = std::ranges::find(handles, handle, &starpu_data_descr::handle);
    if (found == handles.end()) {
      found = handles.insert(found, {handle, STARPU_R});
    }
    if (writes(mode)) {
      found->mode = STARPU_RW;
    }
  }
  return handles;
}

void submit_codelet(Engine& engine, const Node& node, const SlotValues& values) {
  const auto& codelet = std::get<Codelet>(node.work);
  const char* name = codelet.name.c_str();
  const Handles handles = handles_of(node, values);
  const auto operands = std::make_shared<const Operands>(values.operands(node));
  const auto described = [&](starpu_task* task, Range range) {
    task->priority = codelet.urgent ? 1 : 0;
    task->flops = codelet.flops * static_cast<double>(range.end - range.begin) /
                  static_cast<double>(codelet.items);
    return task;
  };
  const auto on_cpu = [&](Range range) {
    return [&codelet, operands, range] { codelet.cpu(*operands, range); };
  };

  if (node.on_gpu) {
    submit(engine, described(make_task<STARPU_CUDA>(name, handles), {0, codelet.items}),
           [gpu = engine.gpu(), &codelet, operands] {
             gpu->run_in_task([&](CudaQueue& queue) { codelet.cuda(*operands, queue); });
           });
    return;
  }
  const std::vector<Range> tiles = tiles_of(codelet);
  if (tiles.size() == 1) {
    submit(engine, described(make_task<STARPU_CPU>(name, handles), tiles[0]), on_cpu(tiles[0]));
    return;
  }
  // Tiles write disjoint parts of the same buffers, which StarPU would serialise. So two empty
  // tasks around them hold the buffers, and the tiles hold none.
  starpu_task* fork = make_task<STARPU_NOWHERE>("fork", handles);
  starpu_task* join = make_task<STARPU_NOWHERE>("join", handles);
  std::vector<starpu_task*> tasks;
  tasks.reserve(tiles.size());
  for (const Range tile : tiles) {
    tasks.push_back(described(make_task<STARPU_CPU>(name, {}), tile));
    starpu_task_declare_deps_array(tasks.back(), 1, &fork);
  }
  starpu_task_declare_deps_array(join, static_cast<unsigned>(tasks.size()), tasks.data());
  submit(engine, fork);
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    submit(engine, tasks[i], on_cpu(tiles[i]));
  }
  submit(engine, join);
}

struct Delivery {
  TaskTracker* tracker;
  int peer;
};

void end_delivery(void* argument) {
  const std::unique_ptr<Delivery> delivery(static_cast<Delivery*>(argument));
  delivery->tracker->end(delivery->peer);
}

void submit_messages(Engine& engine, const Messages& messages) {
  // Messages leave when their data is ready, not in order, so each exchange has tags of its own.
  std::map<int, starpu_mpi_tag_t> first_tags;
  const auto post = [&](auto call, const Message& message) {
    starpu_mpi_tag_t& first_tag = first_tags[message.peer];
    if (first_tag == 0) {
      first_tag = engine.next_exchange(message.peer) * (max_tag + 1);
    }
    engine.tracker().begin(message.peer);
    check(call(Internals::of(message.buffer).handle(), message.peer, first_tag + message.tag,
               engine.starpu_communicator(), end_delivery,
               new Delivery{&engine.tracker(), message.peer}),
          "a message");
  };
  for (const Message& message : messages.receives) {
    post(starpu_mpi_irecv_detached, message);
  }
  for (const Message& message : messages.sends) {
    post(starpu_mpi_isend_detached, message);
  }
}

} // namespace

// NOLINTNEXTLINE(misc-no-recursion): as deep as loops nest
void submit_nodes(Engine& engine, const Dag& dag, const SlotValues& values) {
  for (const Node& node : dag.nodes()) {
    engine.enter(Lane::tasks);
    if (std::holds_alternative<Codelet>(node.work)) {
      submit_codelet(engine, node, values);
    } else if (const auto* messages = std::get_if<Messages>(&node.work)) {
      submit_messages(engine, *messages);
    } else if (const auto* loop = std::get_if<Loop>(&node.work)) {
      engine.catch_up();
      while (goes_on(engine, *loop)) {
        submit_nodes(engine, *loop->body, values);
        engine.catch_up();
      }
    } else {
      // StarPU-MPI has no all-gather, and a task that blocked in MPI's could hold up the only
      // worker while another rank waits for one of its packs.
      engine.catch_up();
      run_on_host(engine.communicator(), node, values);
    }
  }
}

void submit_captured(Engine& engine, CapturedProgram& program, const SlotValues& values) {
  engine.enter(Lane::graph_tasks);
  submit(engine, make_task<STARPU_CUDA>("graph", {{engine.runtime().graph_turn(), STARPU_RW}}),
         [gpu = engine.gpu(), &program, values] {
           program.launch(values);
           gpu->hold_task();
         });
}

} // namespace halograph::detail
