#include "fields/io/gauge_writer.hpp"

#include <zlib.h>

#include <algorithm>
#include <iomanip>
#include <random>
#include <sstream>

namespace halograph::test {
namespace {

using enum std::endian;
using Pairs = std::vector<std::pair<std::string, std::string>>;

Link operator*(const Link& a, const Link& b) {
  Link c{};
  for (int i = 0; i < 27; ++i) {
    c[i / 3] += a[i / 9 * 3 + i % 3] * b[i % 3 * 3 + i / 3 % 3];
  }
  return c;
}

Link adjoint(const Link& a) {
  Link b{};
  for (int i = 0; i < 9; ++i) {
    b[i] = std::conj(a[i % 3 * 3 + i / 3]);
  }
  return b;
}

double trace(const Link& a) {
  return (a[0] + a[4] + a[8]).real() / 3;
}

Site moved(Site at, int mu, int step) {
  at[mu] += step;
  return at;
}

/// A product of one matrix from each SU(2) subgroup.
Link random_link(std::mt19937& random, double roughness) {
  const auto part = [&] { return roughness * (static_cast<double>(random()) * 0x1p-31 - 1); };
  const Link one{1, 0, 0, 0, 1, 0, 0, 0, 1};
  Link u = one;
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    const std::complex<double> a{1 + part(), part()};
    const std::complex<double> b{part(), part()};
    const double length = std::sqrt(std::norm(a) + std::norm(b));
    Link factor = one;
    factor[4 * i] = a / length;
    factor[3 * i + j] = b / length;
    factor[3 * j + i] = -std::conj(b) / length;
    factor[4 * j] = std::conj(a) / length;
    u = u * factor;
  }
  return u;
}

std::string real_bytes(double value, const Storage& storage) {
  return storage.bits == 64
             ? encoded(std::bit_cast<std::uint64_t>(value), 8, storage.order)
             : encoded(std::bit_cast<std::uint32_t>(static_cast<float>(value)), 4, storage.order);
}

std::string link_bytes(const Link& u, const Storage& storage) {
  std::string bytes;
  for (int i = 0; i < 3 * storage.rows; ++i) {
    bytes += real_bytes(u[i].real(), storage) + real_bytes(u[i].imag(), storage);
  }
  return bytes;
}

std::string field_bytes(const Gauge& gauge, const Storage& storage,
                        const Site& directions = {0, 1, 2, 3}) {
  std::string bytes;
  for (const Site& at : gauge.sites()) {
    for (const int mu : directions) {
      bytes += link_bytes(gauge.link(at, mu), storage);
    }
  }
  return bytes;
}

std::vector<std::uint32_t> words_of(const std::string& bytes, std::endian order) {
  std::vector<std::uint32_t> words(bytes.size() / 4);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    words[i / 4] |= std::uint32_t{static_cast<unsigned char>(bytes[i])}
                    << 8 * (order == little ? i % 4 : 3 - i % 4);
  }
  return words;
}

std::uint32_t rotated_xor(const std::vector<std::uint32_t>& words, std::size_t period) {
  std::uint32_t sum = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    sum ^= std::rotl(words[i], static_cast<int>(i % period));
  }
  return sum;
}

std::string hex(std::uint32_t value) {
  std::ostringstream text;
  text << std::hex << value;
  return text.str();
}

std::string element(const std::string& name, const std::string& content) {
  return "<" + name + ">" + content + "</" + name + ">";
}

std::string document(const std::string& root, const std::string& content) {
  return R"(<?xml version="1.0" encoding="UTF-8"?>)" + element(root, content) + '\0';
}

std::string scidac_checksum(const std::string& data, int bits, int rows = 3) {
  const unsigned site = 3 * rows * bits;
  std::vector<std::uint32_t> crcs;
  for (std::size_t at = 0; at < data.size(); at += site) {
    crcs.push_back(
        static_cast<std::uint32_t>(::crc32(0, reinterpret_cast<const Bytef*>(&data[at]), site)));
  }
  return document("scidacChecksum", element("suma", hex(rotated_xor(crcs, 29))) +
                                        element("sumb", hex(rotated_xor(crcs, 31))));
}

