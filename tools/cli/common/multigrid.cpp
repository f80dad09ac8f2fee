#include "common/multigrid.hpp"

#include "common/names.hpp"

namespace halograph::cli {
namespace {

/// Each level's own share of `all`.
std::vector<double> level_seconds(const MultigridReport& report, double all) {
  std::vector<double> seconds{all};
  for (const LevelReport& level : report.levels) {
    seconds.back() -= level.seconds;
    seconds.push_back(level.seconds);
  }
  return seconds;
}

} // namespace

MultigridOptions completed(MultigridOptions options, const Common& common, ProgressLine& progress) {
  if (common.links) { // the cycle has nothing above f32
    options.links = std::max(*common.links, Precision::f32);
  }
  options.progress = [&](const SetupProgress& now) {
    progress.stage("set-up of level " + std::to_string(now.level) + ": pass " +
                   std::to_string(now.pass) + " of " + std::to_string(now.passes));
  };
  return options;
}

void check_coarsest(const Multigrid& multigrid, Coarsest asked, ProgressLine& progress) {
  if (asked == Coarsest::direct && multigrid.report().coarsest != asked) {
    progress.warn("the last level is too near singular for a direct solve, so it fell back to gcr");
  }
}

void refuse_multigrid_options(const MultigridOptions& options) {
  if (options.levels != 0 || !options.coarsenings.empty() ||
      options.coarsest != Coarsest::automatic || options.agglomerate || options.deflate ||
      options.load) {
    throw InvalidArgument("the options of multigrid need --solver multigrid");
  }
}

Json describe_levels(const Multigrid& multigrid) {
  const CoarseOptions& first = multigrid.coarse_levels()[0].coarse.options();
  Json levels = Json::array();
  for (const LevelReport& level : multigrid.report().levels) {
    const Coarsening& chosen = level.coarsening;
    levels.push_back({{"lattice", level.extents},
                      {"n", 2 * chosen.vectors},
                      {"links", to_string(first.links.value_or(Precision::f32))},
                      {"block", chosen.block},
                      {"vectors", chosen.vectors},
                      {"setup_passes", chosen.setup_passes},
                      {"smoothing_steps", chosen.smoothing_steps},
                      {"tolerance", chosen.tolerance},
                      {"max_iterations", chosen.max_iterations},
                      {"twist_factor", chosen.twist_factor},
                      {"agglomerated", level.agglomerated},
                      {"deflated", level.deflated}});
  }
  return levels;
}

std::string summary_of_levels(const Multigrid& multigrid) {
  std::string text;
  for (int number = 1; const LevelReport& level : multigrid.report().levels) {
    text += "\nlevel " + std::to_string(number++) + ": lattice " + to_text(level.extents) +
            ", from " + counted(level.coarsening.vectors, "vector") + " on blocks of " +
            to_text(level.coarsening.block) + (level.agglomerated ? ", agglomerated" : "") +
            (level.deflated > 0 ? ", " + counted(level.deflated, "vector") + " deflated" : "");
  }
  return text;
}

Json describe(const Multigrid& multigrid, double seconds) {
  const MultigridReport report = multigrid.report();
  return {{"coarse_levels", describe_levels(multigrid)},
          {"level_seconds", level_seconds(report, seconds)},
          {"coarsest", to_string(report.coarsest)},
          {"agglomerated", report.levels.back().agglomerated},
          {"deflated", report.deflated}};
}

std::string summary(const Multigrid& multigrid, double setup_seconds, double seconds) {
  const MultigridReport report = multigrid.report();
  std::string text =
      summary_of_levels(multigrid) + "\ncoarsest solve: " + std::string(to_string(report.coarsest));
  if (report.deflated > 0) {
    text += "; the outer solver has " + counted(report.deflated, "vector") + " deflated";
  }
  text += "\nset-up " + rounded(setup_seconds) + " s; seconds on each level:";
  for (const double each : level_seconds(report, seconds)) {
    text += " " + rounded(each);
  }
  return text;
}

} // namespace halograph::cli
