#include "codelets/reorder/reorder.hpp"

namespace halograph::detail {
namespace {

template <template <class> class Body, class... Numbers>
Codelet links_codelet(const char* name, const StagedChunk& staged, const LinkBuffers& links,
                      bool storing, Numbers... numbers) {
  const Chunk& chunk = staged.chunk;
  return with_storage(links.precision, [&]<class Stored>(Stored) {
    return team_codelet(
        name,
        with_links({{staged.staging, storing ? Mode::read : Mode::write}}, links,
                   storing ? Mode::write : Mode::read),
        workload_of(chunk, chunk.sites * chunk.matrices.value() * links.n),
        [=](const Operands& at) { return Body<Stored>{chunk, bound(links, at), numbers...}; });
  });
}

template <template <class> class Body>
Codelet vector_codelet(const char* name, const StagedChunk& staged, Mode staging_mode,
                       const Access& vector, const VectorShape& shape, int source) {
  const Chunk& chunk = staged.chunk;
  return with_real(shape.precision, [&]<class Real>(Real) {
    return team_codelet(name, {{staged.staging, staging_mode}, vector},
                        workload_of(chunk, chunk.sites), [=](const Operands& at) {
                          const auto sites = bound<Complex<Real>>({vector.buffer, shape}, at);
                          return Body<Real>{chunk, {sites, source}};
                        });
  });
}

} // namespace

Codelet store_links_codelet(const StagedChunk& from, const LinkBuffers& to, double largest) {
  return links_codelet<StoreLinks>("store_links", from, to, true, largest);
}

Codelet load_links_codelet(const StagedChunk& to, const LinkBuffers& from, double step,
                           double mass) {
  return links_codelet<LoadLinks>("reorder", to, from, false, step, mass);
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

Codelet copy_last_slice_codelet(const Buffer& message, const ArrayView& array, const Geometry& rank,
                                int direction, int first) {
  const int matrix_bytes = array.part_size.value() * complex_bytes(array.precision);
  const Workload work{.items = static_cast<int>(message.size()) / matrix_bytes,
                      .bytes_per_item = matrix_bytes};
  return with_storage(array.precision, [&]<class Stored>(Stored) {
    return team_codelet("pack_links", {{message, Mode::write}}, work, [=](const Operands& at) {
      return CopyLastSlice<Stored>{array, rank, direction, first, at.get<Stored>(message)};
    });
  });
}

} // namespace halograph::detail
