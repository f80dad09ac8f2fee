// Contexts and lattices.

#include "capi/boundary.hpp"
#include "fields/geometry/boxes.hpp"
#include "fields/geometry/decomposition.hpp"
#include "graph/mpi/communicator.hpp"

namespace halograph::detail::capi {
namespace {

std::string text_of(const char* text) {
  return text != nullptr ? text : "";
}

std::vector<Policy> policies_of(const char* member, const char* names) {
  try {
    return parse_policies(text_of(names));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(concat("options->", member, ": ", error.what()));
  }
}

TuningOptions tuning_of(const halograph_context_options& given) {
  TuningOptions tuning{.enable = policies_of("enable_policies", given.enable_policies),
                       .disable = policies_of("disable_policies", given.disable_policies),
                       .cache = text_of(given.tune_cache)};
  if (given.tune != HALOGRAPH_DEFAULT) {
    tuning.measure =
        choice<int>("options->tune", given.tune, HALOGRAPH_TUNE_ON, HALOGRAPH_TUNE_OFF) == 0;
  }
  const std::vector<Policy> forced = policies_of("policy", given.policy);
  require(forced.size() <= 1, "options->policy names more than one");
  if (!forced.empty()) {
    tuning.force = forced[0];
  }
  return tuning;
}

ContextOptions options_of(const halograph_context_options& given) {
  ContextOptions options{
      .backend = choice<Backend>("options->backend", given.backend, 0, HALOGRAPH_BACKEND_CUDA),
      .executor =
          choice<Executor>("options->executor", given.executor, 0, HALOGRAPH_EXECUTOR_CAPTURED),
      .cpu_workers = given.cpu_workers,
      .gpus = given.gpus == HALOGRAPH_ALL_GPUS ? 0 : or_default(given.gpus, 1),
      .tuning = tuning_of(given),
      .trace = text_of(given.trace)};
  require(given.timeout >= 0, "options->timeout must not be negative");
  options.timeout = or_default(std::chrono::duration<double>(given.timeout), options.timeout);
  require(given.gpus >= (given.gpu_ids != nullptr ? 0 : HALOGRAPH_ALL_GPUS) && given.gpus <= 8,
          "options->gpus is ", given.gpus, ", but must be from 1 to 8",
          given.gpu_ids != nullptr ? "" : ", or HALOGRAPH_ALL_GPUS");
  if (given.gpu_ids != nullptr) {
    options.gpu_ids.assign(given.gpu_ids, given.gpu_ids + options.gpus);
  }
  return options;
}

std::optional<RankGrid> rank_grid_of(const halograph_context_options& given, int ranks) {
  RankGrid grid{extents_at(std::data(given.rank_grid))};
  if (grid.extents == Extents{}) {
    require(given.rank_at == nullptr, "options->rank_at needs rank_grid");
    return std::nullopt;
  }
  validate(grid, ranks);
  for (int i = 0; given.rank_at != nullptr && i < ranks; ++i) {
    const Extents position = coordinates_in({.extents = grid.extents}, i);
    grid.ranks.push_back(given.rank_at(position.data(), given.rank_at_data));
  }
  validate(grid, ranks);
  return grid;
}

void create_context(MPI_Comm comm, const halograph_context_options* given,
                    halograph_context** context) {
  require(comm != MPI_Comm{}, "comm is not a communicator");
  ContextOptions options;
  std::optional<RankGrid> rank_grid;
  {
    // There is no context yet to agree in, and the options may not be readable.
    const bool has_timeout = given != nullptr &&
                             given->size >= first_size<halograph_context_options> &&
                             given->timeout > 0;
    Watchdog watchdog(has_timeout ? Watchdog::Seconds(given->timeout) : options.timeout);
    const Communicator ranks(comm, watchdog);
    ranks.collectively([&] {
      present("context", context);
      const halograph_context_options all = read("options", given);
      options = options_of(all);
      rank_grid = rank_grid_of(all, ranks.size());
    });
  }
  *context = new halograph_context{Context(comm, options), rank_grid};
}

} // namespace
} // namespace halograph::detail::capi

