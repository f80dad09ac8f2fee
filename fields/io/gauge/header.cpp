#include "fields/io/gauge/header.hpp"

#include "fields/io/gauge/link_sums.hpp"

namespace halograph::detail {
namespace {

constexpr std::int64_t start_bytes = 256;

/// Whether a few sites make more sense by reading `a` than by `b`.
bool is_likelier(const File& file, const GaugeLayout& a, const GaugeLayout& b) {
  if (a.order != b.order) {
    return unitary_share(file, a) > unitary_share(file, b);
  }
  return sample_plaquette(file, a) > sample_plaquette(file, b) + telling_plaquette_gap;
}

void refuse_other_kinds(const File& file, std::string_view start) {
  using namespace std::string_view_literals;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> packers{
      {{"\x1f\x8b", "gzip"},
       {"BZh", "bzip2"},
       {"\xfd\x37zXZ\0"sv, "xz"},
       {"\x28\xb5\x2f\xfd", "zstd"},
       {"PK\3\4", "zip"}}};
  require_of(file, !start.empty(), "it is empty");
  for (const auto& [magic, packer] : packers) {
    require_of(file, !start.starts_with(magic), "it is compressed with ", packer,
               "; unpack it first");
  }
}

} // namespace

GaugeHeader read_gauge_header(const File& file) {
  const std::string start = bytes_at(file, 0, start_bytes);
  refuse_other_kinds(file, start);
  for (const auto parse : {nersc_header, lime_header, milc_header, bare_header}) {
    if (auto header = parse(file, start)) {
      auto& readings = header->readings;
      if (readings.size() == 2 && is_likelier(file, readings[1], readings[0])) {
        std::swap(readings[0], readings[1]);
      }
      return *header;
    }
  }
  throw InvalidArgument(concat(file.label(), start.size() < start_bytes ? ": cut short, or" : ":",
                               " not a gauge file in a known format: NERSC, ILDG, SciDAC, MILC, "
                               "openQCD or DDalphaAMG"));
}

} // namespace halograph::detail
