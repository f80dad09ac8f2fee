#include "fields/io/gauge/header.hpp"

#include "fields/io/gauge/link_sums.hpp"

namespace halograph::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::int64_t start_bytes = 512;
constexpr std::size_t shortest_gauge_file = 256;

struct Signature {
  std::string_view bytes;
  std::string_view what;
  std::size_t offset = 0;
  bool is_number = false; ///< which comes in either byte order
};

/// Files that are taken for gauge files, and are none that can be read.
constexpr std::array other_kinds{
    Signature{"\x1f\x8b", "compressed with gzip; unpack it first"},
    Signature{"BZh", "compressed with bzip2; unpack it first"},
    Signature{"\xfd\x37zXZ\0"sv, "compressed with xz; unpack it first"},
    Signature{"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
    Signature{"PK\3\4", "compressed with zip; unpack it first"},
    Signature{"ustar", "a tar archive; unpack it first", 257},
    Signature{"version https://git-lfs", "a Git LFS pointer; fetch the file that it stands for"},
    Signature{"\x89HDF\r\n\x1a\n", "an HDF5 file, which is not read"},
    Signature{"\x93NUMPY", "a NumPy .npy array, and no gauge file"},
    Signature{"\0\0\xe7\xda"sv, "in an older MILC format (59354); only version 5 is read", 0, true},
    Signature{"\0\0\xd1\x2a"sv, "in an older MILC format (53546); only version 5 is read", 0, true},
    Signature{"qbd4", "a field in Fermilab's format, which is not read", 0, true},
    Signature{"\0\0\x31\xed"sv, "a MILC Wilson propagator, and no gauge file", 0, true},
    Signature{"\0\0\xbc\xa3"sv, "a MILC Wilson propagator, and no gauge file", 0, true},
    Signature{"\0\0\x5a\xa9"sv, "a MILC staggered propagator, and no gauge file", 0, true}};

/// Whether a few sites make more sense by reading `a` than by `b`.
bool is_likelier(const File& file, const GaugeLayout& a, const GaugeLayout& b) {
  if (a.order != b.order) {
    return unitary_share(file, a) > unitary_share(file, b);
  }
  return sample_plaquette(file, a) > sample_plaquette(file, b) + telling_plaquette_gap;
}

void refuse_other_kinds(const File& file, std::string_view start) {
  require_of(file, !start.empty(), "it is empty");
  for (const auto& [bytes, what, offset, is_number] : other_kinds) {
    const std::string_view there = start.substr(std::min(offset, start.size()));
    const std::string reversed(bytes.rbegin(), bytes.rend());
    require_of(file, !there.starts_with(bytes) && !(is_number && there.starts_with(reversed)),
               "it is ", what);
  }
}

GaugeHeader parse_header(const File& file, const std::optional<Extents>& extents) {
  const std::string start = bytes_at(file, 0, start_bytes);
  std::optional<GaugeHeader> header = nersc_header(file, start);
  header = header ? header : lime_header(file, start, extents);
  header = header ? header : milc_header(file, start);
  if (!header) {
    refuse_other_kinds(file, start);
    header = bare_header(file, start);
  }
  if (!header) {
    throw InvalidArgument(concat(file.label(),
                                 start.size() < shortest_gauge_file ? ": cut short, or" : ":",
                                 " not a gauge file in a known format: NERSC, ILDG, SciDAC, MILC, "
                                 "openQCD or DDalphaAMG"));
  }
  return *header;
}

/// A checksum of bytes does not show their order.
void require_byte_order(const File& file, const GaugeLayout& layout) {
  const bool is_big = layout.order == std::endian::big;
  GaugeLayout swapped = layout;
  swapped.order = is_big ? std::endian::little : std::endian::big;
  require_of(file, unitary_share(file, layout) > 0.5 || unitary_share(file, swapped) <= 0.5,
             "its links are ", is_big ? "little" : "big",
             "-endian, but by its format or header "
             "they must be ",
             is_big ? "big" : "little", "-endian");
}

} // namespace

GaugeHeader read_gauge_header(const File& file, const std::optional<Extents>& extents) {
  GaugeHeader header = parse_header(file, extents);
  auto& readings = header.readings;
  if (readings.size() == 2 && is_likelier(file, readings[1], readings[0])) {
    std::swap(readings[0], readings[1]);
  }
  require_byte_order(file, readings[0]);
  return header;
}

} // namespace halograph::detail
