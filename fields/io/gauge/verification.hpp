#pragma once

// What a file states, against what its links give.

#include "fields/io/gauge/link_sums.hpp"

namespace halograph::detail {

struct GaugeVerification {
  GaugeLayout layout;
  LinkSums sums;
  std::vector<std::string> verified = {};
  std::vector<std::string> mismatches = {};
  GaugeBoundary boundary = GaugeBoundary::periodic;
  std::vector<std::string> warnings = {};
};

/// Gives the sums over all sites.
using SumLinks = std::function<LinkSums(const GaugeLayout& layout)>;

/// Chooses among the header's readings. Throws `InvalidArgument` for links that are not finite, and
/// for a mismatch or a Schroedinger functional unless `options` allow it.
GaugeVerification verify_gauge(const File& file, const GaugeHeader& header,
                               const GaugeFileOptions& options, const SumLinks& sum_all);

} // namespace halograph::detail
