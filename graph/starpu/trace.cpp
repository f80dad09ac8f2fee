#include "graph/starpu/trace.hpp"

#include <starpu.h>
#include <unistd.h>

#if defined(STARPU_USE_FXT) && __has_include(<fxt/fut.h>)
#define CONFIG_FUT
#include <fxt/fut.h>
#pragma weak fut_getstampedbuffer // StarPU brings the library
#pragma weak fut_commitstampedbuffer
#endif

#include <algorithm>
#include <array>
#include <fstream>
#include <iomanip>

namespace halograph::detail {
namespace {

namespace fs = std::filesystem;

#ifdef STARPU_USE_FXT
constexpr bool has_fxt = true;
#else
constexpr bool has_fxt = false;
#endif

// Warm colours for the halo's way, blues for the stencil, greens for reductions, and greys.
using Colour = std::pair<std::string_view, unsigned>;
constexpr auto colours = std::to_array<Colour>({
    {"pack", 0xE69F00},         {"copy", 0xF0C808},        {"send", 0xF0C808},
    {"receive", 0xD55E00},      {"communicate", 0xD55E00}, {"interior", 0x0072B2},
    {"fused", 0x332288},        {"exterior", 0x56B4E9},    {"exterior_x", 0x56B4E9},
    {"exterior_y", 0x56B4E9},   {"exterior_z", 0x56B4E9},  {"exterior_t", 0x56B4E9},
    {"reduce", 0x006B4E},       {"gather", 0x44AA99},      {"dot", 0x009E73},
    {"norm", 0x009E73},         {"axpy_norm", 0x6CC24A},   {"axpy", 0xCC79A7},
    {"graph", 0x882255},        {"measure", 0x999999},     {"reorder", 0x999999},
    {"store_links", 0x999999},  {"invert", 0x666666},      {"read", 0xBBBBBB},
    {"store_vector", 0x999999}, {"load_vector", 0x999999}, {"pack_links", 0x999999},
    {"restrict", 0xAA4499},     {"prolong", 0x882255},     {"coarsen", 0x666666},
    {"clover", 0x666666},       {"clock", 0xBBBBBB},       {"direct", 0x117733},
});

constexpr const char* stages_name = "halograph_stages_";

void write_config(const fs::path& path) {
  std::ofstream file(path);
  file << R"(default:
  st:
    active: TRUE
    labels: "ALL"
    outliers: FALSE
    makespan: FALSE
  kiteration:
    active: TRUE
  starpu:
    active: FALSE
  ready:
    active: FALSE
  submitted:
    active: FALSE
  app_tasks:
)";
  for (const auto& [task, colour] : colours) {
    file << "    " << task << ":\n      color: \"#" << std::hex << std::setfill('0') << std::setw(6)
         << colour << "\"\n      use: TRUE\n";
  }
  file.close();
  require(!file.fail(), "trace: ", path.string(), " cannot be written");
}

} // namespace

unsigned colour_of(std::string_view task) {
  const auto* found = std::ranges::find(colours, task, &Colour::first);
  return found != colours.end() ? found->second : 0;
}

void prepare_trace(const fs::path& folder, const Communicator& communicator) {
  // FxT aborts where it cannot write, and cuts a longer name short.
  constexpr std::size_t longest_folder = 900;
  communicator.collectively([&] {
    require(has_fxt, "trace: this StarPU was built without FxT");
    require(!Runtime::has_ever_started(), "trace: only a process's first context can be traced");
    require(communicator.has_ranks_of(MPI_COMM_WORLD),
            "trace: the context must have all ranks of MPI_COMM_WORLD");
    require(folder.native().size() <= longest_folder, "trace: the folder's path is longer than ",
            longest_folder, " bytes");
    std::error_code error;
    fs::create_directories(folder, error);
    require(fs::is_directory(folder, error) && ::access(folder.c_str(), W_OK | X_OK) == 0,
            "trace: ", folder.string(), " is not a folder that can be written");
  });
  communicator.collectively([&] {
    if (communicator.rank() == 0) {
      write_config(folder / "config.yaml");
      for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const std::string name = entry.path().filename();
        if (name.starts_with(Runtime::trace_name) || name.starts_with(stages_name)) {
          fs::remove(entry.path());
        }
      }
    }
  });
}

void align_traces(const Communicator& communicator) {
  communicator.barrier();
#ifdef CONFIG_FUT
  // starpu_fxt_tool reads the rank, the number of ranks, a key of the run, and 0 for "now".
  constexpr int starpu_mpi_barrier = 0x5203;
  FUT_DO_ALWAYS_PROBE4(starpu_mpi_barrier, communicator.rank(), communicator.size(), 0, 0);
#else
  require(communicator.size() == 1,
          "trace: several ranks need MPI_THREAD_MULTIPLE, or a build with FxT's headers");
#endif
}

fs::path stages_file(const fs::path& folder, int rank) {
  return fs::absolute(folder) / concat(stages_name, rank, ".csv");
}

TracePause::TracePause(Runtime& runtime) : runtime_(runtime.is_tracing() ? &runtime : nullptr) {
  if (runtime_ != nullptr) {
    runtime_->set_tracing(false);
  }
}

TracePause::~TracePause() {
  if (runtime_ != nullptr) {
    runtime_->set_tracing(true);
  }
}

} // namespace halograph::detail
