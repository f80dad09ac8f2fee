#include "graph/mpi/mpi_library.hpp"

#include "graph/context/watchdog.hpp"
#include "graph/util/environment.hpp"
#include "graph/util/text.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

namespace halograph::detail {
namespace {

/// Open MPI 4 gives all of a user's lone processes one folder, and each removes it at its end, even
/// from under another that is starting. It makes and removes this one too.
std::string own_session_folder() {
  std::string base = "/tmp";
  for (const char* name : {"TMP", "TEMP", "TMPDIR", "OMPI_MCA_orte_tmpdir_base"}) { // the last wins
    if (const std::string folder = environment(name); !folder.empty()) {
      base = folder;
    }
  }
  return concat(base, "/ompi.", host_name(), ".", ::getuid(), ".", ::getpid());
}

} // namespace

void check_mpi(int status) {
  if (status != MPI_SUCCESS) {
    std::string text(MPI_MAX_ERROR_STRING, '\0');
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    text.resize(static_cast<std::size_t>(length));
    throw Error("MPI failed: " + text);
  }
}

void start_mpi() {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  int started = 0;
  int level = 0;
  MPI_Initialized(&started);
  if (started != 0) {
    require(mpi_is_running(), "MPI has already been finalised");
    MPI_Query_thread(&level);
  } else {
    EnvironmentDefaults defaults;
    // Under a plain mpirun, the thread that polls MPI shares one core with the worker.
    defaults.set("OMPI_MCA_mpi_yield_when_idle", "1");
    defaults.set("HOME", "/"); // without one, Open MPI 5 does not start
    const bool launched = !environment("PMIX_RANK").empty() || !environment("PMI_RANK").empty() ||
                          !environment("SLURM_PROCID").empty() ||
                          !environment("OMPI_COMM_WORLD_RANK").empty();
    if (!launched) { // a lone process needs no daemon and no network: 36 ms instead of 300
      defaults.set("OMPI_MCA_ess_singleton_isolated", "1");
      defaults.set("OMPI_MCA_orte_top_session_dir", own_session_folder());
      defaults.set("OMPI_MCA_pml", "ob1");
      const auto* with_cuda = running_mpi().find<bool>("opal_built_with_cuda_support");
      if (with_cuda == nullptr || !*with_cuda) { // which only the other candidates switch on
        defaults.set("OMPI_MCA_btl", "self");
      }
    }
    check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level));
    const auto finalise = [] {
      if (mpi_is_running() && !Watchdog::any_expired()) {
        MPI_Finalize();
      }
    };
    if (std::atexit(finalise) != 0) {
      throw Error("could not arrange for MPI to be finalised at exit");
    }
  }
  int is_main = 0;
  MPI_Is_thread_main(&is_main);
  require(level >= MPI_THREAD_SERIALIZED || is_main != 0,
          "only the thread that started MPI may make a context, unless MPI provides "
          "MPI_THREAD_SERIALIZED or MPI_THREAD_MULTIPLE");
}

bool mpi_serves_all_threads() {
  int level = 0;
  MPI_Query_thread(&level);
  return level >= MPI_THREAD_MULTIPLE;
}

bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

MpiLibrary running_mpi() {
  return {.version = mpi_version(),
          .symbol = [](const char* name) { return ::dlsym(RTLD_DEFAULT, name); }};
}

bool MpiLibrary::is_cuda_aware(void* gpu_memory) const {
  // Open MPI 4 and Cray's MPICH answer a query by how they were built, even where support is off.
  if (auto* recognises = find<bool(void*, void*)>("opal_cuda_check_bufs")) {
    const auto* switched_on = find<bool>("opal_cuda_support");
    return (switched_on == nullptr || *switched_on) && recognises(gpu_memory, gpu_memory);
  }
  if (version.find("CRAY MPICH") != std::string::npos) {
    return environment("MPICH_GPU_SUPPORT_ENABLED") == "1";
  }
  if (version.find("MVAPICH2") != std::string::npos) {
    return environment("MV2_USE_CUDA") == "1";
  }
  // This comes first because the next one aborts in MPICH 3.4, on a mistaken assertion.
  if (auto* query = find<int(int, int*)>("MPIX_GPU_query_support")) {
    constexpr int cuda = 0; // MPIX_GPU_SUPPORT_CUDA
    int supported = 0;
    return query(cuda, &supported) == MPI_SUCCESS && supported != 0;
  }
  auto* query = find<int()>("MPIX_Query_cuda_support");
  return query != nullptr && query() != 0;
}

std::string mpi_version() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.substr(0, std::min(text.find('\n'), text.find('\0')));
}

} // namespace halograph::detail
