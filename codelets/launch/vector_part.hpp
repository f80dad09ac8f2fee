#pragma once

#include "fields/layout/site_arrays.hpp"

#include <halograph/fields/vector.hpp>
#include <halograph/graph/codelet.hpp>

namespace halograph::detail {

/// One domain's part of a vector.
struct VectorPart {
  Buffer buffer;
  VectorShape shape;
};

template <class Number>
VectorSites<Number> bound(const VectorPart& part, const Operands& at) {
  const auto numbers_in_one =
      static_cast<int>(sizeof(Number)) / complex_bytes(part.shape.precision);
  return {at.get<Number>(part.buffer), part.shape.n / numbers_in_one, part.shape.parity,
          part.shape.sources};
}

inline VectorPart part_in(const Vector& vector, std::size_t domain) {
  return {vector.buffers()[domain], vector.shape()};
}

} // namespace halograph::detail
