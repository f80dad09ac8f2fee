#include "graph/task_executor.hpp"

#include "graph/host_step.hpp"
#include "graph/storage.hpp"
#include "graph/trace.hpp"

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
  const char* name;
  std::function<void()> body;
};

void run_job(void** /*buffers*/, void* argument) {
  const auto& job = *static_cast<Job*>(argument);
  const Annotation annotation(job.name);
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
  }
  if (where != STARPU_NOWHERE) { // buffers stay at home, or StarPU would fetch them to the worker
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
  task->color = colour_of(name);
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

starpu_task* make_gpu_task(const char* name, const Handles& handles, int gpu_number,
                           Runtime::Duty duty = Runtime::Duty::compute) {
  starpu_task* task = make_task<STARPU_CUDA>(name, handles);
  task->execute_on_a_specific_worker = 1;
  task->workerid = Runtime::worker(gpu_number, duty);
  return task;
}

void check(int status, const char* what) {
  if (status != 0) {
    throw Error(concat("StarPU refused ", what, ": ", std::generic_category().message(-status)));
  }
}

void submit(Engine& engine, starpu_task* task, std::function<void()> body = {}) {
  task->cl_arg = new Job{&engine.tracker(), task->name, std::move(body)};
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

struct Chore {
  starpu_task* task;
  std::function<void()> body;
};

/// For tasks that hold no buffers themselves: two empty tasks around them hold `handles`.
void submit_together(Engine& engine, const Handles& handles, std::vector<Chore> chores) {
  starpu_task* fork = make_task<STARPU_NOWHERE>("fork", handles);
  starpu_task* join = make_task<STARPU_NOWHERE>("join", handles);
  std::vector<starpu_task*> tasks;
  tasks.reserve(chores.size());
  for (const Chore& chore : chores) {
    tasks.push_back(chore.task);
    starpu_task_declare_deps_array(chore.task, 1, &fork);
  }
  starpu_task_declare_deps_array(join, static_cast<unsigned>(tasks.size()), tasks.data());
  submit(engine, fork);
  for (Chore& chore : chores) {
    submit(engine, chore.task, std::move(chore.body));
  }
  submit(engine, join);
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
    starpu_task* task = make_gpu_task(name, handles, engine.gpu_number(node.gpu));
    submit(engine, described(task, {0, codelet.items}),
           [gpus = engine.gpus(), gpu = node.gpu, &codelet, operands] {
             gpus->run_in_task(gpu, [&](CudaQueue& queue) { codelet.cuda(*operands, queue); });
           });
    return;
  }
  const std::vector<Range> tiles = tiles_of(codelet);
  if (tiles.size() == 1) {
    submit(engine, described(make_task<STARPU_CPU>(name, handles), tiles[0]), on_cpu(tiles[0]));
    return;
  }
  // Tiles write disjoint parts of the same buffers, which StarPU would serialise.
  std::vector<Chore> chores;
  chores.reserve(tiles.size());
  for (const Range tile : tiles) {
    chores.push_back({described(make_task<STARPU_CPU>(name, {}), tile), on_cpu(tile)});
  }
  submit_together(engine, handles, std::move(chores));
}

/// Between a message's buffer and its staging.
void submit_copy(Engine& engine, const Message& message, Runtime::Duty duty) {
  const bool out = duty == Runtime::Duty::copy_out;
  const Region to = Region::of(out ? message.staging : message.buffer);
  const Region from = Region::of(out ? message.buffer : message.staging);
  Handles handles{{to.storage->handle(), STARPU_RW}, {from.storage->handle(), STARPU_R}};
  if (out && engine.token()) {
    handles.push_back({engine.runtime().turn(), STARPU_R});
  }
  if (engine.gpus() == nullptr) {
    starpu_task* task = make_task<STARPU_CPU>("copy", handles);
    task->priority = 1;
    submit(engine, task, [=] { std::ranges::copy(from.bytes(), to.bytes().begin()); });
    return;
  }
  const int gpu = Internals::of(message.buffer).gpu().value_or(0);
  submit(engine, make_gpu_task("copy", handles, engine.gpu_number(gpu), duty),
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

void submit_messages(Engine& engine, const Messages& messages) {
  std::map<int, starpu_mpi_tag_t> first_tags;
  const auto post = [&](auto call, const Message& message) {
    starpu_mpi_tag_t& first_tag = first_tags[message.peer];
    if (first_tag == 0) {
      first_tag = engine.next_tags(message.peer);
    }
    engine.tracker().begin(message.peer);
    check(call(Internals::of(mpi_buffer(message)).handle(), message.peer, first_tag + message.tag,
               engine.starpu_communicator(), end_delivery,
               new Delivery{&engine.tracker(), message.peer}),
          "a message");
  };
  for (const Message& message : messages.receives) {
    post(starpu_mpi_irecv_detached, message);
  }
  for (const Message& message : messages.sends) {
    if (message.staging) {
      submit_copy(engine, message, Runtime::Duty::copy_out);
    }
    post(starpu_mpi_isend_detached, message);
  }
  for (const Message& message : messages.receives) {
    if (message.staging) {
      submit_copy(engine, message, Runtime::Duty::copy_in);
    }
  }
}

/// StarPU-MPI copies a message that comes before its receive with memcpy, so it cannot be given
/// GPU memory. Such messages are one task, which runs in turn with all others that may block.
void submit_gpu_messages(Engine& engine, const Node& node) {
  Handles handles = handles_of(node, {});
  std::erase_if(handles,
                [&](const auto& entry) { return entry.handle == engine.runtime().turn(); });
  handles.push_back({engine.runtime().turn(), STARPU_RW});
  submit_together(engine, handles, {{make_task<STARPU_CPU>("communicate", {}), [&engine, &node] {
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

/// Gives the tasks that are submitted in its lifetime an iteration in the trace.
class Iteration {
public:
  explicit Iteration(unsigned long number) { starpu_iteration_push(number); }
  Iteration(const Iteration&) = delete;
  Iteration& operator=(const Iteration&) = delete;
  ~Iteration() { starpu_iteration_pop(); }
};

/// `trips` counts those of the innermost loops.
// NOLINTNEXTLINE(misc-no-recursion): as deep as loops nest
void submit_all(Engine& engine, const Dag& dag, const SlotValues& values, unsigned long& trips) {
  for (const Node& node : dag.nodes()) {
    engine.enter(Lane::tasks);
    if (const auto* loop = std::get_if<Loop>(&node.work)) {
      engine.catch_up();
      while (goes_on(engine, *loop)) {
        trips += is_innermost(*loop) ? 1 : 0;
        submit_all(engine, *loop->body, values, trips);
        engine.catch_up();
      }
      continue;
    }
    std::optional<Iteration> iteration;
    if (engine.runtime().is_tracing()) {
      iteration.emplace(trips);
    }
    const auto* messages = std::get_if<Messages>(&node.work);
    if (std::holds_alternative<Codelet>(node.work)) {
      submit_codelet(engine, node, values);
    } else if (messages == nullptr) {
      // StarPU-MPI has no all-gather, and a task that blocked in MPI's could hold up the only
      // worker while another rank waits for one of its packs.
      engine.catch_up();
      run_on_host(engine, node, values);
    } else if (gives_mpi_gpu_memory(*messages)) {
      submit_gpu_messages(engine, node);
    } else {
      submit_messages(engine, *messages);
    }
  }
}

} // namespace

void submit_nodes(Engine& engine, const Dag& dag, const SlotValues& values) {
  unsigned long trips = 0;
  submit_all(engine, dag, values, trips);
}

void submit_captured(Engine& engine, CapturedProgram& program, const SlotValues& values) {
  engine.enter(Lane::graph_tasks);
  submit(engine,
         make_gpu_task("graph", {{engine.runtime().turn(), STARPU_RW}}, engine.gpu_number(0)),
         [gpus = engine.gpus(), &program, values] {
           program.launch(values);
           gpus->hold_task();
         });
}

} // namespace halograph::detail
