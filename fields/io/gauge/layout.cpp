#include "fields/io/gauge/layout.hpp"

#include "fields/io/gauge/link_sums.hpp"

#include <algorithm>

namespace halograph {

std::string_view to_string(GaugeFormat format) {
  switch (format) {
  case GaugeFormat::nersc: return "nersc";
  case GaugeFormat::ildg: return "ildg";
  case GaugeFormat::scidac: return "scidac";
  case GaugeFormat::milc: return "milc";
  case GaugeFormat::openqcd: return "openqcd";
  case GaugeFormat::ddalphaamg: return "ddalphaamg";
  }
  return "unknown";
}

std::string_view to_string(GaugeBoundary boundary) {
  switch (boundary) {
  case GaugeBoundary::periodic: return "periodic";
  case GaugeBoundary::open: return "open";
  case GaugeBoundary::schroedinger_functional: return "Schroedinger functional";
  }
  return "unknown";
}

namespace detail {

std::string bytes_at(const File& file, std::int64_t offset, std::int64_t count) {
  std::string bytes(std::clamp<std::int64_t>(file.size() - offset, 0, count), '\0');
  file.read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

Extents checked_extents(const File& file, const std::array<std::int64_t, 4>& extents,
                        std::string_view whose) {
  const std::string given = concat(whose, " the extents ", join(extents, "x"));
  require_of(file, std::ranges::min(extents) >= 1, given, ", but each must be at least 1");
  Extents checked{};
  std::int64_t sites = 1;
  for (int mu = 0; mu < 4; ++mu) {
    require_of(file, extents[mu] <= max_gauge_extent && sites * extents[mu] <= max_gauge_sites,
               given, ", which are too large: the limits are 2^20 each and 2^40 sites");
    sites *= extents[mu];
    checked[mu] = static_cast<int>(extents[mu]);
  }
  return checked;
}

void require_link_bytes(const File& file, std::string_view kind, const GaugeLayout& layout,
                        std::int64_t available) {
  GaugeLayout first_site = layout;
  first_site.extents = {1, 1, 1, 1};
  if (layout.format < GaugeFormat::milc && layout.rows == 3 && available >= first_site.bytes()) {
    for (const int group : {2, 4}) { // which Grid has written under SU(3)'s name
      require_of(file,
                 available != layout.bytes() / 9 * group * group ||
                     unitary_share(file, first_site) > 0.5,
                 "its size is that of SU(", group, ") links, and only SU(3) is read");
    }
  }
  require_of(file, available == layout.bytes(),
             available < layout.bytes() ? "cut short, or its header claims too much"
                                        : "longer than its header says",
             ": ", kind, " links of ", join(layout.extents, "x"), " sites in ",
             to_string(layout.precision), " with ", layout.rows, " rows need ", layout.bytes(),
             " bytes and ", available, " are there");
}

std::string checksum_text(std::uint32_t sum) {
  return concat(std::hex, sum);
}

} // namespace detail
} // namespace halograph
