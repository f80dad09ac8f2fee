#pragma once

// A pass over a file's links, for their checksum, plaquette and link trace, and what is odd in
// them.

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
  /// MILC's, from a compiler on which its words were signed.
  std::array<std::uint32_t, 2> signed_rotated{};
  /// The lexicographic index of the first site with a link that is not finite.
  std::int64_t first_not_finite = max_gauge_sites;
  std::int64_t zero_links = 0;
  double unitarity_error = 0; ///< the largest element of U U^+ - 1 among the others

  // The marks of boundaries in time.
  std::int64_t zero_last_time_links = 0;
  LongSum last_time_plaquettes;        ///< those that join the last slice to the first
  double first_slice_off_diagonal = 0; ///< the largest, in its spatial links

  void add(const LinkSums& other);
  [[nodiscard]] double plaquette(const GaugeLayout& layout) const;
  [[nodiscard]] double link_trace(const GaugeLayout& layout) const;

  /// Of the forms that the format has, the one that is `stated`, or else the usual one.
  [[nodiscard]] std::string checksum(const GaugeLayout& layout, std::string_view stated) const;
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
