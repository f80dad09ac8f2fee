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

GaugeVerdict compare(const GaugeHeader& header, const GaugeLayout& layout,
                     const GaugeSurvey& survey) {
  GaugeVerdict verdict{layout, survey};
  const auto note = [&](const char* what, bool agrees, const std::string& stated,
                        const std::string& found) {
    if (agrees) {
      verdict.verified.emplace_back(what);
    } else {
      verdict.mismatches.push_back(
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
    const std::string found = survey.checksum(layout);
    note("checksum", found == *header.checksum, *header.checksum, found);
  }
  note_mean("plaquette", header.plaquette, survey.plaquette(layout));
  note_mean("link trace", header.link_trace, survey.link_trace(layout));
  return verdict;
}

/// Whether the file bears out the reading: by its checksum for a byte order, or by its plaquette.
bool is_confirmed(const GaugeVerdict& verdict) {
  const bool nersc = verdict.layout.format == GaugeFormat::nersc;
  return std::ranges::count(verdict.verified, nersc ? "checksum" : "plaquette") != 0;
}

/// Whether `second`, whose sample looked no better, is the better reading after all.
bool overturns(const GaugeHeader& header, const GaugeVerdict& first, const GaugeVerdict& second) {
  if (is_confirmed(second) || second.layout.format == GaugeFormat::nersc || !header.plaquette) {
    return is_confirmed(second);
  }
  const double a = first.survey.plaquette(first.layout);
  const double b = second.survey.plaquette(second.layout);
  const double gap = std::abs(a - b);
  const double a_off = std::abs(a - header.plaquette->value);
  const double b_off = std::abs(b - header.plaquette->value);
  if (gap < telling_plaquette_gap && std::min(a_off, b_off) < gap) {
    return b_off < a_off;
  }
  return std::abs(a) < b && b <= 1; // beyond 1, damage outweighs the order
}

/// What no option excuses; or empty.
std::string defect_of(const GaugeVerdict& verdict) {
  const auto& [layout, survey, verified, mismatches] = verdict;
  if (survey.first_not_finite < max_gauge_sites) {
    const Extents at = coordinates_in({.extents = layout.extents}, survey.first_not_finite);
    return "a link of the site x,y,z,t = " + join(at, ",") + " is not finite";
  }
  if (!std::isfinite(survey.plaquette(layout)) || !std::isfinite(survey.link_trace(layout))) {
    return "its links are so large that their plaquette or trace is not finite";
  }
  return "";
}

} // namespace

GaugeVerdict judge_gauge(const File& file, const GaugeHeader& header,
                         const GaugeFileOptions& options, const Surveyor& survey) {
  const auto verdict_on = [&](const GaugeLayout& layout) {
    return compare(header, layout, survey(layout));
  };
  GaugeVerdict verdict = verdict_on(header.readings.front());
  const bool decidable = verdict.layout.format != GaugeFormat::nersc || header.checksum;
  if (header.readings.size() == 2 && decidable && !is_confirmed(verdict)) {
    if (GaugeVerdict second = verdict_on(header.readings[1]); overturns(header, verdict, second)) {
      verdict = std::move(second);
    }
  }
  std::string complaint = defect_of(verdict);
  if (!complaint.empty() || !options.ignore_mismatch) {
    for (const std::string& mismatch : verdict.mismatches) {
      complaint += (complaint.empty() ? "" : "; ") + mismatch;
    }
  }
  require_of(file, complaint.empty(), complaint);
  return verdict;
}

} // namespace halograph::detail
