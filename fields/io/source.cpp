#include "fields/io/npy_file.hpp"
#include "fields/io/source_state.hpp"
#include "fields/layout/formats.hpp"
#include "graph/util/text.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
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

/// The lattice whose axes begin at `first` in a file's shape.
Extents extents_in(const std::string& name, const Shape& shape, std::size_t first) {
  require(std::ranges::max(shape) <= INT_MAX, name, ": its shape is too large");
  const auto axis = [&](std::size_t i) { return static_cast<int>(shape[first + i]); };
  return {axis(3), axis(2), axis(1), axis(0)};
}

SourceState from_file(const std::shared_ptr<const detail::NpyReader>& file, const std::string& name,
                      std::optional<std::int64_t> layer = {}) {
  const auto open = [=](const Lattice& lattice, const Shape& site) -> Source::Reader {
    Shape needed = detail::array_shape(lattice.extents(), site);
    if (layer) {
      needed.insert(needed.begin(), file->shape()[0]);
    }
    require_array_shape(name, file->shape(), needed);
    return [=](const Box& box, std::span<std::complex<double>> values) {
      file->read(box, values, layer);
    };
  };
  return {layer ? detail::concat(name, ", vector ", *layer) : name, open, {file, &file->file()}};
}

template <class Real>
SourceState from_memory(std::span<const std::complex<Real>> values) {
  const Precision precision = std::is_same_v<Real, double> ? Precision::f64 : Precision::f32;
  return {"the array", detail::GivenArray{values.data(), {.precision = precision}, values.size()}};
}

SourceState from_noise(const detail::Noise& noise) {
  require(std::isfinite(noise.amplitude), "amplitude is not finite");
  return {"the random field", noise};
}

} // namespace

Source::Source(const SourceState& state) : state_(std::make_shared<const SourceState>(state)) {}

Source Source::npy(const std::filesystem::path& path) {
  return Source(from_file(std::make_shared<const detail::NpyReader>(path), path));
}

Source Source::memory(std::span<const std::complex<double>> values) {
  return Source(from_memory(values));
}

Source Source::memory(std::span<const std::complex<float>> values) {
  return Source(from_memory(values));
}

Source Source::array(const void* data, const ArrayFormat& format) {
  return Source({"", detail::GivenArray{data, format}});
}

Source Source::function(std::string name, Reader reader) {
  require(reader != nullptr, "the reader of ", name, " is empty");
  const auto open = [reader = std::move(reader)](const Lattice& /*lattice*/,
                                                 const Shape& /*site*/) { return reader; };
  return Source({std::move(name), open});
}

Source Source::random(std::uint32_t seed, double amplitude) {
  return Source(from_noise({seed, amplitude}));
}

Source Source::random_symmetric(std::uint32_t seed, double amplitude) {
  return Source(from_noise({seed, amplitude, true}));
}

OperatorFiles open_operator(const std::filesystem::path& folder) {
  const std::string links = folder / "links.npy";
  const std::string clover = folder / "clover.npy";
  const Shape shape = detail::NpyReader(links).shape();
  require(shape.size() == 7 && shape[4] == detail::directions && shape[5] == shape[6] &&
              std::ranges::min(shape) >= 1,
          links, ": its shape is ", shape_text(shape), ", but must be (T, Z, Y, X, 8, N, N)");
  require(detail::is_valid_n(shape.back()), links, ": its shape has N = ", shape.back(),
          ", but N must be even and from 2 to ", detail::max_n);
  const Extents extents = extents_in(links, shape, 0);
  require_array_shape(clover, detail::NpyReader(clover).shape(),
                      detail::array_shape(extents, {shape[5], shape[5]}));
  return {extents, static_cast<int>(shape[5]), Source::npy(links), Source::npy(clover)};
}

VectorFile open_vectors(const std::filesystem::path& path) {
  constexpr std::int64_t max_vectors = 1 << 16;
  const std::string name = path;
  const auto file = std::make_shared<const detail::NpyReader>(path);
  const Shape& shape = file->shape();
  const bool stacked = shape.size() == 6;
  require((stacked || shape.size() == 5) && std::ranges::min(shape) >= 1, name, ": its shape is ",
          shape_text(shape), ", but must be (R, T, Z, Y, X, N) or (T, Z, Y, X, N)");
  require(detail::is_vector_n(shape.back()), name, ": its shape has N = ", shape.back(),
          ", but N must be 3, or even and from 2 to ", detail::max_vector_n);
  const std::int64_t count = stacked ? shape[0] : 1;
  require(count <= max_vectors, name, ": too large: the limit is ", max_vectors, " vectors");
  VectorFile opened{
      extents_in(name, shape, stacked ? 1 : 0), static_cast<int>(shape.back()), {}, stacked};
  for (std::int64_t i = 0; i < count; ++i) {
    opened.vectors.push_back(
        detail::make_source(from_file(file, name, stacked ? std::optional(i) : std::nullopt)));
  }
  return opened;
}

} // namespace halograph
