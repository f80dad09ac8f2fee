#include "fields/io/npy_file.hpp"
#include "fuzz/harness.hpp"

#include <numeric>

namespace halograph::test {
namespace {

using Values = std::vector<std::complex<double>>;

/// Reads the field whose axes begin at `first`: all of it, and then its last site.
void read_field(const detail::NpyReader& file, std::size_t first) {
  const detail::Shape& shape = file.shape();
  const auto axis = [&](std::size_t i) { return static_cast<int>(shape[first + i]); };
  const Extents extents{axis(3), axis(2), axis(1), axis(0)};
  const auto site_shape = std::span(shape).subspan(first + 4);
  const std::int64_t per_site =
      std::accumulate(site_shape.begin(), site_shape.end(), std::int64_t{1}, std::multiplies());
  const auto layer = first == 1 ? std::optional(shape[0] - 1) : std::nullopt;
  Values all(volume(extents) * per_site);
  file.read({.extents = extents}, all, layer);
  Values last(per_site);
  file.read({{extents[0] - 1, extents[1] - 1, extents[2] - 1, extents[3] - 1}, {1, 1, 1, 1}}, last,
            layer);
  check(std::ranges::equal(std::as_bytes(std::span(last)),
                           std::as_bytes(std::span(all).last(per_site))),
        "a box is a part of the field");
}

void read_npy(const std::string& path) {
  const detail::NpyReader file(path);
  // Only an array with the shape of some lattice is ever read.
  for (std::size_t first = 0; first < 2 && first + 4 <= file.shape().size(); ++first) {
    if (std::ranges::min(file.shape()) >= 1) {
      read_field(file, first);
    }
  }
}

} // namespace
} // namespace halograph::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  halograph::test::read_as_file({data, size}, halograph::test::read_npy);
  return 0;
}
