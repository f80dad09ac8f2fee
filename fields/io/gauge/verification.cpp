#include "fields/io/gauge/verification.hpp"

#include "fields/geometry/boxes.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace halograph::detail {
namespace {

constexpr double unitarity_slack = 1e-4; // links that have evolved in f32 come to about 1e-6

/// A writer may have taken its mean before it rounded the links, and has its own order of sums.
double slack_of(Precision precision) {
  return precision == Precision::f32 ? 1e-6 : 1e-10;
}

GaugeVerification compare(const GaugeHeader& header, const GaugeLayout& layout,
                          const LinkSums& sums) {
  GaugeVerification checked{layout, sums};
  const auto note = [&](const char* what, bool agrees, const std::string& stated,
                        const std::string& found) {
    if (agrees) {
      checked.verified.emplace_back(what);
    } else {
      checked.mismatches.push_back(
          concat(what, " mismatch: the file states ", stated, " and its links give ", found));
    }
  };
  const auto note_mean = [&](const char* what, const std::optional<StatedMean>& stated,
                             double found) {
    if (stated && std::isfinite(found)) {
      note(what, std::abs(found - stated->value) <= stated->rounding + slack_of(layout.precision),
           stated->text, exact_text(found));
    }
  };
  if (header.checksum) {
    const std::string found = sums.checksum(layout, *header.checksum);
    note("checksum", found == *header.checksum, *header.checksum, found);
  }
  note_mean("plaquette", header.plaquette, sums.plaquette(layout));
  note_mean("link trace", header.link_trace, sums.link_trace(layout));
  return checked;
}

/// Whether the file bears out the reading: by its checksum for a byte order, or by its plaquette.
bool is_confirmed(const GaugeVerification& checked) {
  const bool nersc = checked.layout.format == GaugeFormat::nersc;
  return std::ranges::count(checked.verified, nersc ? "checksum" : "plaquette") != 0;
}

/// Whether `second`, whose sample looked no better, is the better reading after all.
bool overturns(const GaugeHeader& header, const GaugeVerification& first,
               const GaugeVerification& second) {
  if (is_confirmed(second) || second.layout.format == GaugeFormat::nersc || !header.plaquette) {
    return is_confirmed(second);
  }
  const double a = first.sums.plaquette(first.layout);
  const double b = second.sums.plaquette(second.layout);
  const double gap = std::abs(a - b);
  const double a_off = std::abs(a - header.plaquette->value);
  const double b_off = std::abs(b - header.plaquette->value);
  if (gap < telling_plaquette_gap && std::min(a_off, b_off) < gap) {
    return b_off < a_off;
  }
  return std::abs(a) < b && b <= 1; // beyond 1, damage outweighs the order
}

/// openQCD's boundary types 1 and 2 end in a slice T that the file lacks. The stated plaquette
/// closes the last time-like ones there, and adds that slice's own, which are 1. So what is left
/// for the former must be like any others. Slice 0 is then diagonal, or has nothing to do with T.
bool is_schroedinger_functional(const GaugeHeader& header, const GaugeVerification& checked) {
  const LinkSums& sums = checked.sums;
  if (checked.layout.format != GaugeFormat::openqcd || !header.plaquette || is_confirmed(checked) ||
      sums.zero_links > 0 || sums.unitarity_error > unitarity_slack) {
    return false;
  }
  const int slices = checked.layout.extents[3];
  const double all = sums.plaquette(checked.layout);
  const double closed_on_first = sums.last_time_plaquettes.value() * slices /
                                 static_cast<double>(3 * 3 * volume(checked.layout.extents));
  const double others = (2 * slices * all - closed_on_first) / (2 * slices - 1);
  const double closed_on_last = closed_on_first + 2 * slices * (header.plaquette->value - all) - 1;
  return std::abs(closed_on_last - others) < 0.15 &&
         (sums.first_slice_off_diagonal < 1e-12 || closed_on_first < others - 0.15);
}

GaugeBoundary boundary_of(const GaugeHeader& header, const GaugeVerification& checked) {
  const Extents& extents = checked.layout.extents;
  const std::int64_t slice = volume(extents) / extents[3];
  if (checked.sums.zero_links == slice && checked.sums.zero_last_time_links == slice) {
    return GaugeBoundary::open;
  }
  return is_schroedinger_functional(header, checked) ? GaugeBoundary::schroedinger_functional
                                                     : GaugeBoundary::periodic;
}

std::vector<std::string> warnings_for(const GaugeHeader& header, const GaugeVerification& checked) {
  const LinkSums& sums = checked.sums;
  std::vector<std::string> warnings;
  if (sums.zero_links > 0 && checked.boundary != GaugeBoundary::open) {
    warnings.push_back(
        concat(sums.zero_links, " of ", 4 * volume(checked.layout.extents), " links are zero"));
  }
  if (sums.unitarity_error > unitarity_slack) {
    warnings.push_back(concat("its links are not unitary: the largest element of U U^+ - 1 is ",
                              std::setprecision(2), sums.unitarity_error));
  }
  if (header.guessed_extents && !is_confirmed(checked)) {
    warnings.push_back(concat("it states no extents, and ", join(checked.layout.extents, "x"),
                              " is a guess from its size"));
  }
  return warnings;
}

/// What no option excuses; or empty.
std::string defect_of(const GaugeVerification& checked) {
  const GaugeLayout& layout = checked.layout;
  const LinkSums& sums = checked.sums;
  if (sums.first_not_finite < max_gauge_sites) {
    const Extents at = coordinates_in({.extents = layout.extents}, sums.first_not_finite);
    return "a link of the site x,y,z,t = " + join(at, ",") + " is not finite";
  }
  if (!std::isfinite(sums.plaquette(layout)) || !std::isfinite(sums.link_trace(layout))) {
    return "its links are so large that their plaquette or trace is not finite";
  }
  return "";
}

} // namespace

GaugeVerification verify_gauge(const File& file, const GaugeHeader& header,
                               const GaugeFileOptions& options, const SumLinks& sum_all) {
  const auto verify = [&](const GaugeLayout& layout) {
    return compare(header, layout, sum_all(layout));
  };
  GaugeVerification checked = verify(header.readings.front());
  const bool decidable = checked.layout.format != GaugeFormat::nersc || header.checksum;
  if (header.readings.size() == 2 && decidable && !is_confirmed(checked)) {
    if (GaugeVerification second = verify(header.readings[1]); overturns(header, checked, second)) {
      checked = std::move(second);
    }
  }
  const Extents& extents = checked.layout.extents;
  require_of(file, options.extents.value_or(extents) == extents, "its extents are ",
             join(extents, "x"), ", and not ", join(options.extents.value_or(extents), "x"));
  checked.boundary = boundary_of(header, checked);
  checked.warnings = warnings_for(header, checked);
  if (checked.boundary == GaugeBoundary::schroedinger_functional) {
    require_of(file, options.ignore_mismatch,
               "it has a Schroedinger functional boundary, whose last slice is not in the file");
    checked.mismatches.clear();
  }
  std::string complaint = defect_of(checked);
  if (!complaint.empty() || !options.ignore_mismatch) {
    for (const std::string& mismatch : checked.mismatches) {
      complaint += (complaint.empty() ? "" : "; ") + mismatch;
    }
  }
  require_of(file, complaint.empty(), complaint);
  return checked;
}

} // namespace halograph::detail
