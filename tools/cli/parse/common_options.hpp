#pragma once

// The options that every command takes. A header, since CLI11 is slow to compile twice.

#include "common/commands.hpp"
#include "parse/options.hpp"

namespace halograph::cli {

inline void add_placement(CLI::App& app, ContextOptions& context) {
  add_choice(app, "--backend", context.backend, backend_names(),
             "auto is cuda if every rank has a GPU");
  add_choice(app, "--executor", context.executor, executor_names(),
             "auto is captured on a GPU, and tasks on CPUs");
  const auto count = [](const std::string& text) {
    return text == "all" ? 0 : to_number(text, 1, 8);
  };
  CLI::Option* gpus =
      add_converted(app, "--gpus", context.gpus, "all, or a whole number from 1 to 8", count,
                    "GPUs a rank; all is its share of the node's")
          ->type_name("INT|all")
          ->default_str("1");
  add_converted(app, "--gpu-ids", context.gpu_ids, "a list of CUDA's numbers, as in 0,2",
                any_numbers(0, std::numeric_limits<int>::max()),
                "Which GPUs; 0,0 tries on one what is meant for two")
      ->type_name("I,J,...")
      ->excludes(gpus);
  add_count(app, "--workers", context.cpu_workers, 0,
            "CPU workers a rank; 0 is its share of the cores");
}

inline void add_tuning(CLI::App& app, TuningOptions& tuning) {
  Names<std::optional<Policy>> policies{{"auto", std::nullopt}};
  for (const Policy policy : all_policies) {
    policies.emplace_back(to_string(policy), policy);
  }
  add_choice(app, "--policy", tuning.force, policies,
             "How halos travel; 'halograph info' lists the usable ones")
      ->type_name("auto|NAME");
  const auto add_list = [&](const std::string& name, std::vector<Policy>& list, const char* help) {
    const auto assign = [name, &list](const std::string& text) {
      try {
        list = parse_policies(text);
      } catch (const InvalidArgument& error) {
        throw InvalidArgument(name + ": " + error.what());
      }
    };
    app.add_option_function<std::string>(name, assign, help)->type_name("NAME,...");
  };
  add_list("--enable-policies", tuning.enable, "Choose only among these");
  add_list("--disable-policies", tuning.disable, "Never choose these");
  add_choice(app, "--tune", tuning.measure, Names<bool>{{"on", true}, {"off", false}},
             "Choose policy, form and launch shapes by measurement, or by fixed rules")
      ->default_str("on");
  add_path(app, "--tune-cache", tuning.cache, "DIR", "By default ~/.cache/halograph/tuning");
}

inline void add_common(CLI::App& app, Common& common) {
  using enum Precision;
  app.option_defaults()->group("Common options");
  add_placement(app, common.context);
  add_tuning(app, common.context.tuning);
  add_choice(app, "--form", common.form,
             names_of({Form::automatic, Form::split, Form::split_by_dimension, Form::fused}),
             "Whether the interior is a kernel of its own, which overlaps the halos");
  add_choice(app, "--symmetry", common.symmetry,
             Names<Symmetry>{{"detect", Symmetry::detect},
                             {"require", Symmetry::require},
                             {"refuse", Symmetry::refuse}},
             "Whether links with Y[mu] = G Y[4+mu] G and X^+ = G X G are kept once");
  add_extents(app, "--grid", common.lattice.grid, "Domains; by default one a GPU, or a CPU rank");
  app.add_flag("--self-halo", common.lattice.self_halo,
               "Pack and exchange in dimensions that are not split, too");
  add_choice(app, "--precision", common.precision, names_of({f64, f32}), "Of the vectors")
      ->default_str(std::string(to_string(common.precision)));
  add_choice(app, "--links", common.links, names_of({f64, f32, i16, i8}),
             "By default as the vectors");
  add_choice(app, "--halo", common.halo, names_of({f64, f32, i16, i8}),
             "By default as the vectors");
  add_number(app, "--timeout", common.context.timeout, std::numeric_limits<double>::min(),
             "a positive number of seconds", "Seconds that a wait may go without progress")
      ->default_str("600");
  add_path(app, "--trace", common.context.trace, "DIR",
           "Write a trace for tools/draw_trace.py and StarVZ");
  app.add_flag("--json", common.json,
               "Print one JSON object, and nothing else, on standard output");
}

/// A parsed command with its options in a fixed order, less those in which ranks may differ.
inline std::string shared_arguments(const CLI::App& command) {
  const CLI::App* parent = command.get_parent();
  std::string text =
      (parent->get_parent() != nullptr ? parent->get_name() + " " : "") + command.get_name();
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name();
    if (option->count() > 0 && name != "--gpu-ids" && name != "--workers" && name != "--timeout") {
      text += " " + name;
      for (const std::string& value : option->results()) {
        text += option->get_expected() > 0 ? " " + value : "";
      }
    }
  }
  return text;
}

} // namespace halograph::cli
