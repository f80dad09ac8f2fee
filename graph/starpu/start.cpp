#include "graph/starpu/start.hpp"

#include "graph/machine/cuda_contexts.hpp"
#include "graph/machine/device.hpp"
#include "graph/starpu/calibration_folder.hpp"
#include "graph/util/environment.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <starpu.h>
#include <starpu_mpi.h>

#include <algorithm>
#include <system_error>

namespace halograph::detail {
namespace {

#ifdef STARPU_USE_CUDA
constexpr bool starpu_has_cuda = true;
#else
constexpr bool starpu_has_cuda = false;
#endif

/// StarPU ends a calibration by resetting every GPU, which frees the program's memory there, unless
/// tools/setup/starpu.sh has patched it. Only a folder that it has started with is sure to need
/// none.
void require_harmless_calibration(const std::filesystem::path& folder) {
  static auto& started_with = *new std::set<std::filesystem::path>; // also used during exit
  require(!starpu_has_cuda || started_with.contains(folder) ||
              ::dlsym(RTLD_DEFAULT, "starpu_bus_can_spare_gpus") != nullptr ||
              !has_any_cuda_context(),
          "this StarPU may reset the GPUs when it starts, and the program is using one: make the "
          "first context before that, or use the StarPU that halograph builds");
  started_with.insert(folder);
}

/// StarPU aborts if it cannot start a thread. Each takes a stack, and a heap of glibc's.
void require_room_for_threads(const Runtime::Workers& workers) {
  constexpr std::size_t heap = std::size_t{64} << 20;
  pthread_attr_t attributes{};
  std::size_t stack = 0;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_getstacksize(&attributes, &stack);
  ::pthread_attr_destroy(&attributes);
  const std::size_t threads = static_cast<std::size_t>(workers.cpus) + workers.gpus.size() + 1;
  if (const std::size_t bytes = threads * (stack + heap) + 2 * heap; !host_has_room(bytes)) {
    throw OutOfMemory(concat("the host has no room for StarPU's ", threads, " threads, which take ",
                             bytes >> 20, " MiB of address space; see ulimit -v"));
  }
}

starpu_conf configuration(const Runtime::Workers& workers) {
  starpu_conf conf{};
  starpu_conf_init(&conf);
  starpu_conf_noworker(&conf);
  conf.precedence_over_environment_variables = 1;
  conf.catch_signals = 0;
  conf.ncpus = std::min(workers.cpus, STARPU_MAXCPUS);
  for (const int gpu : workers.gpus) {
    require(gpu < STARPU_MAXCUDADEVS, "this StarPU was built for GPUs with numbers below ",
            STARPU_MAXCUDADEVS, ", so hide others than GPU ", gpu, " with CUDA_VISIBLE_DEVICES");
    conf.use_explicit_workers_cuda_gpuid = 1;
    conf.workers_cuda_gpuid[conf.ncuda++] = static_cast<unsigned>(gpu);
  }
  return conf;
}

void check_start(int status) {
  if (status != 0) {
    throw Error("StarPU did not start: " + std::generic_category().message(-status));
  }
}

} // namespace

void start_starpu(MPI_Comm comm, const Runtime::Request& request) {
  require_room_for_threads(request.workers);
  const CalibrationFolder calibration(starpu_has_cuda ? "cuda" : "cpu");
  require_harmless_calibration(calibration.path());
  EnvironmentDefaults defaults;
  defaults.set("STARPU_HOME", calibration.path());
  defaults.set("STARPU_PERF_MODEL_DIR", calibration.path());
  defaults.force("STARPU_BUS_SPARE_GPUS", "1"); // it never moves our data
  defaults.set("STARPU_SILENT", "1");
  defaults.set("STARPU_FXT_TRACE", "0");
  if (!request.trace.empty()) {
    defaults.force("STARPU_FXT_TRACE", "1");
    defaults.force("STARPU_FXT_PREFIX", std::filesystem::absolute(request.trace));
    defaults.force("STARPU_FXT_SUFFIX", Runtime::trace_name);
  }
  defaults.set("STARPU_NWORKER_PER_CUDA", "3");
  defaults.set("STARPU_MPI_CACHE", "0");
  // The threads stay where this one is bound. StarPU would pin all ranks' to the same cores.
  defaults.set("STARPU_WORKERS_NOBIND", "1");
  defaults.set("STARPU_MPI_NOBIND", "1");
  starpu_conf conf = configuration(request.workers);
  if (comm != MPI_COMM_NULL) {
    check_start(starpu_mpi_init_conf(nullptr, nullptr, 0, comm, &conf));
    return;
  }
  check_start(starpu_init(&conf));
  starpu_profiling_set_id(request.rank);
}

void join_starpu() {
  require(starpu_cpu_worker_get_count() > 0, "the program's StarPU has no CPU worker");
  check_start(starpu_init(nullptr));
}

Runtime::Workers starpu_workers() {
  Runtime::Workers workers{.cpus = static_cast<int>(starpu_cpu_worker_get_count()), .gpus = {}};
  for (int i = 0; i < static_cast<int>(starpu_cuda_worker_get_count()); ++i) {
    workers.gpus.insert(starpu_worker_get_devid(starpu_worker_get_by_type(STARPU_CUDA_WORKER, i)));
  }
  return workers;
}

} // namespace halograph::detail
