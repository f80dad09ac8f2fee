// The formats whose headers are a few binary numbers.

#include "fields/io/gauge/header.hpp"

#include <algorithm>

namespace halograph::detail {
namespace {

std::array<std::int64_t, 4> four_integers(std::string_view bytes, std::endian order) {
  std::array<std::int64_t, 4> numbers{};
  for (std::size_t i = 0; i < 4; ++i) {
    numbers[i] = load<std::int32_t>(&bytes[4 * i], order);
  }
  return numbers;
}

} // namespace

std::optional<GaugeHeader> milc_header(const File& file, std::string_view start) {
  constexpr std::uint32_t magic = 20103;
  constexpr std::int64_t size = 96;
  if (start.size() < sizeof magic) {
    return {};
  }
  const std::endian order = start[0] == 0 ? std::endian::big : std::endian::little;
  const auto word = [&](std::size_t at) { return load<std::uint32_t>(&start[at], order); };
  if (word(0) != magic) {
    return {};
  }
  require_of(file, start.size() >= size, "cut short in its MILC header");
  const GaugeLayout layout{GaugeFormat::milc,
                           checked_extents(file, four_integers(start.substr(4), order)),
                           Precision::f32, order, size};
  require_of(file, word(84) == 0,
             "it is a MILC file with a site list; only those in natural order are read");
  require_link_bytes(file, "MILC", layout, file.size() - size);
  return GaugeHeader{{layout}, checksum_text(word(88)) + " " + checksum_text(word(92))};
}

std::optional<GaugeHeader> bare_header(const File& file, std::string_view start) {
  constexpr std::int64_t size = 24;
  constexpr std::endian order = std::endian::little;
  if (start.size() < size) {
    return {};
  }
  const auto n = four_integers(start, order);
  if (std::ranges::min(n) < 1 || std::ranges::max(n) > max_gauge_extent) {
    return {};
  }
  const auto reading = [&](GaugeFormat format, const std::array<std::int64_t, 4>& extents) {
    return GaugeLayout{format, checked_extents(file, extents), Precision::f64, order, size};
  };
  const double plaquette = load<double>(&start[16], order) / 3;
  GaugeHeader header{.readings = {}, .plaquette = StatedMean{exact_text(plaquette), plaquette, 0}};
  if (std::ranges::all_of(n, [](std::int64_t extent) { return extent % 2 == 0; })) {
    header.readings.push_back(reading(GaugeFormat::openqcd, {n[1], n[2], n[3], n[0]}));
  }
  header.readings.push_back(reading(GaugeFormat::ddalphaamg, {n[3], n[2], n[1], n[0]}));
  require_link_bytes(file, "openQCD or DDalphaAMG", header.readings[0], file.size() - size);
  return header;
}

} // namespace halograph::detail
