#include "codelets/reorder/reorder.hpp"
#include "fields/geometry/boxes.hpp"
#include "fields/io/npy_file.hpp"
#include "graph/util/text.hpp"
#include "operators/coarse/coarse_state.hpp"
#include "operators/io/chunk_stream.hpp"

namespace halograph {
namespace {

void write_matrices(const detail::CoarseState& m, int matrices, const detail::NpyWriter& writer) {
  const detail::LinkField& field = m.links().field();
  const detail::SiteShape site{field.n(), matrices};
  const std::int64_t numbers = numbers_of(site);
  const auto visit = [&](const Box& box, std::span<const std::complex<double>> values) {
    detail::for_each_run(box, {.extents = field.lattice().extents()}, [&](detail::SiteRun run) {
      writer.write(run.outer * numbers,
                   values.subspan(static_cast<std::size_t>(run.inner * numbers),
                                  static_cast<std::size_t>(run.length * numbers)));
    });
  };
  stream_values(field.lattice(), site, detail::Flow::out, visit, m.loader(matrices));
}

} // namespace

void save_operator(const CoarseOperator& m, const std::filesystem::path& folder) {
  const Context& context = m.lattice().context();
  context.collectively([&] {
    std::error_code error;
    if (context.rank() == 0) {
      std::filesystem::create_directory(folder, error);
    }
    detail::require(!error, folder.string(), ": cannot make the folder: ", error.message());
  });
  const std::int64_t n = m.shape().n;
  const auto shape = [&](const detail::Shape& site) {
    return detail::array_shape(m.lattice().extents(), site);
  };
  const Precision precision = m.shape().precision;
  const detail::NpyWriter links(folder / "links.npy", context, shape({detail::directions, n, n}),
                                precision);
  const detail::NpyWriter clover(folder / "clover.npy", context, shape({n, n}), precision);
  context.collectively([&] {
    write_matrices(*detail::state_of(m), detail::directions, links);
    write_matrices(*detail::state_of(m), 1, clover);
  });
  detail::NpyWriter::commit({&links, &clover});
}

} // namespace halograph
