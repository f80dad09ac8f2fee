#include "fields/io/gauge/verification.hpp"

#include "fields/geometry/boxes.hpp"

#include <algorithm>
#include <cmath>

namespace halograph::detail {
namespace {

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
    const std::string found = sums.checksum(layout);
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

/// What no option excuses; or empty.
std::string defect_of(const GaugeVerification& checked) {
  const auto& [layout, sums, verified, mismatches] = checked;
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
