#include "fields/io/npy_file.hpp"
#include "graph/util/text.hpp"
#include "operators/coarse/coarse_state.hpp"
#include "operators/io/chunk_stream.hpp"

namespace halograph {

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
    for (const auto& [writer, matrices] : {std::pair(&links, detail::directions), {&clover, 1}}) {
      write_sites(*writer, m.lattice(), {m.shape().n, matrices},
                  detail::state_of(m)->loader(matrices));
    }
  });
  detail::NpyWriter::commit({&links, &clover});
}

} // namespace halograph
