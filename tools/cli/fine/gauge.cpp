// The commands that read a gauge file, and solve nothing.

#include "common/multigrid.hpp"
#include "common/names.hpp"
#include "fine/fine.hpp"

#include <iomanip>
#include <sstream>

namespace halograph::cli {

ExitStatus run(const Gauge& command) {
  const Context context = open_context(command.common);
  ProgressLine progress(context, command.common);
  const GaugeFile file = open_gauge(context, command.gauge, progress);
  if (file.boundary == GaugeBoundary::schroedinger_functional) {
    progress.warn(command.gauge.path.string() +
                  ": it has a Schroedinger functional boundary, whose last slice is not in the "
                  "file, so the stated plaquette cannot be verified");
  }
  if (command.out) {
    const Lattice lattice(context, file.extents, command.common.lattice);
    check_output(lattice, "--out", *command.out, {{"the gauge file", command.gauge.path}});
    save_links(lattice, file.links, *command.out);
  }
  const Json report{
      {"format", to_string(file.format)},       {"lattice", file.extents},
      {"precision", to_string(file.precision)}, {"plaquette", file.plaquette},
      {"link_trace", file.link_trace},          {"verified", file.verified},
      {"mismatches", file.mismatches},          {"boundary", to_string(file.boundary)},
      {"warnings", progress.warnings()}};
  std::ostringstream text;
  text << to_string(file.format) << " in " << to_string(file.precision) << ", lattice "
       << to_text(file.extents) << std::setprecision(15) << "\nplaquette " << file.plaquette
       << "\nlink trace " << file.link_trace
       << "\nverified: " << (file.verified.empty() ? "nothing" : "");
  for (const std::string& what : file.verified) {
    text << (&what == file.verified.data() ? "" : ", ") << what;
  }
  if (file.boundary != GaugeBoundary::periodic) {
    text << "\nboundary in time: " << to_string(file.boundary);
  }
  print(context, command.common, report, text.str());
  return success;
}

ExitStatus run(const Coarsen& command) {
  const Context context = open_context(command.common);
  ProgressLine progress(context, command.common);
  const Fermion fermion = load_fermion(context, command, progress);
  const auto d = fermion.as<WilsonOperator>();
  check_writable(d.lattice(), std::filesystem::is_directory(command.out)
                                  ? command.out / "links.npy"
                                  : (command.out / "").parent_path());
  if (std::filesystem::exists(command.out) && !std::filesystem::is_directory(command.out)) {
    throw InvalidArgument(command.out.string() + ": it is not a folder");
  }
  MultigridOptions options = command.multigrid;
  options.links = Precision::f32;
  options.coarsest = Coarsest::krylov; // since nothing is solved
  options.agglomerate = false;
  options.deflate = 0;
  if (options.levels == 0) {
    options.levels = 1 + std::max(1, static_cast<int>(options.coarsenings.size()));
  }
  const Stopwatch clock;
  const Multigrid multigrid(d, completed(options, command.common, progress));
  const double seconds = clock.seconds();
  progress.stage("writing " + command.out.string());
  save_operator(multigrid.coarse_levels().back().coarse, command.out);
  progress.clear();

  Json report = describe(d.lattice(), d.shape());
  report["coarse_levels"] = describe_levels(multigrid);
  report["seconds"] = seconds;
  report["warnings"] = progress.warnings();
  print(context, command.common, report,
        fermion.in_f32().summary(d.shape(), d.in_f32().route()) + summary_of_levels(multigrid) +
            "\nset up in " + rounded(seconds) + " s; the last level is in " + command.out.string());
  return success;
}

} // namespace halograph::cli