std::string bare_header(const Gauge& gauge, const Site& axes) {
  std::string bytes;
  for (const int mu : axes) {
    bytes += encoded(gauge.extents()[mu], 4, little);
  }
  return bytes + real_bytes(3 * gauge.plaquette(), {64, little});
}

void set(Pairs& pairs, const std::string& key, const std::string& value) {
  const auto found = std::ranges::find(pairs, key, &Pairs::value_type::first);
  if (found == pairs.end()) {
    pairs.emplace(pairs.begin(), key, value);
  } else {
    found->second = value;
  }
}

} // namespace

Gauge::Gauge(const Site& extents, double roughness)
    : extents_(extents),
      links_(std::size_t{4} * extents[0] * extents[1] * extents[2] * extents[3]) {
  std::mt19937 random(7); // NOLINT(*-seed): fixed, so that all ranks have the same field
  std::ranges::generate(links_, [&] { return random_link(random, roughness); });
  for (const Site& at : sites()) {
    const Link g = random_link(random, 10 * roughness);
    for (int mu = 0; mu < 4; ++mu) {
      link(at, mu) = g * link(at, mu);
      link(moved(at, mu, -1), mu) = link(moved(at, mu, -1), mu) * adjoint(g);
    }
  }
}

std::size_t Gauge::index(const Site& at, int mu) const {
  std::size_t site = 0;
  for (int nu = 3; nu >= 0; --nu) {
    site = site * extents_[nu] + (at[nu] + extents_[nu]) % extents_[nu];
  }
  return 4 * site + mu;
}

std::vector<Site> Gauge::sites() const {
  std::vector<Site> all(links_.size() / 4);
  for (int i = 0; i < std::ssize(all); ++i) {
    for (int mu = 0, rest = i; mu < 4; rest /= extents_[mu++]) {
      all[i][mu] = rest % extents_[mu];
    }
  }
  return all;
}

double Gauge::plaquette() const {
  double sum = 0;
  for (const Site& x : sites()) {
    for (int mu = 0; mu < 4; ++mu) {
      for (int nu = 0; nu < mu; ++nu) {
        sum += trace(link(x, mu) * link(moved(x, mu, 1), nu) * adjoint(link(moved(x, nu, 1), mu)) *
                     adjoint(link(x, nu)));
      }
    }
  }
  return sum / (1.5 * static_cast<double>(links_.size()));
}

double Gauge::link_trace() const {
  double sum = 0;
  for (const Link& u : links_) {
    sum += trace(u);
  }
  return sum / static_cast<double>(links_.size());
}

Nersc::Nersc(const Gauge& gauge, const Storage& storage) : data(field_bytes(gauge, storage)) {
  std::uint32_t sum = 0;
  for (const std::uint32_t word : words_of(data, storage.order)) {
    sum += word;
  }
  lines = {{"DATATYPE", storage.rows == 2 ? "4D_SU3_GAUGE" : "4D_SU3_GAUGE_3x3"},
           {"CHECKSUM", hex(sum)},
           {"PLAQUETTE", decimal(gauge.plaquette(), 10)},
           {"LINK_TRACE", decimal(gauge.link_trace(), 10)},
           {"FLOATING_POINT",
            "IEEE" + std::to_string(storage.bits) + (storage.order == big ? "BIG" : "LITTLE")}};
  for (int mu = 0; mu < 4; ++mu) {
    lines.emplace_back("DIMENSION_" + std::to_string(mu + 1), std::to_string(gauge.extents()[mu]));
  }
}

Nersc Nersc::with(const std::string& key, const std::string& value) const {
  Nersc copy = *this;
  set(copy.lines, key, value);
  return copy;
}

Nersc Nersc::without(const std::string& key) const {
  Nersc copy = *this;
  std::erase_if(copy.lines, [&](const auto& line) { return line.first == key; });
  return copy;
}

std::string Nersc::bytes(const std::string& equals, const std::string& line_end) const {
  std::string text = "BEGIN_HEADER" + line_end;
  for (const auto& [key, value] : lines) {
    text.append(key).append(equals).append(value).append(line_end);
  }
  return text + "END_HEADER" + line_end + data;
}

