#pragma once

// The options of the commands on gauge files. A header, since CLI11 is slow to compile twice.

#include "common/commands.hpp"
#include "parse/options.hpp"

namespace halograph::cli {

inline void add_gauge(CLI::App& app, const std::string& name, GaugeInput& gauge) {
  add_path(app, name, gauge.path, "FILE", "NERSC, ILDG, SciDAC, MILC, openQCD or DDalphaAMG")
      ->required();
  add_extents(app, "--lattice", gauge.extents, "For a file that does not state its extents");
  app.add_flag("--ignore-mismatch", gauge.ignore_mismatch,
               "Go on though a checksum or a stated plaquette is wrong");
}

inline void add_ls(CLI::App& app, std::optional<int>& ls) {
  add_number(app, "--ls", ls, 2, "a whole number from 2 up",
             "The domain wall's slices: even, up to 256")
      ->default_str(std::to_string(DomainWallOptions().ls));
}

inline void add_gauge_operator(CLI::App& app, OnGauge& command, const Names<Action>& actions) {
  add_gauge(app, "--gauge", command.gauge);
  const auto copies = [](const std::string& text) {
    constexpr int most = std::numeric_limits<int>::max();
    const std::optional<int> all = to_number(text, 1, most);
    return all ? Extents{*all, *all, *all, *all} : number_list<int>(1, most)(text);
  };
  add_converted(app, "--tile", command.tile, "one or four positive whole numbers, as in 2,2,2,4",
                copies, "Repeat the links so many times along each axis")
      ->type_name("N|X,Y,Z,T");
  Quark& quark = command.quark;
  add_choice(app, "--action", quark.action, actions, "With --csw, wilson is Wilson-clover")
      ->default_str("wilson");
  constexpr double lowest = std::numeric_limits<double>::lowest();
  add_number(app, "--kappa", quark.kappa, std::numeric_limits<double>::min(), "a positive number",
             "A Wilson quark's hopping parameter");
  add_number(app, "--mass", quark.mass, lowest, "a finite number",
             "Or the mass, which for it is 1 / (2 kappa) - 4");
  add_number(app, "--csw", quark.csw, lowest, "a finite number", "The clover coefficient")
      ->default_str("0");
  add_number(app, "--twisted-mass", quark.twisted_mass, lowest, "a finite number",
             "Adds i times this times g_5; tmLQCD's mu is minus this")
      ->default_str("0");
  add_number(app, "--space-hop", quark.space_hop, lowest, "a finite number",
             "A factor on the hops in space: Chroma's nu / xi_0")
      ->default_str("1");
  add_number(app, "--space-csw", quark.space_csw, lowest, "a finite number",
             "The clover coefficient of the planes in space; by default --csw");
  add_choice(app, "--time-boundary", quark.time_boundary, boundary_names(),
             "By default antiperiodic, or open if the links are; space is periodic");
  add_number(app, "--cf", quark.cf, lowest, "a finite number", "An open boundary's c_F")
      ->default_str("1");
  add_converted(app, "--theta", quark.theta, "four finite numbers, as in 0,0,0,1",
                number_list<double>(lowest, -lowest),
                "Multiplies each link by exp(i pi theta / extent), beside --time-boundary")
      ->type_name("X,Y,Z,T");
}

inline void add_propagation(CLI::App& app, Propagation& how) {
  add_choice(app, "--solver", how.method, propagation_names(),
             "By default multigrid for wilson, which alone has it, and otherwise cg");
  add_tolerance(app, "--tol", how.tolerance,
                "For the true residual: by default 1e-10, or 1e-6 with --precision f32");
  add_tolerance(
      app, "--slice-tol", how.slice_tolerance,
      "For each time slice's own: by default 1e-7, or --tol if that is larger; 0 is none");
  add_tolerance(app, "--heavy-quark-tol", how.heavy_quark_tolerance,
                "For the heavy-quark residual; by default none");
  add_count(app, "--max-iterations", how.max_iterations, 0, "Stop after so many");
  const auto steps = [](const std::string& text) { return to_number(text, 1, 256); };
  add_converted(app, "--basis", how.basis, "a whole number from 1 to 256", steps,
                "Steps between the restarts of multigrid's outer GCR")
      ->type_name("INT")
      ->default_str(std::to_string(how.basis));
}

/// An option with a value for each of the first few coarse levels.
template <class Value, class Convert>
CLI::Option* add_by_level(CLI::App& app, const std::string& name, MultigridOptions& options,
                          Value Coarsening::* member, const std::string& expected,
                          const Convert& convert, const std::string& help) {
  const auto assign = [=, &levels = options.coarsenings](const std::string& text) {
    const auto values = convert(text);
    if (!values) {
      throw InvalidArgument(name + ": '" + text + "' is not " + expected +
                            " for each coarse level");
    }
    levels.resize(std::max(levels.size(), values->size()));
    for (std::size_t i = 0; i < values->size(); ++i) {
      levels[i].*member = (*values)[i];
    }
  };
  return app.add_option_function<std::string>(name, assign, help);
}

inline void add_multigrid(CLI::App& app, MultigridOptions& options) {
  constexpr int most = std::numeric_limits<int>::max();
  app.option_defaults()->group("Multigrid; a list is for the first few coarse levels");
  add_number(app, "--levels", options.levels, 2, "a whole number from 2 up",
             "The fine one included; by default chosen from the lattice");
  const auto blocks = any_list<Extents>('/', number_list<int>(1, most));
  add_by_level(app, "--block", options, &Coarsening::block, "four positive whole numbers", blocks,
               "The sites that become one, as in 4,4,4,4/2,2,2,2")
      ->type_name("X,Y,Z,T/...");
  const auto add_counts = [&](const char* name, int Coarsening::* member, const char* help) {
    add_by_level(app, name, options, member, "a positive whole number", any_numbers(1, most), help)
        ->type_name("INT,...");
  };
  add_counts("--vectors", &Coarsening::vectors, "Near-null vectors: even, up to 128");
  add_counts("--setup-passes", &Coarsening::setup_passes, "Of improving those vectors");
  add_counts("--smoothing-steps", &Coarsening::smoothing_steps, "On the level above: up to 32");
  add_counts("--coarse-iterations", &Coarsening::max_iterations,
             "The most in a solve on the level");
  add_by_level(app, "--coarse-tol", options, &Coarsening::tolerance, "a number from 0.001 to 0.999",
               any_numbers(0.001, 0.999), "Of such a solve")
      ->type_name("NUMBER,...");
  add_by_level(app, "--twist-factor", options, &Coarsening::twist_factor,
               "a number from 0.001 to 1000", any_numbers(0.001, 1000.0),
               "The level's twisted mass over the given one: by default 1, or 4 on a last level "
               "that is slow")
      ->type_name("NUMBER,...");
  add_number(app, "--seed", options.seed, 0U, "a whole number from 0 up", "Of the first vectors")
      ->default_str("1");
}

inline void add_smoother(CLI::App& app, MultigridOptions& options) {
  add_choice(app, "--smoother", options.half_smoother, Names<bool>{{"half", true}, {"f32", false}},
             "The fine level's precision: by default half on a GPU, and f32 on CPUs");
}

inline void add_coarsest(CLI::App& app, MultigridOptions& options) {
  add_choice(
      app, "--coarsest", options.coarsest,
      names_of({Coarsest::automatic, Coarsest::krylov, Coarsest::deflated, Coarsest::direct}),
      "How the last level is solved")
      ->default_str("auto");
  add_choice(app, "--agglomerate", options.agglomerate,
             Names<std::optional<bool>>{{"auto", std::nullopt}, {"on", true}, {"off", false}},
             "Copy a small level to every rank, where it needs no messages")
      ->default_str("auto");
}

inline void add_deflate(CLI::App& app, std::optional<int>& modes, const std::string& help) {
  const auto count = [](const std::string& text) { return to_number(text, 0, 256); };
  add_converted(app, "--deflate", modes, "a whole number from 0 to 256", count, help)
      ->type_name("INT");
}

/// All that `pion` and `invert` share. `is_batch` says what --batch takes.
inline void add_propagating(CLI::App& app, Propagating& command, const std::string& batches,
                            bool (*is_batch)(int)) {
  add_gauge_operator(app, command, action_names());
  add_number(app, "--m5", command.quark.m5, std::numeric_limits<double>::lowest(),
             "a finite number", "The domain wall's height: at most 4")
      ->default_str("1.8");
  add_ls(app, command.quark.ls);
  add_propagation(app, command.how);
  const auto batch = [=](const std::string& text) {
    const std::optional<int> count = to_number(text, 1, 4096);
    return count && is_batch(*count) ? count : std::nullopt;
  };
  add_converted(app, "--batch", command.how.batch, batches, batch,
                "The most sources that are solved together: by default as many as the free memory "
                "holds, up to 12 on a GPU and 6 on CPUs")
      ->type_name("INT");
  add_multigrid(app, command.multigrid);
  add_smoother(app, command.multigrid);
  add_coarsest(app, command.multigrid);
  add_deflate(app, command.multigrid.deflate,
              "Low modes that the outer solver leaves out; by default as many as it needs");
  add_path(app, "--save-setup", command.how.save_setup, "FILE", "Where to write the set-up");
  add_path(app, "--load-setup", command.multigrid.load, "FILE",
           "One that was saved, in place of a new one");
}

} // namespace halograph::cli
