#pragma once

// A pass over a file's links, for their checksum, plaquette and link trace.

#include "fields/io/gauge/layout.hpp"

namespace halograph::detail {

/// Keeps what rounding loses, so that the total does not depend on how the terms were grouped.
struct LongSum {
  double high = 0;
  double low = 0;

  void add(const LongSum& other);
  [[nodiscard]] double value() const { return high + low; }
};

/// Sums over some of the sites.
struct LinkSums {
  LongSum plaquettes; ///< of Re tr
  LongSum traces;
  std::uint32_t word_sum = 0;             ///< NERSC's checksum
  std::array<std::uint32_t, 2> rotated{}; ///< MILC's or SciDAC's
  /// The lexicographic index of the first site with a link that is not finite.
  std::int64_t first_not_finite = max_gauge_sites;

  void add(const LinkSums& other);
  [[nodiscard]] double plaquette(const GaugeLayout& layout) const;
  [[nodiscard]] double link_trace(const GaugeLayout& layout) const;
  [[nodiscard]] std::string checksum(const GaugeLayout& layout) const;
};

/// Reads one of `parts` shares of the sites, and their neighbours, a block at a time.
LinkSums sum_links(const File& file, const GaugeLayout& layout, int part, int parts);

/// Links in a wrong order have a smaller plaquette. A gap of this much is no accident of a sample.
constexpr double telling_plaquette_gap = 0.1;

// These two look at a few hundred sites.

double sample_plaquette(const File& file, const GaugeLayout& layout);

/// The fraction of the links' rows whose length is 1.
double unitary_share(const File& file, const GaugeLayout& layout);

} // namespace halograph::detail
