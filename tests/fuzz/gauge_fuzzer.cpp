#include "fields/io/gauge/header.hpp"
#include "fields/io/gauge/links.hpp"
#include "fields/io/gauge/verification.hpp"
#include "fuzz/harness.hpp"

#include <fcntl.h>

#include <cmath>

namespace halograph::test {
namespace {

using detail::gauge_site_numbers;
using detail::GaugeLayout;
using Values = std::vector<std::complex<double>>;

Values links_in(const detail::File& file, const GaugeLayout& layout, const Box& box) {
  Values values(volume(box.extents) * gauge_site_numbers, std::nan(""));
  detail::read_tiled_links(file, layout, box, values);
  return values;
}

void read_gauge(const std::string& path) {
  const detail::File file(path, O_RDONLY, path);
  // For files that state none.
  const detail::GaugeHeader header = detail::read_gauge_header(
      file, file.size() % 16 == 0 ? std::optional(Extents{2, 1, 1, 2}) : std::nullopt);
  for (const GaugeLayout& layout : header.readings) {
    check(layout.offset > 0 && layout.offset + layout.bytes() <= file.size(), "the links fit");
  }
  const auto sums = [&](const GaugeLayout& layout) {
    detail::LinkSums total = detail::sum_links(file, layout, 0, 2);
    total.add(detail::sum_links(file, layout, 1, 2));
    return total;
  };
  const detail::GaugeVerification checked =
      verify_gauge(file, header, {.ignore_mismatch = true}, sums);
  const Box whole{.extents = checked.layout.extents};
  const Values all = links_in(file, checked.layout, whole);
  check(std::ranges::all_of(
            all, [](auto z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }),
        "accepted links are all written, and finite");

  const Box box{{1, 0, 3, 1}, {2, 1, 1, 3}};
  const Values part = links_in(file, checked.layout, box);
  for (std::int64_t site = 0; site < volume(box.extents); ++site) {
    Extents at = detail::coordinates_in(box, site);
    std::ranges::transform(at, whole.extents, at.begin(), std::modulus());
    check(
        std::ranges::equal(std::span(part).subspan(site * gauge_site_numbers, gauge_site_numbers),
                           std::span(all).subspan(detail::index_in(whole, at) * gauge_site_numbers,
                                                  gauge_site_numbers)),
        "a box is a part of the tiled field");
  }
  verify_gauge(file, header, {}, sums);
  check(checked.mismatches.empty(), "a mismatch is an error by default");
}

} // namespace
} // namespace halograph::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  halograph::test::read_as_file({data, size}, halograph::test::read_gauge);
  return 0;
}
