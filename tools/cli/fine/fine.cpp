#include "fine/fine.hpp"

#include <climits>

namespace halograph::cli {
namespace {

void refuse_unless_ignored(const GaugeInput& input, const std::string& complaint,
                           ProgressLine& progress) {
  const std::string line = input.path.string() + ": " + complaint;
  if (!input.ignore_mismatch) {
    throw InvalidArgument(line + " (--ignore-mismatch goes on regardless)");
  }
  progress.warn(line);
}

} // namespace

GaugeFile open_gauge(const Context& context, const GaugeInput& input, ProgressLine& progress) {
  GaugeFile file =
      open_gauge(context, input.path, {.ignore_mismatch = true, .extents = input.extents});
  if (!file.mismatches.empty()) {
    std::string complaint;
    for (const std::string& mismatch : file.mismatches) {
      complaint += (complaint.empty() ? "" : "; ") + mismatch;
    }
    refuse_unless_ignored(input, complaint, progress);
  }
  for (const std::string& warning : file.warnings) {
    progress.warn(input.path.string() + ": " + warning);
  }
  return file;
}

Fermion load_fermion(const Context& context, const OnGauge& command, ProgressLine& progress) {
  Fermion::check(command.common, command.quark);
  return load_fermion(context, command, open_gauge(context, command.gauge, progress), progress);
}

Fermion load_fermion(const Context& context, const OnGauge& command, const GaugeFile& file,
                     ProgressLine& progress) {
  Quark quark = command.quark;
  if (file.boundary == GaugeBoundary::schroedinger_functional) {
    refuse_unless_ignored(command.gauge,
                          "it has a Schroedinger functional boundary, and the operators would join "
                          "its last slice to its first",
                          progress);
  } else if (file.boundary == GaugeBoundary::open) {
    const bool can_be_open =
        quark.action == Action::wilson && command.tile[3] == 1 && file.extents[3] >= 3;
    if (can_be_open && !quark.time_boundary) {
      quark.time_boundary = TimeBoundary::open;
    }
    if (!can_be_open || quark.time_boundary != TimeBoundary::open) {
      progress.warn(command.gauge.path.string() +
                    ": it has an open boundary in time, and the operator does not: quarks do not "
                    "vanish on the file's first and last slices");
    }
  }
  Extents extents{};
  for (std::size_t mu = 0; mu < extents.size(); ++mu) {
    if (command.tile[mu] > INT_MAX / file.extents[mu]) {
      throw InvalidArgument("--tile: the lattice would be too large");
    }
    extents[mu] = command.tile[mu] * file.extents[mu];
  }
  Fermion d(Lattice(context, extents, command.common.lattice), command.common, quark);
  if (volume(extents) > 1 << 16) {
    progress.stage("reading the links");
  }
  d.fine().set_links(file.tiled_links);
  return d;
}

} // namespace halograph::cli