Lime Lime::scidac(const Gauge& gauge, int bits) {
  const std::string data = field_bytes(gauge, {bits});
  std::string dims;
  for (const int extent : gauge.extents()) {
    dims += std::to_string(extent) + " ";
  }
  const std::string record = element("precision", bits == 32 ? "F" : "D") + element("colors", "3");
  return {{{"scidac-private-file-xml", document("scidacFile", element("dims", dims))},
           {"scidac-private-record-xml", document("scidacRecord", record)},
           {"scidac-binary-data", data},
           {"scidac-checksum", scidac_checksum(data, bits)}}};
}

Lime Lime::ildg(const Gauge& gauge, int bits, std::endian order, int rows) {
  const std::string data = field_bytes(gauge, {bits, order, rows});
  std::string format = element("field", "su3gauge") + element("precision", std::to_string(bits));
  format += rows == 3 ? "" : element("rows", std::to_string(rows));
  for (int mu = 0; mu < 4; ++mu) {
    format += element({'l', "xyzt"[mu]}, std::to_string(gauge.extents()[mu]));
  }
  return {{{"ildg-format", document("ildgFormat", format)},
           {"ildg-binary-data", data},
           {"scidac-checksum", scidac_checksum(data, bits, rows)}}};
}

Lime Lime::with(const std::string& type, const std::string& payload) const {
  Lime copy = *this;
  set(copy.records, type, payload);
  return copy;
}

Lime Lime::without(const std::string& type) const {
  Lime copy = *this;
  std::erase_if(copy.records, [&](const auto& record) { return record.first == type; });
  return copy;
}

std::string Lime::bytes() const {
  std::string all;
  for (const auto& [type, payload] : records) {
    all += encoded(0x456789ab0001c000, 8, big) + encoded(payload.size(), 8, big);
    all.append(type).append(128 - type.size(), '\0');
    all.append(payload).append((8 - payload.size() % 8) % 8, '\0');
  }
  return all;
}

std::string milc_bytes(const Gauge& gauge, std::endian order, bool signed_sums) {
  const std::string data = field_bytes(gauge, {32, order});
  std::string bytes = encoded(20103, 4, order);
  for (const int extent : gauge.extents()) {
    bytes += encoded(extent, 4, order);
  }
  bytes.append(64 + 4, '\0'); // the time stamp, and natural order
  for (const std::size_t period : {29, 31}) {
    std::int64_t sum = 0;
    for (std::size_t i = 0; const std::uint32_t word : words_of(data, order)) {
      const std::int64_t wide = signed_sums ? std::int64_t{static_cast<std::int32_t>(word)} : word;
      sum ^= wide << i % period | wide >> (32 - i % period);
      ++i;
    }
    bytes += encoded(sum, 4, order);
  }
  return bytes + data;
}

std::string openqcd_bytes(const Gauge& gauge) {
  std::vector<Site> sites = gauge.sites();
  std::erase_if(sites, [](const Site& x) { return (x[0] + x[1] + x[2] + x[3]) % 2 == 0; });
  std::ranges::sort(sites, {}, [](const Site& x) { return Site{x[3], x[0], x[1], x[2]}; });
  std::string bytes = bare_header(gauge, {3, 0, 1, 2});
  for (const Site& x : sites) {
    for (const int mu : {3, 0, 1, 2}) {
      bytes += link_bytes(gauge.link(x, mu), {64, little});
      bytes += link_bytes(gauge.link(moved(x, mu, -1), mu), {64, little});
    }
  }
  return bytes;
}

std::string ddalphaamg_bytes(const Gauge& gauge) {
  return bare_header(gauge, {3, 2, 1, 0}) + field_bytes(gauge, {64, little}, {3, 2, 1, 0});
}

std::string encoded(std::uint64_t value, int bytes, std::endian order) {
  std::string text;
  for (int i = 0; i < bytes; ++i) {
    text += static_cast<char>(value >> 8 * (order == little ? i : bytes - 1 - i));
  }
  return text;
}

std::string decimal(double value, int digits) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(digits) << value;
  return text.str();
}

} // namespace halograph::test
