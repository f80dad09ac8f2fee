#include "fields/io/gauge/link_sums.hpp"

#include "fields/io/gauge/links.hpp"

#include <zlib.h>

#include <algorithm>
#include <cmath>

namespace halograph::detail {
namespace {

constexpr std::int64_t max_block = 1 << 14; // sites, of 576 bytes each
constexpr std::int64_t sample_sites = 256;

/// Nearly a cube, for a small halo, but long in the file's fastest dimension, for long reads.
Extents block_extents(const GaugeLayout& layout, std::int64_t max_sites) {
  const int fastest = layout.format == GaugeFormat::openqcd ? 2 : 0;
  Extents block = layout.extents;
  const auto excess = [&](int mu) {
    return block[mu] == 1 ? -1 : block[mu] / (mu == fastest ? 16 : 1);
  };
  while (volume(block) > max_sites) {
    int& longest = block[std::ranges::max({3, 2, 1, 0}, {}, excess)];
    longest = (longest + 1) / 2;
  }
  return block;
}

ColourMatrix<double> link_of(const GaugeNumber* site, int mu) {
  ColourMatrix<double> u{};
  std::transform(site + mu * link_numbers, site + (mu + 1) * link_numbers, u.begin(),
                 [](GaugeNumber z) { return Scalar{z.real(), z.imag()}; });
  return u;
}

/// The sum over the six planes of Re tr U_mu(x) U_nu(x + mu) (U_nu(x) U_mu(x + nu))^+.
double plaquettes_at(const GaugeNumber* here, const std::array<const GaugeNumber*, 4>& ahead) {
  double sum = 0;
  for (int mu = 0; mu < 4; ++mu) {
    for (int nu = 0; nu < mu; ++nu) {
      const ColourMatrix<double> a = product(link_of(here, mu), link_of(ahead[mu], nu));
      const ColourMatrix<double> b = product(link_of(here, nu), link_of(ahead[nu], mu));
      for (int i = 0; i < link_numbers; ++i) {
        sum += a[i].re * b[i].re + a[i].im * b[i].im;
      }
    }
  }
  return sum;
}

void add_checksum(const GaugeLayout& layout, std::int64_t site, std::span<const std::byte> bytes,
                  LinkSums& sums) {
  const auto add_rotated = [&](std::uint32_t word, std::int64_t index) {
    sums.rotated[0] ^= std::rotl(word, static_cast<int>(index % 29));
    sums.rotated[1] ^= std::rotl(word, static_cast<int>(index % 31));
  };
  const std::int64_t words = std::ssize(bytes) / 4;
  const auto word = [&](std::int64_t i) {
    return load<std::uint32_t>(&bytes[4 * i], layout.order);
  };
  if (layout.format == GaugeFormat::nersc) {
    for (std::int64_t i = 0; i < words; ++i) {
      sums.word_sum += word(i);
    }
  } else if (layout.format == GaugeFormat::milc) {
    for (std::int64_t i = 0; i < words; ++i) {
      add_rotated(word(i), site * words + i);
    }
  } else if (layout.format != GaugeFormat::ddalphaamg) {
    const auto crc = ::crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    add_rotated(static_cast<std::uint32_t>(crc), site);
  }
}

LinkSums sum_block(const File& file, const GaugeLayout& layout, const Box& block,
                   std::vector<GaugeNumber>& links) {
  const Box whole{.extents = layout.extents};
  const SiteWindow own(block, layout.extents);
  const SiteWindow window = own.grown();
  LinkSums sums;
  links.resize(window.sites() * gauge_site_numbers);
  read_links(file, layout, window, links, [&](const Extents& at, std::span<const std::byte> bytes) {
    if (own.find(at) >= 0) {
      add_checksum(layout, index_in(whole, at), bytes, sums);
    }
  });
  for (std::int64_t site = 0; site < own.sites(); ++site) {
    const Extents at = coordinates_in(block, site);
    const GaugeNumber* here = &links[window.find(at) * gauge_site_numbers];
    std::array<const GaugeNumber*, 4> ahead{};
    double traces = 0;
    for (int mu = 0; mu < 4; ++mu) {
      Extents next = at;
      ++next[mu];
      ahead[mu] = &links[window.find(next) * gauge_site_numbers];
      const GaugeNumber* u = here + mu * link_numbers;
      traces += u[0].real() + u[4].real() + u[8].real();
    }
    const double plaquettes = plaquettes_at(here, ahead);
    sums.plaquettes.add({plaquettes});
    sums.traces.add({traces});
    // Every number of the site is a factor in its plaquettes.
    const auto finite = [](GaugeNumber z) { return is_finite(Scalar{z.real(), z.imag()}); };
    if (!std::isfinite(plaquettes) && !std::all_of(here, here + gauge_site_numbers, finite)) {
      sums.first_not_finite = std::min(sums.first_not_finite, index_in(whole, at));
    }
  }
  return sums;
}

} // namespace

void LongSum::add(const LongSum& other) {
  const double sum = high + other.high; // Knuth's two-sum
  const double taken = sum - high;
  low += (high - (sum - taken)) + (other.high - taken) + other.low;
  high = sum;
}

void LinkSums::add(const LinkSums& other) {
  plaquettes.add(other.plaquettes);
  traces.add(other.traces);
  word_sum += other.word_sum;
  rotated = {rotated[0] ^ other.rotated[0], rotated[1] ^ other.rotated[1]};
  first_not_finite = std::min(first_not_finite, other.first_not_finite);
}

double LinkSums::plaquette(const GaugeLayout& layout) const {
  return plaquettes.value() / static_cast<double>(6 * 3 * volume(layout.extents));
}

double LinkSums::link_trace(const GaugeLayout& layout) const {
  return traces.value() / static_cast<double>(4 * 3 * volume(layout.extents));
}

std::string LinkSums::checksum(const GaugeLayout& layout) const {
  return layout.format == GaugeFormat::nersc
             ? checksum_text(word_sum)
             : checksum_text(rotated[0]) + " " + checksum_text(rotated[1]);
}

LinkSums sum_links(const File& file, const GaugeLayout& layout, int part, int parts) {
  // A small lattice is shared out too.
  const Extents block =
      block_extents(layout, std::clamp<std::int64_t>(volume(layout.extents) / 32, 8, max_block));
  Box grid;
  for (int mu = 0; mu < 4; ++mu) {
    grid.extents[mu] = (layout.extents[mu] + block[mu] - 1) / block[mu];
  }
  const std::int64_t blocks = volume(grid.extents);
  LinkSums sums;
  std::vector<GaugeNumber> links;
  for (std::int64_t i = blocks * part / parts; i < blocks * (part + 1) / parts; ++i) {
    Box box{.origin = coordinates_in(grid, i)};
    for (int mu = 0; mu < 4; ++mu) {
      box.origin[mu] *= block[mu];
      box.extents[mu] = std::min(block[mu], layout.extents[mu] - box.origin[mu]);
    }
    sums.add(sum_block(file, layout, box, links));
  }
  return sums;
}

double sample_plaquette(const File& file, const GaugeLayout& layout) {
  const Box box{.extents = block_extents(layout, sample_sites)};
  std::vector<GaugeNumber> links;
  return sum_block(file, layout, box, links).plaquettes.value() /
         static_cast<double>(6 * 3 * volume(box.extents));
}

double unitary_share(const File& file, const GaugeLayout& layout) {
  const SiteWindow window({.extents = block_extents(layout, sample_sites)}, layout.extents);
  std::vector<GaugeNumber> links(window.sites() * gauge_site_numbers);
  read_links(file, layout, window, links);
  double good = 0;
  for (std::size_t i = 0; i < links.size(); i += 3) {
    const double norm = std::norm(links[i]) + std::norm(links[i + 1]) + std::norm(links[i + 2]);
    good += std::abs(norm - 1) < 1e-4 ? 3 : 0;
  }
  return good / static_cast<double>(links.size());
}

} // namespace halograph::detail
