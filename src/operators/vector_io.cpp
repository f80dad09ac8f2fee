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

void drain(const Vector& vector, const std::function<void(const Box&, Values)>& sink) {
  const Chunker chunker(vector.lattice(), {vector.shape().n}, true);
  chunker.for_each([&](std::size_t domain, const Box& box, const StagedChunk& chunk) {
    detail::run_once(vector.lattice().context(), [&](Program& program) {
      program.add(load_vector_codelet(chunk, vector.buffers()[domain], vector.shape()));
    });
    sink(box, Chunker::values(chunk));
  });
}

} // namespace

void fill(const Vector& vector, const Source& source) {
  const VectorShape& shape = vector.shape();
  detail::CheckedSource(source, vector.lattice(), {shape.n}, shape.precision)
      .feed([&](std::size_t domain, const StagedChunk& chunk) {
        return store_vector_codelet(chunk, vector.buffers()[domain], shape);
      });
}

std::vector<std::complex<double>> local_values(const Vector& vector) {
  const Box local = vector.lattice().local_box();
  const int n = vector.shape().n;
  std::vector<std::complex<double>> all(static_cast<std::size_t>(volume(local.extents) * n));
  drain(vector, [&](const Box& box, Values values) {
    detail::for_each_run(box, local, [&](detail::SiteRun run) {
      std::copy_n(values.begin() + run.inner * n, run.length * n, all.begin() + run.outer * n);
    });
  });
  return all;
}

void save_npy(const Vector& vector, const std::filesystem::path& path) {
  const Lattice& lattice = vector.lattice();
  const std::int64_t n = vector.shape().n;
  detail::NpyWriter writer(path, lattice.context(), detail::array_shape(lattice.extents(), {n}),
                           vector.shape().precision);
  lattice.context().collectively([&] {
    drain(vector, [&](const Box& box, Values values) {
      detail::for_each_run(box, {.extents = lattice.extents()}, [&](detail::SiteRun run) {
        writer.write(run.outer * n, values.subspan(static_cast<std::size_t>(run.inner * n),
                                                   static_cast<std::size_t>(run.length * n)));
      });
    });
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
