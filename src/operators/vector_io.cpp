#include <halograph/operators/vector_io.hpp>

#include "fields/boxes.hpp"
#include "fields/npy_file.hpp"
#include "graph/program_state.hpp"
#include "operators/chunk_stream.hpp"

#include <algorithm>

namespace halograph {
namespace {

using detail::Chunker;
using detail::StagedChunk;
using Values = std::span<const std::complex<double>>;

/// Gives `sink` each run of sites with the place of its first number, as if each source were an
/// array over `whole`.
void drain(const Vector& vector, const Box& whole,
           const std::function<void(std::int64_t first, Values)>& sink) {
  const std::int64_t n = vector.shape().n;
  const Chunker chunker(vector.lattice(), {n}, true);
  for (int source = 0; source < vector.shape().sources; ++source) {
    chunker.for_each([&](std::size_t domain, const Box& box, const StagedChunk& chunk) {
      detail::run_once(vector.lattice().context(), [&](Program& program) {
        program.add(load_vector_codelet(chunk, vector.buffers()[domain], vector.shape(), source));
      });
      detail::for_each_run(box, whole, [&](detail::SiteRun run) {
        sink((source * volume(whole.extents) + run.outer) * n,
             Chunker::values(chunk).subspan(static_cast<std::size_t>(run.inner * n),
                                            static_cast<std::size_t>(run.length * n)));
      });
    });
  }
}

} // namespace

void fill(const Vector& vector, const Source& source) {
  fill(vector, std::span(&source, 1));
}

void fill(const Vector& vector, std::span<const Source> sources) {
  const VectorShape& shape = vector.shape();
  detail::require(std::ssize(sources) == shape.sources, "the vector has sources = ", shape.sources,
                  ", but is given ", sources.size());
  std::vector<detail::CheckedSource> checked;
  checked.reserve(sources.size());
  for (const Source& source : sources) {
    checked.emplace_back(source, vector.lattice(), detail::Shape{shape.n}, shape.precision);
  }
  for (int i = 0; i < shape.sources; ++i) {
    checked[i].feed([&](std::size_t domain, const StagedChunk& chunk) {
      return store_vector_codelet(chunk, vector.buffers()[domain], shape, i);
    });
  }
}

std::vector<std::complex<double>> local_values(const Vector& vector) {
  const Box local = vector.lattice().local_box();
  std::vector<std::complex<double>> all(
      static_cast<std::size_t>(volume(local.extents) * vector.shape().n * vector.shape().sources));
  drain(vector, local,
        [&](std::int64_t first, Values values) { std::ranges::copy(values, all.begin() + first); });
  return all;
}

void save_npy(const Vector& vector, const std::filesystem::path& path, bool stacked) {
  const Lattice& lattice = vector.lattice();
  detail::Shape shape = detail::array_shape(lattice.extents(), {vector.shape().n});
  if (stacked || vector.shape().sources > 1) {
    shape.insert(shape.begin(), vector.shape().sources);
  }
  detail::NpyWriter writer(path, lattice.context(), shape, vector.shape().precision);
  lattice.context().collectively([&] {
    drain(vector, {.extents = lattice.extents()},
          [&](std::int64_t first, Values values) { writer.write(first, values); });
  });
  writer.commit();
}

void save_npy(const Context& context, Values matrix, std::size_t columns,
              const std::filesystem::path& path) {
  detail::require(columns > 0 && matrix.size() % columns == 0, matrix.size(),
                  " numbers do not fill rows of ", columns);
  const auto width = static_cast<std::int64_t>(columns);
  detail::NpyWriter writer(path, context, {std::ssize(matrix) / width, width}, Precision::f64);
  context.collectively([&] {
    if (context.rank() == 0) {
      writer.write(0, matrix);
    }
  });
  writer.commit();
}

void check_writable(const Lattice& lattice, const std::filesystem::path& path) {
  const detail::NpyWriter trial(path, lattice.context(), {0}, Precision::f64);
}

} // namespace halograph
