#pragma once

// Where a gauge file's links lie, and what the file says of them.

#include "fields/io/file.hpp"
#include "fields/layout/spin.hpp"
#include "graph/util/text.hpp"

#include <halograph/fields/gauge_file.hpp>

#include <bit>
#include <cstring>
#include <optional>

namespace halograph::detail {

constexpr int gauge_site_numbers = 4 * link_numbers;
constexpr int max_gauge_extent = 1 << 20;
constexpr std::int64_t max_gauge_sites = std::int64_t{1} << 40;

/// One way to read a file.
struct GaugeLayout {
  GaugeFormat format;
  Extents extents;
  Precision precision;
  std::endian order;
  std::int64_t offset; ///< of the first link, in bytes
  int rows = 3;        ///< that are stored

  [[nodiscard]] int link_bytes() const { return rows * 3 * complex_bytes(precision); }
  [[nodiscard]] int site_bytes() const { return 4 * link_bytes(); }
  [[nodiscard]] std::int64_t bytes() const { return volume(extents) * site_bytes(); }
};

/// A mean Re tr / 3.
struct StatedMean {
  std::string text; ///< for messages
  double value;     ///< NaN if it is not a number
  double rounding;  ///< what printing it may have lost
};

struct GaugeHeader {
  /// Two if the header leaves a choice. The links of each lie within the file.
  std::vector<GaugeLayout> readings;
  std::optional<std::string> checksum = {}; ///< as `checksum_text` writes it, if it can be read
  std::optional<StatedMean> plaquette = {};
  std::optional<StatedMean> link_trace = {};
  bool guessed_extents = false;
};

/// `require`, with the file's name in front.
template <class... Parts>
void require_of(const File& file, bool condition, const Parts&... message) {
  require(condition, file.label(), ": ", message...);
}

/// The number that is stored at `at`.
template <class Number>
Number load(const void* at, std::endian order) {
  std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t> bits = 0;
  std::memcpy(&bits, at, sizeof bits);
  if (order != std::endian::native) {
    if constexpr (sizeof bits == 4) {
      bits = __builtin_bswap32(bits);
    } else {
      bits = __builtin_bswap64(bits);
    }
  }
  return std::bit_cast<Number>(bits);
}

/// `count` bytes from `offset` on, or as many as the file has.
std::string bytes_at(const File& file, std::int64_t offset, std::int64_t count);

/// Refuses extents past the limits, within which no count of sites or bytes overflows.
Extents checked_extents(const File& file, const std::array<std::int64_t, 4>& extents,
                        std::string_view whose = "its header gives");

/// Refuses a file that has other than `layout.bytes()` for its links. `kind` names its format.
void require_link_bytes(const File& file, std::string_view kind, const GaugeLayout& layout,
                        std::int64_t available);

/// In hexadecimal, with no leading zeros.
std::string checksum_text(std::uint32_t sum);

} // namespace halograph::detail
