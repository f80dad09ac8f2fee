#include <halograph/operators/vector_io.hpp>

#include "codelets/reorder/reorder.hpp"
#include "fields/geometry/boxes.hpp"
#include "fields/geometry/domains.hpp"
#include "fields/io/npy_file.hpp"
#include "fields/layout/site_arrays.hpp"
#include "fields/storage/vector_block.hpp"
#include "graph/context/storage.hpp"
#include "graph/util/text.hpp"
#include "operators/io/checked_source.hpp"

#include <halograph/operators/reductions.hpp>

#include <algorithm>
#include <cmath>

namespace halograph {
namespace {

using detail::CallerArray;
using detail::ChunkWork;
using detail::Flow;
using detail::require;
using detail::StagedChunk;
using Values = std::span<const std::complex<double>>;

ChunkWork moving(Flow flow, const Vector& vector, int source) {
  return [=, &vector](std::size_t domain, const StagedChunk& chunk) {
    const auto codelet =
        flow == Flow::in ? detail::store_vector_codelet : detail::load_vector_codelet;
    return codelet(chunk, vector.buffers()[domain], vector.shape(), source);
  };
}

/// The caller's array for one source of `vector`, or for all.
CallerArray array_for(const Vector& vector, const void* data, const ArrayFormat& format,
                      std::optional<int> source) {
  const VectorShape& shape = vector.shape();
  detail::require_source("source", source.value_or(0), shape);
  CallerArray array("data", data, format, vector.lattice(), {shape.n},
                    {shape.parity, source ? 1 : shape.sources});
  for (const Buffer& buffer : vector.buffers()) {
    require(!detail::storage_of(buffer).is_slot(), "a slot holds no values");
    require(!array.overlaps(detail::Region::of(buffer).bytes()),
            "data shares its values with vector");
  }
  return array;
}

void move_sources(Flow flow, const Vector& vector, const CallerArray& array,
                  std::optional<int> source) {
  for (int i = 0; i < (source ? 1 : vector.shape().sources); ++i) {
    stream_array(array, i, flow, moving(flow, vector, source.value_or(i)));
  }
}

} // namespace

void fill(const Vector& vector, const Source& source) {
  fill(vector, std::span(&source, 1));
}

void fill(const Vector& vector, std::span<const Source> sources) {
  const VectorShape& shape = vector.shape();
  require(std::ssize(sources) == shape.sources, "the vector has sources = ", shape.sources,
          ", but is given ", sources.size());
  std::vector<detail::CheckedSource> checked;
  checked.reserve(sources.size());
  for (const Source& source : sources) {
    checked.emplace_back("source", source, vector.lattice(), detail::SiteShape{shape.n},
                         shape.precision);
  }
  for (int i = 0; i < shape.sources; ++i) {
    checked[i].feed(moving(Flow::in, vector, i));
  }
}

void set_value(const Vector& vector, const Extents& site, int index, std::complex<double> value,
               int source) {
  const VectorShape& shape = vector.shape();
  const Lattice& lattice = vector.lattice();
  detail::require_source("source", source, shape);
  require(index >= 0 && index < shape.n, "index is ", index, ", but must be from 0 to ",
          shape.n - 1);
  require(detail::contains({.extents = lattice.extents()}, site), "the site ",
          detail::join(site, ","), " is outside the lattice ",
          detail::join(lattice.extents(), ","));
  const auto parity = static_cast<Parity>((site[0] ^ site[1] ^ site[2] ^ site[3]) & 1);
  require(shape.parity != detail::opposite(parity),
          "the vector does not hold the parity of the site ", detail::join(site, ","));
  for (std::size_t i = 0; i < vector.buffers().size(); ++i) {
    const detail::Domain& domain = detail::domains_of(lattice)[i];
    if (!detail::contains(domain.box, site)) {
      continue;
    }
    const auto local = static_cast<int>(detail::index_in(domain.box, site));
    const std::int64_t position =
        detail::position_in(domain.geometry, shape.parity, shape.sources, local, parity, source);
    detail::with_real(shape.precision, [&]<class Real>(Real) {
      const std::array number{std::complex<Real>(value)};
      vector.buffers()[i]
          .slice(static_cast<std::size_t>(position * shape.n + index) * sizeof number,
                 sizeof number)
          .write(std::span(number));
    });
  }
}

void import_vector(const Vector& vector, const void* data, const ArrayFormat& format,
                   std::optional<int> source) {
  const CallerArray array = array_for(vector, data, format, source);
  array.require_scale("data");
  move_sources(Flow::in, vector, array, source);
}

double export_vector(const Vector& vector, void* data, const ArrayFormat& format,
                     std::optional<int> source) {
  const bool measures = detail::is_fixed(format.precision) && format.largest == 0;
  std::vector<double> sizes = measures ? maximum(vector, Scope::global) : std::vector<double>();
  CallerArray array = array_for(vector, data, format, source);
  if (measures) {
    sizes = source ? std::vector{sizes[*source]} : sizes;
    require(std::ranges::all_of(sizes, [](double size) { return std::isfinite(size); }),
            "vector is not finite, so it has no scale in fixed point");
    array.scale_for(std::ranges::max(sizes));
  }
  move_sources(Flow::out, vector, array, source);
  return array.format().largest;
}

std::vector<std::complex<double>> local_values(const Vector& vector) {
  const Box local = vector.lattice().local_box();
  std::vector<std::complex<double>> all(
      static_cast<std::size_t>(volume(local.extents) * vector.shape().n * vector.shape().sources));
  const auto keep = [&](std::int64_t first, Values values) {
    std::ranges::copy(values, all.begin() + first);
  };
  for (int source = 0; source < vector.shape().sources; ++source) {
    stream_runs(vector.lattice(), {vector.shape().n}, local, source, keep,
                moving(Flow::out, vector, source));
  }
  return all;
}

VectorWriter::VectorWriter(const Lattice& lattice, const VectorShape& shape,
                           const std::filesystem::path& path, std::optional<int> count)
    : lattice_(lattice), shape_(shape), count_(count.value_or(1)) {
  lattice.context().require_same("numbers of vectors", detail::concat(count.value_or(0)));
  require(count_ >= 1, "count is ", count_, ", but must be positive");
  detail::validate(lattice, shape);
  detail::Shape axes = detail::array_shape(lattice.extents(), {shape.n});
  if (count) {
    axes.insert(axes.begin(), *count);
  }
  file_ = std::make_shared<detail::NpyWriter>(path, lattice.context(), axes, shape.precision);
}

void VectorWriter::append(const Vector& vector) {
  require(file_ != nullptr, "the file has all of its ", count_, " vectors");
  detail::require_shape("vector", vector, lattice_,
                        {shape_.n, shape_.precision, shape_.parity, vector.shape().sources});
  const int taken = std::min(vector.shape().sources, count_ - written_);
  lattice_.context().collectively([&] {
    for (int source = 0; source < taken; ++source) {
      write_sites(*file_, lattice_, {shape_.n}, moving(Flow::out, vector, source),
                  written_ + source);
    }
  });
  if (written_ + taken == count_) {
    detail::NpyWriter::commit({file_.get()});
    file_.reset();
  }
  written_ += taken;
}

void save_npy(const Vector& vector, const std::filesystem::path& path, bool stacked) {
  const VectorShape& shape = vector.shape();
  VectorWriter(vector.lattice(), shape, path,
               stacked || shape.sources > 1 ? std::optional(shape.sources) : std::nullopt)
      .append(vector);
}

void save_npy(const Context& context, Values matrix, std::size_t columns,
              const std::filesystem::path& path) {
  detail::require(columns > 0 && matrix.size() % columns == 0, matrix.size(),
                  " numbers do not fill rows of ", columns);
  const auto width = static_cast<std::int64_t>(columns);
  const detail::NpyWriter writer(path, context, {std::ssize(matrix) / width, width},
                                 Precision::f64);
  context.collectively([&] {
    if (context.rank() == 0) {
      writer.write(0, matrix);
    }
  });
  detail::NpyWriter::commit({&writer});
}

void check_writable(const Lattice& lattice, const std::filesystem::path& path) {
  const detail::NpyWriter trial(path, lattice.context(), {0}, Precision::f64);
}

} // namespace halograph
