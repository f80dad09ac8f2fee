#pragma once

// Gauge files as their own programs write them. It shares no code with the readers.

#include <array>
#include <bit>
#include <complex>
#include <cstdint>
#include <string>
#include <vector>

namespace halograph::test {

using Site = std::array<int, 4>; ///< x, y, z, t
using Link = std::array<std::complex<double>, 9>;

/// Random SU(3) links in a random gauge. The smaller `roughness`, the nearer is the plaquette to 1.
class Gauge {
public:
  explicit Gauge(const Site& extents, double roughness = 0.4);

  [[nodiscard]] const Site& extents() const { return extents_; }
  [[nodiscard]] std::vector<Site> sites() const; ///< x fastest

  /// Periodic.
  [[nodiscard]] const Link& link(const Site& at, int mu) const { return links_[index(at, mu)]; }
  Link& link(const Site& at, int mu) { return links_[index(at, mu)]; }

  [[nodiscard]] double plaquette() const;
  [[nodiscard]] double link_trace() const;

private:
  [[nodiscard]] std::size_t index(const Site& at, int mu) const;

  Site extents_;
  std::vector<Link> links_;
};

struct Storage {
  int bits = 64;
  std::endian order = std::endian::big;
  int rows = 3;
};

/// The lines between BEGIN_HEADER and END_HEADER, and the links.
struct Nersc {
  explicit Nersc(const Gauge& gauge, const Storage& storage = {});

  [[nodiscard]] Nersc with(const std::string& key, const std::string& value) const;
  [[nodiscard]] Nersc without(const std::string& key) const;
  [[nodiscard]] std::string bytes(const std::string& equals = " = ",
                                  const std::string& line_end = "\n") const;

  std::vector<std::pair<std::string, std::string>> lines;
  std::string data;
};

/// LIME records: their types and payloads.
struct Lime {
  static Lime scidac(const Gauge& gauge, int bits);
  /// With no SciDAC record but the checksum.
  static Lime ildg(const Gauge& gauge, int bits, std::endian order = std::endian::big,
                   int rows = 3);

  /// Replaces the payload, or else adds the record in front.
  [[nodiscard]] Lime with(const std::string& type, const std::string& payload) const;
  [[nodiscard]] Lime without(const std::string& type) const;
  [[nodiscard]] std::string bytes() const;

  std::vector<std::pair<std::string, std::string>> records;
};

std::string milc_bytes(const Gauge& gauge, std::endian order, bool signed_sums = false);
std::string openqcd_bytes(const Gauge& gauge);
std::string ddalphaamg_bytes(const Gauge& gauge);

/// The low `bytes` bytes of `value`.
std::string encoded(std::uint64_t value, int bytes, std::endian order);

/// With `digits` digits after the point.
std::string decimal(double value, int digits);

} // namespace halograph::test
