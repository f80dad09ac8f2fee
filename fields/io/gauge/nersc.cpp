// NERSC: lines of KEY = value, and then the links.

#include "fields/io/gauge/header.hpp"
#include "fields/io/gauge/words.hpp"

#include <algorithm>
#include <map>

namespace halograph::detail {
namespace {

constexpr std::int64_t max_header = 1 << 20;
constexpr std::string_view line_ends = "\r\n";

struct Lines {
  std::map<std::string, std::string> values; ///< in lower case; the last that is not empty
  std::int64_t end = 0;                      ///< of the line END_HEADER, before its line end
  bool has_line_feeds = false;
};

std::optional<Lines> lines_of(std::string_view text) {
  Lines lines;
  for (std::size_t begin = 0, end = text.find_first_of(line_ends); end != std::string_view::npos;
       begin = end + 1, end = text.find_first_of(line_ends, begin)) {
    const std::string_view line = trimmed(text.substr(begin, end - begin));
    if (line == "end_header") {
      lines.end = static_cast<std::int64_t>(end);
      return lines;
    }
    lines.has_line_feeds |= text[end] == '\n';
    if (const std::size_t sign = line.find('='); sign < line.size() && sign + 1 < line.size()) {
      lines.values[std::string(trimmed(line.substr(0, sign)))] = trimmed(line.substr(sign + 1));
    }
  }
  return {};
}

Lines read_lines(const File& file) {
  for (std::int64_t size = max_header >> 8;;
       size *= 16) { // every rank reads it, and most are short
    if (auto lines = lines_of(lower_case(bytes_at(file, 0, size)))) {
      return *lines;
    }
    require_of(file, size < file.size(), "cut short, or its NERSC header has no END_HEADER");
    require_of(file, size < max_header, "its NERSC header has no END_HEADER within the limit of ",
               max_header, " bytes");
  }
}

// These two give what the header allows, the most usual first.

std::vector<int> rows_for(const File& file, const std::string& type) {
  if (type.empty()) {
    return {3, 2};
  }
  require_of(file, type == "4d_su3_gauge" || type == "4d_su3_gauge_3x3", "its DATATYPE is ",
             shown(type), ", but must be 4D_SU3_GAUGE or 4D_SU3_GAUGE_3x3");
  return {type.ends_with("3x3") ? 3 : 2};
}

std::vector<Precision> precisions_for(const File& file, std::string_view real) {
  if (real.empty()) {
    return {Precision::f32, Precision::f64};
  }
  constexpr std::array known{"ieee32", "ieee32big", "ieee32little",
                             "ieee64", "ieee64big", "ieee64little"};
  require_of(file, std::ranges::count(known, real) == 1, "its FLOATING_POINT is ", shown(real),
             ", but must be IEEE32 or IEEE64, alone or with BIG or LITTLE");
  return {real.starts_with("ieee32") ? Precision::f32 : Precision::f64};
}

/// The file's size settles the rows, the width, and whether blank lines follow the header: links
/// may begin with the bytes of a line end.
GaugeLayout fitted(const File& file, const Lines& lines, GaugeLayout layout,
                   const std::vector<int>& rows, const std::vector<Precision>& precisions) {
  const std::string after = bytes_at(file, lines.end, 16);
  const std::int64_t first =
      lines.end + (lines.has_line_feeds && after.starts_with("\r\n") ? 2 : 1);
  const auto last = lines.end + static_cast<std::int64_t>(
                                    std::min(after.find_first_not_of(line_ends), after.size()));
  for (const Precision precision : precisions) {
    for (const int count : rows) {
      layout.precision = precision;
      layout.rows = count;
      layout.offset = file.size() - layout.bytes();
      if (layout.offset >= first && layout.offset <= last) {
        return layout;
      }
    }
  }
  layout.precision = precisions.front();
  layout.rows = rows.front();
  layout.offset = first;
  require_link_bytes(file, "NERSC", layout, file.size() - first); // which they do not fit
  return layout;
}

} // namespace

std::optional<GaugeHeader> nersc_header(const File& file, std::string_view start) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  start.remove_prefix(start.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  if (!lower_case(trimmed(start)).starts_with("begin_header")) {
    return {};
  }
  Lines lines = read_lines(file);
  auto& values = lines.values;
  std::array<std::int64_t, 4> extents{};
  for (int mu = 0; mu < 4; ++mu) {
    const std::string key = concat("DIMENSION_", mu + 1);
    extents[mu] = whole_number(file, key, values[lower_case(key)]);
  }
  const std::string& real = values["floating_point"];
  const auto rows = rows_for(file, values["datatype"]);
  const auto precisions = precisions_for(file, real);
  GaugeLayout layout = fitted(
      file, lines,
      {GaugeFormat::nersc, checked_extents(file, extents), Precision::f32, std::endian::big, 0},
      rows, precisions);

  GaugeHeader header{.readings = {},
                     .plaquette = stated_mean(values["plaquette"]),
                     .link_trace = stated_mean(values["link_trace"])};
  if (const std::string& checksum = values["checksum"]; !checksum.empty()) {
    header.checksum = stated_checksum(checksum);
  }
  // Codes disagree on the byte order of plain IEEE32 and IEEE64.
  if (!real.ends_with("little")) {
    header.readings.push_back(layout);
  }
  if (!real.ends_with("big")) {
    layout.order = std::endian::little;
    header.readings.push_back(layout);
  }
  return header;
}

} // namespace halograph::detail
