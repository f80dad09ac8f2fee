// ILDG and SciDAC: LIME records, of which one holds the links and some describe them.

#include "fields/io/gauge/header.hpp"
#include "fields/io/gauge/link_sums.hpp"
#include "fields/io/gauge/words.hpp"

#include <algorithm>
#include <cmath>

namespace halograph::detail {
namespace {

constexpr std::string_view lime_magic = "\x45\x67\x89\xab";
constexpr std::int64_t record_header = 144;
constexpr std::size_t max_records = 4096;
constexpr std::int64_t max_text = 1 << 20;

struct Record {
  std::string type;
  std::int64_t offset;
  std::int64_t length;
};

using Records = std::vector<Record>;

Records records_of(const File& file) {
  Records records;
  for (std::int64_t at = 0; at < file.size();) {
    require_of(file, records.size() < max_records, "it has more than the limit of ", max_records,
               " LIME records");
    const std::string head = bytes_at(file, at, record_header);
    require_of(file, lime_magic.starts_with(head.substr(0, lime_magic.size())),
               "what follows its LIME record ", records.size(), ", at byte ", at, ", is no record");
    require_of(file, head.size() == record_header, "cut short in the header of a LIME record");
    const std::string padded = head.substr(16);
    const std::string type = lower_case(trimmed(padded.substr(0, padded.find('\0'))));
    const auto length = load<std::uint64_t>(&head[8], std::endian::big);
    at += record_header;
    require_of(file, length <= static_cast<std::uint64_t>(file.size() - at),
               "cut short, or its header claims too much: the LIME record ", shown(type), " needs ",
               length, " bytes and ", file.size() - at, " are there");
    records.push_back({type, at, static_cast<std::int64_t>(length)});
    at += (records.back().length + 7) / 8 * 8;
  }
  return records;
}

/// The records of a file, as they bear on its first gauge field.
class LimeMessage {
public:
  explicit LimeMessage(const File& file) : file_(&file), records_(records_of(file)) {
    auto found = std::ranges::find(records_, "ildg-binary-data", &Record::type);
    if (found == records_.end()) {
      found = std::ranges::find(records_, "scidac-binary-data", &Record::type);
    }
    require_of(file, found != records_.end(), "cut short, or not a gauge file: it has no LIME ",
               "record ildg-binary-data or scidac-binary-data");
    data_ = found - records_.begin();
  }

  [[nodiscard]] const Record& data() const { return records_[data_]; }

  /// The type of the first record that has `word` in it; or empty.
  [[nodiscard]] std::string_view type_with(std::string_view word) const {
    const auto found = std::ranges::find_if(records_, [&](const Record& record) {
      return record.type.find(word) != std::string::npos;
    });
    return found != records_.end() ? std::string_view(found->type) : "";
  }

  /// The nearest record of `type` before the links, or else after, in lower case.
  [[nodiscard]] std::string description(std::string_view type) const {
    return lower_case(as_written(type));
  }

  /// An element of that record, in the case that it has there.
  [[nodiscard]] std::string element(std::string_view type, std::string_view name) const {
    const std::string text = as_written(type);
    const std::string lower = lower_case(text);
    const std::string_view value = xml_value(lower, name);
    return value.empty() ? "" : text.substr(value.data() - lower.data(), value.size());
  }

  /// A checksum follows its field, so one in front may be another field's.
  [[nodiscard]] std::string checksum() const {
    const bool alone = std::ranges::count_if(records_, is_field) == 1;
    return lower_case(alone ? as_written("scidac-checksum") : following("scidac-checksum"));
  }

private:
  static bool is_field(const Record& record) { return record.type.ends_with("-binary-data"); }

  [[nodiscard]] std::string as_written(std::string_view type) const {
    for (std::ptrdiff_t i = data_ - 1; i >= 0; --i) {
      if (records_[i].type == type) {
        return text_of(records_[i]);
      }
    }
    return following(type);
  }

  [[nodiscard]] std::string following(std::string_view type) const {
    for (std::size_t i = data_ + 1; i < records_.size() && !is_field(records_[i]); ++i) {
      if (records_[i].type == type) {
        return text_of(records_[i]);
      }
    }
    return "";
  }

  [[nodiscard]] std::string text_of(const Record& record) const {
    require_of(*file_, record.length <= max_text, "its LIME record ", record.type,
               " is longer than the limit of ", max_text, " bytes");
    return bytes_at(*file_, record.offset, record.length);
  }

