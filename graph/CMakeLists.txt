target_sources(halograph PRIVATE
  context/allocator.cpp
  context/buffer.cpp
  context/caller_memory.cpp
  context/context.cpp
  context/devices.cpp
  context/engine.cpp
  context/storage.cpp
  context/work_queue.cpp
  executors/deferred_waits.cpp
  executors/gpu_schedule.cpp
  executors/host_step.cpp
  executors/in_line.cpp
  executors/rounds.cpp
  executors/runner.cpp
  executors/task_executor.cpp
  executors/task_messages.cpp
  machine/cuda_contexts.cpp
  machine/gpu_fitness.cpp
  machine/host_device.cpp
  machine/node_sharing.cpp
  machine/placement.cpp
  machine/topology.cpp
  mpi/collectives.cpp
  mpi/communicator.cpp
  mpi/mpi_library.cpp
  mpi/pending_messages.cpp
  program/copy.cpp
  program/dag.cpp
  program/graphviz.cpp
  program/program.cpp
  program/recorder.cpp
  program/run_once.cpp
  starpu/calibration_folder.cpp
  starpu/runtime.cpp
  starpu/start.cpp
  starpu/task_tracker.cpp
  starpu/tasks.cpp
  starpu/trace.cpp
  transport/all_gather.cpp
  transport/cache_hints.cpp
  transport/halo_exchange.cpp
  transport/ipc_channel.cpp
  transport/ipc_transport.cpp
  transport/ipc_windows.cpp
  transport/local_transport.cpp
  transport/mpi_transport.cpp
  transport/policies.cpp
  transport/relay.cpp
  transport/relay_channel.cpp
  transport/relay_transport.cpp
  transport/ring_channel.cpp
  transport/transport.cpp
  tuning/tuner.cpp
  tuning/tuning_cache.cpp
  util/draft.cpp)

if(HALOGRAPH_WITH_CUDA)
  target_sources(halograph PRIVATE
    capture/capture.cpp
    capture/captured_graphs.cpp
    capture/gpu_graph.cpp
    capture/stage_clock.cpp
    capture/timestamp.cu
    cuda/annotation.cpp
    cuda/cuda_gpus.cpp
    cuda/find_gpus.cpp
    cuda/flags.cu
    cuda/gpu.cpp
    cuda/staged_mpi.cpp)
  list(JOIN CMAKE_CUDA_ARCHITECTURES "," architectures)
  set_source_files_properties(cuda/find_gpus.cpp TARGET_DIRECTORY halograph PROPERTIES
    COMPILE_DEFINITIONS HALOGRAPH_CUDA_ARCHITECTURES="${architectures}")
else()
  target_sources(halograph PRIVATE machine/no_cuda.cpp)
endif()

# StarPU notes where a task was submitted, which would put the checkout's path in the library.
set_source_files_properties(starpu/tasks.cpp TARGET_DIRECTORY halograph PROPERTIES
  COMPILE_OPTIONS -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
