#pragma once

// StarPU tasks that run any function, and that the context's tracker knows of.

#include "graph/program/dag.hpp"
#include "graph/starpu/runtime.hpp"
#include "graph/starpu/task_tracker.hpp"

#include <starpu.h>

#include <functional>
#include <vector>

namespace halograph::detail {

using Handles = std::vector<starpu_data_descr>;

/// A write may be to a slice, so it keeps the old contents.
starpu_data_descr access_to(Storage& storage, bool writes);

/// One entry an allocation.
Handles handles_of(const Node& node, const SlotValues& values);

/// `name` must outlive the task.
starpu_task* make_cpu_task(const char* name, const Handles& handles);
starpu_task* make_gpu_task(const char* name, const Handles& handles, int gpu_number,
                           Runtime::StreamRole role = Runtime::StreamRole::compute);

/// `body` is destroyed on a worker, so it must own no `Buffer`.
void submit(TaskTracker& tracker, starpu_task* task, std::function<void()> body = {});

struct PendingTask {
  starpu_task* task;
  std::function<void()> body;
};

/// For tasks that hold no buffers themselves: two empty tasks around them hold `handles`.
void submit_together(TaskTracker& tracker, const Handles& handles,
                     std::vector<PendingTask> pending);

/// Throws unless `status` is 0.
void check_starpu(int status, const char* what);

} // namespace halograph::detail
