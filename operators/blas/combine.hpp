#pragma once

#include "codelets/blas/blas.hpp"
#include "fields/geometry/domains.hpp"
#include "fields/storage/vector_block.hpp"

#include <halograph/graph/program.hpp>

namespace halograph::detail {

inline Arrays arrays_of(const Lattice& lattice, const VectorShape& shape, const Buffer& buffer,
                        int count, std::size_t domain) {
  const std::int64_t odd_sites =
      shape.parity == Parity::both ? domains_of(lattice)[domain].geometry.sites(Parity::odd) : 0;
  return {buffer, shape.precision, count, shape.sources, odd_sites * shape.n / 2};
}

inline Arrays arrays_of(const Vector& vector, std::size_t domain) {
  return arrays_of(vector.lattice(), vector.shape(), vector.buffers()[domain], 1, domain);
}

inline Arrays arrays_of(const VectorBlock& block, std::size_t domain) {
  return arrays_of(block.lattice(), block.shape(), block.buffers()[domain], block.count(), domain);
}

template <class Vectors>
std::vector<Arrays> list_of(const Vectors& vectors, std::size_t domain) {
  std::vector<Arrays> list;
  list.reserve(std::size(vectors));
  for (const auto& vector : vectors) {
    list.push_back(arrays_of(vector, domain));
  }
  return list;
}

/// The `count` `Scalar`s of a buffer from number `first` on.
inline Buffer scalars_in(const Buffer& buffer, std::size_t first, std::size_t count) {
  return buffer.slice(first * sizeof(Scalar), count * sizeof(Scalar));
}

/// Throws, naming the argument, unless `buffer` is `count` `Scalar`s.
void require_scalars(const char* argument, const Buffer& buffer, std::size_t count);

/// Throws unless each of `written` has values of its own among them and `others`.
void require_apart(const char* argument, std::span<const Vector> written,
                   std::span<const Vector> others);

/// Zeroes a buffer of a whole number of `Scalar`s, whatever it holds.
void record_clear(Program& program, const Buffer& buffer);

} // namespace halograph::detail
