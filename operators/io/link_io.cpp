#include <halograph/operators/link_io.hpp>

#include "codelets/reorder/reorder.hpp"
#include "fields/io/npy_file.hpp"
#include "fields/layout/spin.hpp"
#include "operators/io/checked_source.hpp"

namespace halograph {
namespace {

constexpr detail::SiteShape gauge_site{detail::colours, detail::dimensions};

/// What gives a chunk the links, from a copy that it holds.
detail::ChunkWork loader_of(const Lattice& lattice, const detail::CheckedSource& links) {
  const Vector copy(lattice, {.n = numbers_of(gauge_site)});
  links.feed([&](std::size_t domain, const detail::StagedChunk& chunk) {
    return store_vector_codelet(chunk, copy.buffers()[domain], copy.shape(), 0);
  });
  return [copy](std::size_t domain, const detail::StagedChunk& chunk) {
    return load_vector_codelet(chunk, copy.buffers()[domain], copy.shape(), 0);
  };
}

} // namespace

double export_links(const Lattice& lattice, const Source& links, void* data,
                    const ArrayFormat& format) {
  std::optional<detail::CallerArray> made;
  lattice.context().collectively([&] { made.emplace("data", data, format, lattice, gauge_site); });
  detail::CallerArray& array = made.value(); // NOLINT(bugprone-unchecked-optional-access)
  const detail::CheckedSource checked("links", links, lattice, gauge_site, Precision::f64);
  if (array.lacks_scale()) {
    array.scale_for(checked.largest());
  }
  stream_array(array, 0, detail::Flow::out, loader_of(lattice, checked));
  return array.format().largest;
}

void save_links(const Lattice& lattice, const Source& links, const std::filesystem::path& path) {
  const detail::NpyWriter writer(
      path, lattice.context(),
      detail::array_shape(lattice.extents(),
                          {detail::dimensions, detail::colours, detail::colours}),
      Precision::f64);
  const detail::ChunkWork loader =
      loader_of(lattice, {"links", links, lattice, gauge_site, Precision::f64});
  lattice.context().collectively([&] { write_sites(writer, lattice, gauge_site, loader); });
  detail::NpyWriter::commit({&writer});
}

} // namespace halograph
