#include "fine/fine.hpp"

#include "common/names.hpp"

#include <climits>

namespace halograph::cli {

GaugeFile open_gauge(const Context& context, const GaugeInput& input) {
  GaugeFile file = open_gauge(context, input.path, {.ignore_mismatch = true});
  if (file.mismatches.empty()) {
    return file;
  }
  std::string complaint = input.path.string();
  for (const std::string& mismatch : file.mismatches) {
    complaint += (&mismatch == file.mismatches.data() ? ": " : "; ") + mismatch;
  }
  if (!input.ignore_mismatch) {
    throw InvalidArgument(complaint + " (--ignore-mismatch goes on regardless)");
  }
  if (context.rank() == 0) {
    std::cerr << "halograph: warning: " + complaint + "\n";
  }
  return file;
}

Fermion load_fermion(const Context& context, const OnGauge& command, ProgressLine& progress) {
  Fermion::check(command.common, command.quark);
  const GaugeFile file = open_gauge(context, command.gauge);
  Extents extents{};
  for (std::size_t mu = 0; mu < extents.size(); ++mu) {
    if (command.tile[mu] > INT_MAX / file.extents[mu]) {
      throw InvalidArgument("--tile: the lattice would be too large");
    }
    extents[mu] = command.tile[mu] * file.extents[mu];
  }
  Fermion d(Lattice(context, extents, command.common.lattice), command.common, command.quark);
  if (volume(extents) > 1 << 16) {
    progress.stage("reading the links");
  }
  d.fine().set_links(file.tiled_links);
  return d;
}

Multigrid set_up(const WilsonOperator& d, MultigridOptions options, const Common& common,
                 ProgressLine& progress) {
  if (common.links) { // the cycle has nothing above f32
    options.links = std::max(*common.links, Precision::f32);
  }
  options.progress = [&](const SetupProgress& now) {
    progress.stage("set-up of level " + std::to_string(now.level) + ": pass " +
                   std::to_string(now.pass) + " of " + std::to_string(now.passes));
  };
  return Multigrid(d, options);
}

Json describe(const Multigrid& multigrid) {
  Json levels = Json::array();
  for (const auto& [chosen, transfer, coarse] : multigrid.coarse_levels()) {
    levels.push_back({{"lattice", coarse.lattice().extents()},
                      {"n", coarse.shape().n},
                      {"links", to_string(coarse.options().links.value_or(Precision::f32))},
                      {"block", chosen.block},
                      {"vectors", chosen.vectors},
                      {"setup_passes", chosen.setup_passes},
                      {"smoothing_steps", chosen.smoothing_steps},
                      {"tolerance", chosen.tolerance},
                      {"max_iterations", chosen.max_iterations}});
  }
  return levels;
}

std::string summary(const Multigrid& multigrid) {
  std::string text;
  for (int level = 1; const auto& [chosen, transfer, coarse] : multigrid.coarse_levels()) {
    text += "\nlevel " + std::to_string(level++) + ": lattice " +
            to_text(coarse.lattice().extents()) + ", from " + counted(chosen.vectors, "vector") +
            " on blocks of " + to_text(chosen.block);
  }
  return text;
}

} // namespace halograph::cli