// NOLINTBEGIN(google-build-using-namespace): the C functions cannot be inside them
using namespace halograph;
using namespace halograph::detail::capi;
// NOLINTEND(google-build-using-namespace)

halograph_status halograph_context_create(MPI_Comm comm, const halograph_context_options* options,
                                          halograph_context** context) {
  return guarded(__func__, [&] { create_context(comm, options, context); });
}

halograph_status halograph_context_create_fortran(MPI_Fint comm,
                                                  const halograph_context_options* options,
                                                  halograph_context** context) {
  return guarded(__func__, [&] {
    detail::require(detail::mpi_is_running(),
                    "comm is a Fortran communicator, but MPI is not running");
    create_context(MPI_Comm_f2c(comm), options, context);
  });
}

void halograph_context_destroy(halograph_context* context) {
  delete context;
}

halograph_status halograph_context_get_info(const halograph_context* context,
                                            halograph_context_info* info) {
  return guarded(__func__, [&] {
    const Context& it = present("context", context)->context;
    const std::vector<int>& gpus = it.placement().gpus;
    const Counters counters = it.counters();
    halograph_context_info ours{.size = size_of("info", info),
                                .rank = it.rank(),
                                .ranks = it.size(),
                                .backend = static_cast<int>(it.backend()),
                                .executor = static_cast<int>(it.executor()),
                                .cpu_workers = it.cpu_workers(),
                                .gpus = static_cast<int>(gpus.size()),
                                .gpu_ids = {},
                                .captures = counters.captures,
                                .graph_launches = counters.graph_launches,
                                .allocations = counters.allocations,
                                .device_bytes = counters.device_bytes};
    std::ranges::copy(gpus, std::data(ours.gpu_ids));
    write(info, ours);
  });
}

halograph_status halograph_context_set_stream(halograph_context* context, void* stream) {
  return guarded(__func__, [&] {
    present("context", context)->context.set_stream(static_cast<CUstream_st*>(stream));
  });
}

halograph_status halograph_context_wait(const halograph_context* context) {
  return guarded(__func__, [&] { present("context", context)->context.wait(); });
}

halograph_status halograph_lattice_create(const halograph_context* context, const int extents[4],
                                          const halograph_lattice_options* options,
                                          halograph_lattice** lattice) {
  return guarded(__func__, [&] {
    const Context& home = present("context", context)->context;
    const auto arguments = [&] {
      present("extents", extents);
      const halograph_lattice_options given = read("options", options);
      const Extents grid = extents_at(std::data(given.grid));
      return LatticeOptions{.grid = grid != Extents{} ? std::optional(grid) : std::nullopt,
                            .self_halo = given.self_halo != 0,
                            .rank_grid = context->rank_grid};
    };
    create(home, "lattice", lattice, arguments,
           [&](const LatticeOptions& cut) { return Lattice(home, extents_at(extents), cut); });
  });
}

void halograph_lattice_destroy(halograph_lattice* lattice) {
  delete lattice;
}

halograph_status halograph_lattice_get_local_box(const halograph_lattice* lattice, int origin[4],
                                                 int extents[4]) {
  return guarded(__func__, [&] {
    const Box box = present("lattice", lattice)->lattice.local_box();
    present("extents", extents);
    std::ranges::copy(box.origin, present("origin", origin));
    std::ranges::copy(box.extents, extents);
  });
}

halograph_status halograph_exchange_link_ghosts(const halograph_lattice* lattice, int n,
                                                const void* links, const halograph_format* format,
                                                void* const ghosts[8]) {
  return guarded(__func__, [&] {
    const Lattice& home = present("lattice", lattice)->lattice;
    const ArrayFormat checked = agreed(home.context(), [&] {
      present("ghosts", ghosts);
      return format_of("format", format);
    });
    exchange_link_ghosts(home, n, links, checked, std::span<void* const, 8>(ghosts, 8));
  });
}
