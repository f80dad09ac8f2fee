// Transfers and multigrid.

#include "capi/boundary.hpp"

// NOLINTBEGIN(google-build-using-namespace): the C functions cannot be inside them
using namespace halograph;
using namespace halograph::detail::capi;
// NOLINTEND(google-build-using-namespace)

namespace {

const Transfer& transfer_of(const halograph_transfer* handle) {
  return present("transfer", handle)->transfer;
}

const Multigrid& multigrid_of(const halograph_multigrid* handle) {
  return present("multigrid", handle)->multigrid;
}

MultigridOptions options_of(const halograph_multigrid_options& given) {
  MultigridOptions options{.levels = given.levels,
                           .links = precision_or_default("options->links", given.links)};
  options.seed = or_default(given.seed, options.seed);
  if (given.smoother != HALOGRAPH_DEFAULT) {
    options.half_smoother = choice<int>("options->smoother", given.smoother,
                                        HALOGRAPH_SMOOTHER_HALF, HALOGRAPH_SMOOTHER_F32) == 0;
  }
  for (std::size_t i = 0; i < std::size(given.vectors); ++i) {
    options.coarsenings.push_back({.block = extents_at(std::data(given.block[i])),
                                   .vectors = given.vectors[i],
                                   .setup_passes = given.setup_passes[i],
                                   .smoothing_steps = given.smoothing_steps[i],
                                   .tolerance = given.tolerance[i],
                                   .max_iterations = given.max_iterations[i]});
  }
  while (!options.coarsenings.empty() && options.coarsenings.back() == Coarsening{}) {
    options.coarsenings.pop_back();
  }
  if (given.progress != nullptr) {
    options.progress = [call = given.progress,
                        data = given.progress_data](const SetupProgress& now) {
      call(now.level, now.pass, now.passes, data);
    };
  }
  return options;
}

} // namespace

halograph_status halograph_transfer_create(const halograph_vector* vectors, const int block[4],
                                           halograph_transfer** transfer) {
  return guarded(__func__, [&] {
    const Vector& from = vector_of("vectors", vectors);
    create(
        from.lattice().context(), "transfer", transfer,
        [&] { return extents_at(present("block", block)); },
        [&](const Extents& checked) { return Transfer(from, checked); });
  });
}

void halograph_transfer_destroy(halograph_transfer* transfer) {
  delete transfer;
}

halograph_status halograph_transfer_set_vectors(halograph_transfer* transfer,
                                                const halograph_vector* vectors) {
  return guarded(__func__, [&] {
    present("transfer", transfer)->transfer.set_vectors(vector_of("vectors", vectors));
  });
}

halograph_status halograph_transfer_get_lattice(const halograph_transfer* transfer,
                                                halograph_lattice** lattice) {
  return guarded(__func__, [&] {
    present("lattice", lattice);
    *lattice = new halograph_lattice{transfer_of(transfer).coarse_lattice()};
  });
}

halograph_status halograph_restrict(const halograph_transfer* transfer, halograph_vector* coarse,
                                    const halograph_vector* fine) {
  return guarded(__func__, [&] {
    transfer_of(transfer).restrict_to(vector_of("coarse", coarse), vector_of("fine", fine));
  });
}

halograph_status halograph_prolong(const halograph_transfer* transfer, halograph_vector* fine,
                                   const halograph_vector* coarse) {
  return guarded(__func__, [&] {
    transfer_of(transfer).prolong_to(vector_of("fine", fine), vector_of("coarse", coarse));
  });
}

halograph_status halograph_coarsen(const halograph_transfer* transfer, halograph_operator* m,
                                   const halograph_operator* fine) {
  return guarded(__func__, [&] {
    constexpr const char* needed = "a coarse or Wilson one";
    const auto coarsen = [&](const auto& full) {
      transfer_of(transfer).coarsen(operator_as<CoarseOperator>("m", m, "the coarse one"), full);
    };
    if (std::holds_alternative<CoarseOperator>(present("fine", fine)->full)) {
      coarsen(operator_as<CoarseOperator>("fine", fine, needed));
    } else {
      coarsen(operator_as<WilsonOperator>("fine", fine, needed));
    }
  });
}

halograph_status halograph_multigrid_create(const halograph_operator* d,
                                            const halograph_multigrid_options* options,
                                            halograph_multigrid** multigrid) {
  return guarded(__func__, [&] {
    const auto& wilson = operator_as<WilsonOperator>("d", d, "the Wilson one");
    create(
        wilson.lattice().context(), "multigrid", multigrid,
        [&] { return options_of(read("options", options)); },
        [&](const MultigridOptions& checked) { return Multigrid(wilson, checked); });
  });
}

void halograph_multigrid_destroy(halograph_multigrid* multigrid) {
  delete multigrid;
}

halograph_status halograph_multigrid_update(halograph_multigrid* multigrid) {
  return guarded(__func__, [&] { present("multigrid", multigrid)->multigrid.update(); });
}

halograph_status halograph_multigrid_solver_create(const halograph_multigrid* multigrid,
                                                   const halograph_solver_options* options,
                                                   halograph_solver** solver) {
  return guarded(__func__, [&] {
    const Multigrid& levels = multigrid_of(multigrid);
    create(
        levels.coarse_levels()[0].coarse.lattice().context(), "solver", solver,
        [&] { return detail::capi::options_of(read("options", options)); },
        [&](const SolverOptions& checked) { return levels.solver(checked); });
  });
}

halograph_status halograph_multigrid_get_info(const halograph_multigrid* multigrid,
                                              halograph_multigrid_info* info) {
  return guarded(__func__, [&] {
    const std::vector<CoarseLevel>& levels = multigrid_of(multigrid).coarse_levels();
    halograph_multigrid_info ours{};
    ours.size = size_of("info", info);
    ours.levels = 1 + static_cast<int>(levels.size());
    for (std::size_t i = 0; i < levels.size(); ++i) {
      std::ranges::copy(levels[i].coarsening.block, std::data(ours.block[i]));
      ours.vectors[i] = levels[i].coarsening.vectors;
    }
    std::ranges::copy(multigrid_of(multigrid).coarse_seconds(), std::data(ours.seconds));
    write(info, ours);
  });
}

halograph_status halograph_multigrid_get_level(const halograph_multigrid* multigrid, int level,
                                               halograph_transfer** transfer,
                                               halograph_operator** m) {
  return guarded(__func__, [&] {
    const std::vector<CoarseLevel>& levels = multigrid_of(multigrid).coarse_levels();
    detail::require(level >= 1 && level <= std::ssize(levels), "level is ", level,
                    ", but must be from 1 to ", levels.size());
    present("transfer", transfer);
    present("m", m);
    auto made =
        std::make_unique<halograph_transfer>(halograph_transfer{levels[level - 1].transfer});
    *m = new halograph_operator{levels[level - 1].coarse};
    *transfer = made.release();
  });
}
