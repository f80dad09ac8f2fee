#include "codelets/reorder.hpp"

namespace halograph::detail {
namespace {

Chunk located(const StagedChunk& staged, const Operands& at) {
  Chunk chunk = staged.chunk;
  chunk.staged = at.get<Complex<double>>(staged.staging);
  return chunk;
}

/// `items` that share the chunk's values equally.
Workload over(const Chunk& chunk, int items) {
  return {.items = items,
          .bytes_per_item =
              std::int64_t{chunk.sites} * chunk.per_site / items * complex_bytes(Precision::f64)};
}

template <template <class> class Body>
Codelet vector_codelet(const char* name, const StagedChunk& staged, Mode staging_mode,
                       const Access& vector, const VectorShape& shape, int source) {
  return with_real(shape.precision, [&]<class Real>(Real) {
    return team_codelet(name, {{staged.staging, staging_mode}, vector},
                        over(staged.chunk, staged.chunk.sites), [=](const Operands& at) {
                          return Body<Real>{located(staged, at),
                                            {at.get<Complex<Real>>(vector.buffer), shape.parity,
                                             shape.sources, source}};
                        });
  });
}

} // namespace

Codelet store_links_codelet(const StagedChunk& from, const LinkBuffers& to, double largest) {
  const int matrices = from.chunk.per_site / (to.n * to.n);
  return with_storage(to.precision, [&]<class Stored>(Stored) {
    return team_codelet("store_links", with_links({{from.staging, Mode::read}}, to, Mode::write),
                        over(from.chunk, from.chunk.sites * matrices * to.n),
                        [=](const Operands& at) {
                          return StoreLinks<Stored>{.chunk = located(from, at),
                                                    .links = bound(to, at),
                                                    .n = Divisor(to.n),
                                                    .matrices = Divisor(matrices),
                                                    .largest = largest};
                        });
  });
}

Codelet store_vector_codelet(const StagedChunk& from, const Buffer& to, const VectorShape& shape,
                             int source) {
  return vector_codelet<StoreVector>("store_vector", from, Mode::read, {to, Mode::write}, shape,
                                     source);
}

Codelet load_vector_codelet(const StagedChunk& to, const Buffer& from, const VectorShape& shape,
                            int source) {
  return vector_codelet<LoadVector>("load_vector", to, Mode::write, {from, Mode::read}, shape,
                                    source);
}

Codelet measure_chunk_codelet(const StagedChunk& from, const Buffer& largest) {
  return team_codelet("measure", {{from.staging, Mode::read}, {largest, Mode::read_write}},
                      over(from.chunk, from.chunk.sites), [=](const Operands& at) {
                        return MeasureChunk{located(from, at), at.get<Magnitude>(largest)};
                      });
}

} // namespace halograph::detail
