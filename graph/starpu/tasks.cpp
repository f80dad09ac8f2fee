#include "graph/starpu/tasks.hpp"

#include "graph/machine/gpus.hpp"
#include "graph/starpu/trace.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <utility>

namespace halograph::detail {
namespace {

/// What a task does. The task's callback frees it.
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
    // It has no destructor, since tasks may still run while the process exits.
    static constinit auto stay = [] {
      std::array<int, max_allocations + 1> nodes{};
      nodes.fill(STARPU_SPECIFIC_NODE_NONE);
      return nodes;
    }();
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

} // namespace

starpu_task* make_cpu_task(const char* name, const Handles& handles) {
  return make_task<STARPU_CPU>(name, handles);
}

starpu_task* make_gpu_task(const char* name, const Handles& handles, int gpu_number,
                           Runtime::StreamRole role) {
  starpu_task* task = make_task<STARPU_CUDA>(name, handles);
  task->execute_on_a_specific_worker = 1;
  task->workerid = Runtime::worker(gpu_number, role);
  return task;
}

void check_starpu(int status, const char* what) {
  if (status != 0) {
    throw Error(concat("StarPU refused ", what, ": ", std::generic_category().message(-status)));
  }
}

void submit(TaskTracker& tracker, starpu_task* task, std::function<void()> body) {
  task->cl_arg = new Job{&tracker, task->name, std::move(body)};
  task->callback_func = end_job;
  task->callback_arg = task->cl_arg;
  tracker.begin();
  const char* name = task->name;
  void* job = task->cl_arg;
  const int status = starpu_task_submit(task);
  if (status != 0) {
    end_job(job);
  }
  check_starpu(status, name);
}

void submit_together(TaskTracker& tracker, const Handles& handles,
                     std::vector<PendingTask> pending) {
  starpu_task* fork = make_task<STARPU_NOWHERE>("fork", handles);
  starpu_task* join = make_task<STARPU_NOWHERE>("join", handles);
  std::vector<starpu_task*> tasks;
  tasks.reserve(pending.size());
  for (const PendingTask& each : pending) {
    tasks.push_back(each.task);
    starpu_task_declare_deps_array(each.task, 1, &fork);
  }
  starpu_task_declare_deps_array(join, static_cast<unsigned>(tasks.size()), tasks.data());
  submit(tracker, fork);
  for (PendingTask& each : pending) {
    submit(tracker, each.task, std::move(each.body));
  }
  submit(tracker, join);
}

starpu_data_descr access_to(Storage& storage, bool writes) {
  return {storage.handle(), storage.claims_write(writes) ? STARPU_RW : STARPU_R};
}

Handles handles_of(const Node& node, const SlotValues& values) {
  Handles handles;
  for (const auto& [buffer, mode] : node.accesses) {
    const starpu_data_descr access =
        access_to(*values.resolve(Region::of(buffer)).storage, writes(mode));
    const auto found = std::ranges::find(handles, access.handle, &starpu_data_descr::handle);
    if (found == handles.end()) {
      handles.push_back(access);
    } else if (access.mode == STARPU_RW) {
      *found = access;
    }
  }
  return handles;
}

} // namespace halograph::detail
