#include "fields/io/npy_file.hpp"

#include "fields/geometry/boxes.hpp"

#include <fcntl.h>

#include <algorithm>

namespace halograph::detail {
namespace {

namespace fs = std::filesystem;

NpyHeader read_header(const File& file, const fs::path& path) {
  std::string start(std::min(static_cast<std::size_t>(file.size()), max_npy_header), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  try {
    return parse_npy_header(start, file.size());
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(path.string() + ": " + error.what());
  }
}

} // namespace

Shape array_shape(const Extents& lattice, const Shape& site) {
  Shape shape(lattice.rbegin(), lattice.rend());
  shape.insert(shape.end(), site.begin(), site.end());
  return shape;
}

NpyReader::NpyReader(const fs::path& path)
    : file_(path, O_RDONLY, path), header_(read_header(file_, path)),
      mapped_(header_.fortran_order ? file_.map() : nullptr) {}

void NpyReader::read(const Box& box, std::span<std::complex<double>> values,
                     std::optional<std::int64_t> layer) const {
  if (header_.fortran_order) {
    read_fortran(box, values, layer);
    return;
  }
  const auto axis = [&](std::size_t i) {
    return static_cast<int>(header_.shape[layer ? i + 1 : i]);
  };
  const Box whole{.extents = {axis(3), axis(2), axis(1), axis(0)}};
  const std::size_t per_site = values.size() / static_cast<std::size_t>(volume(box.extents));
  const std::size_t item = header_.type.bytes();
  std::vector<std::byte> raw;
  for_each_run(box, whole, [&](SiteRun run) {
    const auto part = values.subspan(static_cast<std::size_t>(run.inner) * per_site,
                                     static_cast<std::size_t>(run.length) * per_site);
    raw.resize(part.size() * item);
    const std::int64_t site = layer.value_or(0) * volume(whole.extents) + run.outer;
    file_.read(header_.data_offset + site * static_cast<std::int64_t>(per_site * item), raw);
    header_.type.decode(raw.data(), item, part);
  });
}

void NpyReader::read_fortran(const Box& box, std::span<std::complex<double>> values,
                             std::optional<std::int64_t> layer) const {
  const Shape shape(header_.shape.begin() + (layer ? 1 : 0), header_.shape.end());
  const auto item = static_cast<std::int64_t>(header_.type.bytes());
  const std::int64_t origin = header_.data_offset + layer.value_or(0) * item;
  Shape strides{layer ? item * header_.shape[0] : item};
  for (const std::int64_t extent : shape) {
    strides.push_back(strides.back() * extent);
  }
  Shape site_offsets;
  for (std::int64_t site = 0; site < volume(box.extents); ++site) {
    const Extents at = coordinates_in(box, site);
    site_offsets.push_back(origin + at[3] * strides[0] + at[2] * strides[1] + at[1] * strides[2] +
                           at[0] * strides[3]);
  }
  // The sites are the file's fastest axes, so they are the inner loop.
  const std::size_t per_site = values.size() / site_offsets.size();
  for (std::size_t entry = 0; entry < per_site; ++entry) {
    std::int64_t offset = 0;
    auto rest = static_cast<std::int64_t>(entry);
    for (std::size_t axis = shape.size() - 1; axis >= 4; --axis) {
      offset += rest % shape[axis] * strides[axis];
      rest /= shape[axis];
    }
    for (std::size_t site = 0; site < site_offsets.size(); ++site) {
      header_.type.decode(mapped_.get() + site_offsets[site] + offset, 0,
                          values.subspan(site * per_site + entry, 1));
    }
  }
}

NpyWriter::NpyWriter(const fs::path& path, Context context, const Shape& shape, Precision precision)
    : NpyWriter(path, std::move(context), precision,
                make_npy_header(shape, complex_bytes(precision))) {}

NpyWriter::NpyWriter(const fs::path& path, Context context, Precision precision,
                     const std::string& header)
    : precision_(precision), data_offset_(std::ssize(header)),
      draft_(path, std::move(context), header) {}

void NpyWriter::write(std::int64_t first, std::span<const std::complex<double>> values) const {
  std::vector<std::complex<float>> narrow;
  auto bytes = std::as_bytes(values);
  if (precision_ == Precision::f32) {
    narrow = std::vector<std::complex<float>>(values.begin(), values.end());
    bytes = std::as_bytes(std::span(narrow));
  }
  draft_.file().write(data_offset_ + first * complex_bytes(precision_), bytes);
}

void NpyWriter::commit(std::initializer_list<const NpyWriter*> writers) {
  std::vector<const SharedDraft*> drafts;
  for (const NpyWriter* writer : writers) {
    drafts.push_back(&writer->draft_);
  }
  SharedDraft::commit(drafts);
}

} // namespace halograph::detail
