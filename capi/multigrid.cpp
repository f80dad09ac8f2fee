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

/// Calls `use` with the operator of a handle that must be a coarse or Wilson one.
template <class Use>
void with_coarsenable(const char* argument, const halograph_operator* handle, Use use) {
  constexpr const char* needed = "a coarse or Wilson one";
  if (std::holds_alternative<CoarseOperator>(present(argument, handle)->full)) {
    use(operator_as<CoarseOperator>(argument, handle, needed));
  } else {
    use(operator_as<WilsonOperator>(argument, handle, needed));
  }
}

MultigridOptions options_of(const halograph_multigrid_options& given) {
  MultigridOptions options{.levels = given.levels,
                           .links = precision_or_default("options->links", given.links)};
  options.seed = or_default(given.seed, options.seed);
  if (given.smoother != HALOGRAPH_DEFAULT) {
    options.half_smoother = choice<int>("options->smoother", given.smoother,
                                        HALOGRAPH_SMOOTHER_HALF, HALOGRAPH_SMOOTHER_F32) == 0;
  }
  options.coarsest = choice<Coarsest>("options->coarsest", given.coarsest, HALOGRAPH_DEFAULT,
                                      HALOGRAPH_COARSEST_DIRECT);
  if (given.agglomerate != HALOGRAPH_DEFAULT) {
    options.agglomerate = choice<int>("options->agglomerate", given.agglomerate,
                                      HALOGRAPH_AGGLOMERATE_ON, HALOGRAPH_AGGLOMERATE_OFF) == 0;
  }
  if (given.deflate != HALOGRAPH_DEFAULT) {
    options.deflate = given.deflate == HALOGRAPH_DEFLATE_NONE ? 0 : given.deflate;
  }
  for (std::size_t i = 0; i < std::size(given.vectors); ++i) {
    options.coarsenings.push_back({.block = extents_at(std::data(given.block[i])),
                                   .vectors = given.vectors[i],
                                   .setup_passes = given.setup_passes[i],
                                   .smoothing_steps = given.smoothing_steps[i],
                                   .tolerance = given.tolerance[i],
                                   .max_iterations = given.max_iterations[i],
                                   .twist_factor = given.twist_factor[i]});
  }
  while (!options.coarsenings.empty() && options.coarsenings.back() == Coarsening{}) {
    options.coarsenings.pop_back();
  }
  if (given.load != nullptr) {
    options.load = given.load;
  }
  if (given.progress != nullptr) {
    options.progress = [call = given.progress,
                        data = given.progress_data](const SetupProgress& now) {
      call(now.level, now.pass, now.passes, data);
    };
  }
  return options;
}

MultigridSystem system_of(const halograph_multigrid_system& given) {
  MultigridSystem system{.dagger = given.dagger != 0, .normal = given.normal != 0};
  if (given.schur != nullptr) {
    system.schur = detail::capi::options_of(read("system->schur", given.schur));
  }
  return system;
}

const Context& context_of(const Multigrid& multigrid) {
  return multigrid.coarse_levels()[0].coarse.lattice().context();
}

void create_solver(const halograph_multigrid* multigrid, const halograph_multigrid_system* system,
                   const halograph_solver_options* options, halograph_solver** solver) {
  const Multigrid& levels = multigrid_of(multigrid);
  create(
      context_of(levels), "solver", solver,
      [&] {
        return std::pair(detail::capi::options_of(read("options", options)),
                         system_of(read("system", system)));
      },
      [&](const auto& checked) { return levels.solver(checked.first, checked.second); });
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
    with_coarsenable("fine", fine, [&](const auto& full) {
      transfer_of(transfer).coarsen(operator_as<CoarseOperator>("m", m, "the coarse one"), full);
    });
  });
}

halograph_status halograph_multigrid_create(const halograph_operator* d,
                                            const halograph_multigrid_options* options,
                                            halograph_multigrid** multigrid) {
  return guarded(__func__, [&] {
    with_coarsenable("d", d, [&](const auto& full) {
      create(
          full.lattice().context(), "multigrid", multigrid,
          [&] { return options_of(read("options", options)); },
          [&](const MultigridOptions& checked) { return Multigrid(full, checked); });
    });
  });
}

void halograph_multigrid_destroy(halograph_multigrid* multigrid) {
  delete multigrid;
}

halograph_status halograph_multigrid_update(halograph_multigrid* multigrid) {
  return guarded(__func__, [&] { present("multigrid", multigrid)->multigrid.update(); });
}

halograph_status halograph_multigrid_improve(halograph_multigrid* multigrid, int passes) {
  return guarded(__func__, [&] { present("multigrid", multigrid)->multigrid.improve(passes); });
}

halograph_status halograph_multigrid_renew(halograph_multigrid* multigrid) {
  return guarded(__func__, [&] { present("multigrid", multigrid)->multigrid.renew(); });
}

halograph_status halograph_multigrid_maintain(halograph_multigrid* multigrid, int* done) {
  return guarded(__func__, [&] {
    const Upkeep upkeep = present("multigrid", multigrid)->multigrid.maintain();
    if (done != nullptr) {
      *done = static_cast<int>(upkeep);
    }
  });
}

halograph_status halograph_multigrid_save(const halograph_multigrid* multigrid, const char* path) {
  return guarded(__func__, [&] {
    const Multigrid& levels = multigrid_of(multigrid);
    levels.save(agreed(context_of(levels), [&] { return present("path", path); }));
  });
}

halograph_status halograph_multigrid_solver_create(const halograph_multigrid* multigrid,
                                                   const halograph_solver_options* options,
                                                   halograph_solver** solver) {
  return guarded(__func__, [&] { create_solver(multigrid, nullptr, options, solver); });
}

halograph_status halograph_multigrid_solver_create_for(const halograph_multigrid* multigrid,
                                                       const halograph_multigrid_system* system,
                                                       const halograph_solver_options* options,
                                                       halograph_solver** solver) {
  return guarded(__func__, [&] { create_solver(multigrid, system, options, solver); });
}

halograph_status halograph_multigrid_get_info(const halograph_multigrid* multigrid,
                                              halograph_multigrid_info* info) {
  return guarded(__func__, [&] {
    const MultigridReport report = multigrid_of(multigrid).report();
    halograph_multigrid_info ours{};
    ours.size = size_of("info", info);
    ours.levels = 1 + static_cast<int>(multigrid_of(multigrid).coarse_levels().size());
    ours.coarsest = static_cast<int>(report.coarsest);
    ours.all_levels = 1 + static_cast<int>(report.levels.size());
    ours.deflated = report.deflated;
    ours.other_links = report.other_links ? 1 : 0;
    ours.advice = static_cast<int>(report.upkeep.advice);
    ours.updates = report.upkeep.updates;
    ours.slowdown = report.upkeep.slowdown;
    ours.lost_iterations = report.upkeep.lost_iterations;
    ours.pass_iterations = report.upkeep.pass_iterations;
    std::ranges::copy(report.upkeep.seconds, std::data(ours.upkeep_seconds));
    for (int i = ours.all_levels - 2; i >= 0; --i) {
      const LevelReport& level = report.levels[i];
      std::ranges::copy(level.coarsening.block, std::data(ours.block[i]));
      ours.vectors[i] = level.coarsening.vectors;
      ours.seconds[i] = level.seconds;
      ours.agglomerated = level.agglomerated ? i + 1 : ours.agglomerated;
    }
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
