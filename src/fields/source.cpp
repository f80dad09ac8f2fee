#include "fields/boxes.hpp"
#include "fields/formats.hpp"
#include "fields/npy_file.hpp"
#include "fields/source_state.hpp"
#include "graph/text.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>
#include <utility>

namespace halograph {
namespace {

using detail::require;
using detail::Shape;
using detail::shape_text;
using detail::SourceState;

void require_array_shape(const std::string& name, const Shape& has, const Shape& needed) {
  require(has == needed, name, ": its shape is ", shape_text(has), ", but must be ",
          shape_text(needed));
}

template <class Real>
SourceState from_memory(std::span<const std::complex<Real>> array) {
  const auto open = [array](const Lattice& lattice, const Shape& site) -> Source::Reader {
    const std::int64_t per_site =
        std::reduce(site.begin(), site.end(), std::int64_t{1}, std::multiplies{});
    const Box local = lattice.local_box();
    require(std::ssize(array) == volume(local.extents) * per_site, "the array has ", array.size(),
            " numbers, but this rank's sites hold ", volume(local.extents) * per_site);
    return [=](const Box& box, std::span<std::complex<double>> values) {
      detail::for_each_run(box, local, [&](detail::SiteRun run) {
        std::copy_n(array.begin() + run.outer * per_site, run.length * per_site,
                    values.begin() + run.inner * per_site);
      });
    };
  };
  return {"the array", open};
}

} // namespace

Source::Source(SourceState state) : state_(std::make_shared<const SourceState>(std::move(state))) {}

Source Source::npy(const std::filesystem::path& path) {
  const auto file = std::make_shared<const detail::NpyReader>(path);
  const auto open = [=](const Lattice& lattice, const Shape& site) -> Reader {
    require_array_shape(path, file->shape(), detail::array_shape(lattice.extents(), site));
    return [=](const Box& box, std::span<std::complex<double>> values) { file->read(box, values); };
  };
  return Source({path, open});
}

Source Source::memory(std::span<const std::complex<double>> values) {
  return Source(from_memory(values));
}

Source Source::memory(std::span<const std::complex<float>> values) {
  return Source(from_memory(values));
}

Source Source::function(std::string name, Reader reader) {
  require(reader != nullptr, "the reader of ", name, " is empty");
  const auto open = [reader = std::move(reader)](const Lattice& /*lattice*/,
                                                 const Shape& /*site*/) { return reader; };
  return Source({std::move(name), open});
}

Source Source::random(std::uint32_t seed, double amplitude) {
  require(std::isfinite(amplitude), "amplitude is not finite");
  return Source({"the random field", detail::Noise{seed, amplitude}});
}

OperatorFiles open_operator(const std::filesystem::path& folder) {
  const std::string links = folder / "links.npy";
  const std::string clover = folder / "clover.npy";
  const Shape shape = detail::NpyReader(links).shape();
  require(shape.size() == 7 && shape[4] == detail::directions && shape[5] == shape[6] &&
              std::ranges::min(shape) >= 1,
          links, ": its shape is ", shape_text(shape), ", but must be (T, Z, Y, X, 8, N, N)");
  require(detail::is_valid_n(shape[5]), links, ": its shape has N = ", shape[5],
          ", but N must be even and from 2 to ", detail::max_n);
  require(std::ranges::max(shape) <= INT_MAX, links, ": its shape is too large");
  const auto axis = [&](std::size_t i) { return static_cast<int>(shape[i]); };
  const Extents extents{axis(3), axis(2), axis(1), axis(0)};
  require_array_shape(clover, detail::NpyReader(clover).shape(),
                      detail::array_shape(extents, {shape[5], shape[5]}));
  return {extents, axis(5), Source::npy(links), Source::npy(clover)};
}

} // namespace halograph
