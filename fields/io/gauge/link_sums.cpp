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

/// The sum over the planes with nu < mu of Re tr U_mu(x) U_nu(x + mu) (U_nu(x) U_mu(x + nu))^+.
double plaquettes_at(const GaugeNumber* here, const std::array<const GaugeNumber*, 4>& ahead,
                     int mu) {
  double sum = 0;
  for (int nu = 0; nu < mu; ++nu) {
    const ColourMatrix<double> a = product(link_of(here, mu), link_of(ahead[mu], nu));
    const ColourMatrix<double> b = product(link_of(here, nu), link_of(ahead[nu], mu));
    for (int i = 0; i < link_numbers; ++i) {
      sum += a[i].re * b[i].re + a[i].im * b[i].im;
    }
  }
  return sum;
}

/// The largest element of U U^+ - 1.
double unitarity_error(const ColourMatrix<double>& u) {
  double largest2 = 0;
  for (int i = 0; i < 3; ++i) {
    for (int j = i; j < 3; ++j) {
      Scalar sum{i == j ? -1.0 : 0.0, 0};
      for (int k = 0; k < 3; ++k) {
        sum = sum + u[3 * i + k] * conj(u[3 * j + k]);
      }
      largest2 = std::max(largest2, abs2(sum));
    }
  }
  return std::sqrt(largest2);
}

/// Notes what is odd in the link U_mu of a site in slice `t`.
void inspect(const ColourMatrix<double>& u, int mu, int t, const GaugeLayout& layout,
             LinkSums& sums) {
  if (std::ranges::all_of(u, [](Scalar z) { return z.re == 0 && z.im == 0; })) {
    ++sums.zero_links;
    sums.zero_last_time_links += mu == 3 && t == layout.extents[3] - 1 ? 1 : 0;
    return;
  }
  sums.unitarity_error = std::max(sums.unitarity_error, unitarity_error(u));
  if (t == 0 && mu < 3) {
    for (const int i : {1, 2, 3, 5, 6, 7}) {
      sums.first_slice_off_diagonal =
          std::max(sums.first_slice_off_diagonal, std::sqrt(abs2(u[i])));
    }
  }
}

void add_checksum(const GaugeLayout& layout, std::int64_t site, std::span<const std::byte> bytes,
                  LinkSums& sums) {
  const auto add_rotated = [&](std::uint32_t word, std::int64_t index) {
    const std::uint32_t sign = word >> 31 != 0 ? ~0U : 0U; // which a signed shift brings in
    for (int i = 0; const int turn : {static_cast<int>(index % 29), static_cast<int>(index % 31)}) {
      sums.rotated[i] ^= std::rotl(word, turn);
      sums.signed_rotated[i++] ^= std::rotl(word, turn) | sign << turn;
    }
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
      inspect(link_of(here, mu), mu, at[3], layout, sums);
    }
    const double in_time = plaquettes_at(here, ahead, 3);
    const double plaquettes =
        plaquettes_at(here, ahead, 1) + plaquettes_at(here, ahead, 2) + in_time;
    if (at[3] == layout.extents[3] - 1) {
      sums.last_time_plaquettes.add({in_time});
    }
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
  for (int i = 0; i < 2; ++i) {
    rotated[i] ^= other.rotated[i];
    signed_rotated[i] ^= other.signed_rotated[i];
  }
  first_not_finite = std::min(first_not_finite, other.first_not_finite);
  zero_links += other.zero_links;
  unitarity_error = std::max(unitarity_error, other.unitarity_error);
  zero_last_time_links += other.zero_last_time_links;
  last_time_plaquettes.add(other.last_time_plaquettes);
  first_slice_off_diagonal = std::max(first_slice_off_diagonal, other.first_slice_off_diagonal);
}

double LinkSums::plaquette(const GaugeLayout& layout) const {
  return plaquettes.value() / static_cast<double>(6 * 3 * volume(layout.extents));
}

double LinkSums::link_trace(const GaugeLayout& layout) const {
  return traces.value() / static_cast<double>(4 * 3 * volume(layout.extents));
}

std::string LinkSums::checksum(const GaugeLayout& layout, std::string_view stated) const {
  if (layout.format == GaugeFormat::nersc) {
    return checksum_text(word_sum);
  }
  const auto text = [](auto pair) { return checksum_text(pair[0]) + " " + checksum_text(pair[1]); };
  const bool is_signed = layout.format == GaugeFormat::milc && text(signed_rotated) == stated;
  return text(is_signed ? signed_rotated : rotated);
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
