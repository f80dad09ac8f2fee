#include "codelets/fine/open_boundary.hpp"

namespace halograph::detail {

Codelet clear_boundary_codelet(const Geometry& geometry, const OpenBoundary& boundary,
                               const VectorPart& vector) {
  const Workload work{.items = std::min(geometry.extent(3), 2) * geometry.stride(3),
                      .bytes_per_item =
                          static_cast<std::int64_t>(vector.buffer.size()) / geometry.sites()};
  return with_real(vector.shape.precision, [&]<class Real>(Real) {
    return with_thread_body({.name = "axpy", .accesses = {{vector.buffer, Mode::read_write}}}, work,
                            [=](const Operands& at) {
                              return ClearBoundary<Real>{geometry, boundary,
                                                         bound<Complex<Real>>(vector, at)};
                            });
  });
}

} // namespace halograph::detail