  const File* file_;
  Records records_;
  std::ptrdiff_t data_ = 0;
};

std::optional<Extents> stated_extents(const File& file, std::string_view ildg,
                                      std::string_view scidac) {
  constexpr std::array keys{"lx", "ly", "lz", "lt"};
  std::string_view dims = xml_value(scidac, "dims");
  std::array<std::string_view, 4> words{};
  for (int mu = 0; mu < 4; ++mu) {
    const std::string_view dim = take_word(dims);
    words[mu] = xml_value(ildg, keys[mu]);
    words[mu] = words[mu].empty() ? dim : words[mu];
  }
  if (std::ranges::all_of(words, &std::string_view::empty)) {
    return {};
  }
  require_of(file, dims.empty(), "its lattice has more than four dimensions");
  std::array<std::int64_t, 4> extents{};
  for (int mu = 0; mu < 4; ++mu) {
    extents[mu] = whole_number(file, concat("extent ", keys[mu]), words[mu]);
  }
  return checked_extents(file, extents);
}

/// Those that the records allow.
std::vector<Precision> stated_precisions(const File& file, std::string_view ildg,
                                         std::string_view scidac) {
  std::string_view word = xml_value(ildg, "precision");
  word = word.empty() ? xml_value(scidac, "precision") : word;
  if (word.empty()) {
    return {Precision::f64, Precision::f32};
  }
  const bool single = word == "32" || word == "f";
  require_of(file, single || word == "64" || word == "d", "its precision is ", shown(word),
             ", but must be 32, 64, F or D");
  return {single ? Precision::f32 : Precision::f64};
}

void require_su3(const File& file, std::string_view ildg, std::string_view scidac) {
  const std::string_view field = xml_value(ildg, "field");
  require_of(file, field.empty() || field == "su3gauge", "its field is ", shown(field),
             ", but must be su3gauge");
  const std::string_view colours = xml_value(scidac, "colors");
  require_of(file, !field.empty() || colours.empty() || colours == "3", "its field has ",
             shown(colours), " colours, but must have 3");
}

/// L^4, with L as near as can be to what fills `bytes`.
Extents hypercube(const GaugeLayout& layout, std::int64_t bytes) {
  const double side = std::pow(static_cast<double>(bytes) / layout.site_bytes(), 0.25);
  const int extent = std::clamp(static_cast<int>(std::lround(side)), 1, 1 << 10);
  return {extent, extent, extent, extent};
}

int stated_rows(const File& file, std::string_view ildg) {
  const std::string_view rows = xml_value(ildg, "rows");
  require_of(file, rows.empty() || rows == "2" || rows == "3", "its links have ", shown(rows),
             " rows, but must have 2 or 3");
  return rows == "2" ? 2 : 3;
}

/// QIO's other forms store the sites in the order of a list.
void require_single_file(const File& file, const LimeMessage& message) {
  const std::string form = message.element("scidac-private-file-xml", "volfmt");
  const char* name = form == "1" ? "multifile" : "partfile";
  require_of(file, message.type_with("scidac-sitelist").empty(), "it is one volume of a QIO ",
             form.empty() ? "partfile or multifile" : name,
             " set; QIO's converters can make a single file of all");
}

/// For data that are not as long as links would be.
void refuse_other_field(const File& file, const LimeMessage& message) {
  const std::string type = message.element("scidac-private-record-xml", "datatype");
  const std::string count = message.element("scidac-private-record-xml", "datacount");
  const bool has_matrices = lower_case(type).find("matrix") != std::string::npos;
  require_of(file, type.empty() || (has_matrices && (count.empty() || count == "4")),
             "its datatype is ", shown(type), ", with the datacount ", shown(count),
             ", and links are four colour matrices a site");
  for (const std::string_view kind : {"propagator", "source", "eigenvector"}) {
    const std::string field = message.element(concat("etmc-", kind, "-format"), "field");
    require_of(file, message.type_with(kind).empty(), "it holds a quark ", kind,
               field.empty() ? "" : " of the field " + shown(field), ", and no links");
  }
}

GaugeHeader links_of(const File& file, const LimeMessage& message,
                     const std::optional<Extents>& given) {
  require_single_file(file, message);
  const std::string ildg = message.description("ildg-format");
  const std::string record = message.description("scidac-private-record-xml");
  require_su3(file, ildg, record);
  const auto stated = stated_extents(file, ildg, message.description("scidac-private-file-xml"));
  std::optional<Extents> extents = stated;
  if (!stated && given) {
    const auto [x, y, z, t] = *given;
    extents = checked_extents(file, {x, y, z, t}, "it is to have");
  }
  const Record& data = message.data();
  const bool is_ildg = data.type.starts_with("ildg");
  GaugeLayout layout{is_ildg ? GaugeFormat::ildg : GaugeFormat::scidac,
                     {},
                     Precision::f64,
                     std::endian::big,
                     data.offset,
                     stated_rows(file, ildg)};
  for (const Precision precision : stated_precisions(file, ildg, record)) {
    layout.precision = precision;
    layout.extents = extents.value_or(hypercube(layout, data.length));
    // L^3 x 2L in f32 is as long as L^4 in f64, so a guess must look like links too.
    if (layout.bytes() == data.length && (extents || unitary_share(file, layout) > 0.5)) {
      return {.readings = {layout}, .guessed_extents = !extents};
    }
  }
  refuse_other_field(file, message);
  require_of(file, extents.has_value(), "no LIME record gives its extents, and its ", data.length,
             " bytes are not the links of a lattice L^4; give them with --lattice, or in the "
             "library's options");
  require_of(file, stated.has_value(), "its ", data.length, " bytes are not the links of ",
             join(layout.extents, "x"), " sites");
  require_link_bytes(file, is_ildg ? "ILDG" : "SciDAC", layout, data.length); // as they do not fit
  return {{layout}};
}

/// tmLQCD writes "plaquette = value", or the same as XML.
std::string_view plaquette_in(std::string_view info) {
  constexpr std::string_view key = "plaquette";
  if (const std::size_t at = info.find(key); at != std::string_view::npos) {
    if (std::string_view rest = trimmed(info.substr(at + key.size())); rest.starts_with('=')) {
      rest = rest.substr(1, rest.find_first_of("\r\n<") - 1);
      return take_word(rest);
    }
  }
  return xml_value(info, key);
}

} // namespace

std::optional<GaugeHeader> lime_header(const File& file, std::string_view start,
                                       const std::optional<Extents>& given) {
  if (!start.starts_with(lime_magic)) {
    return {};
  }
  const LimeMessage message(file);
  GaugeHeader header = links_of(file, message, given);
  header.plaquette = stated_mean(plaquette_in(message.description("xlf-info")));
  const std::string sums = message.checksum();
  const std::string_view a = xml_value(sums, "suma");
  const std::string_view b = xml_value(sums, "sumb");
  if (!a.empty() || !b.empty()) {
    header.checksum = stated_checksum(a) + " " + stated_checksum(b);
  }
  return header;
}

} // namespace halograph::detail
