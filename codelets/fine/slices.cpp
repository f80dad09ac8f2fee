#include "codelets/fine/slices.hpp"

namespace halograph::detail {

Codelet move_slices_codelet(const Geometry& geometry, const VectorPart& five,
                            const VectorPart& four, bool inwards, bool walls) {
  const FifthDimension fifth(five.shape.n / spinor_numbers);
  const Workload work{.items =
                          geometry.sites(five.shape.parity) * five.shape.sources * fifth.extent(),
                      .bytes_per_item = 2 * spinor_numbers * complex_bytes(five.shape.precision)};
  return with_real(five.shape.precision, [&]<class Real>(Real) {
    return with_thread_body(
        {.name = "reorder",
         .accesses = {{five.buffer, inwards ? Mode::write : Mode::read},
                      {four.buffer, inwards ? Mode::read : Mode::write}}},
        work, [=](const Operands& at) {
          return MoveSlices<Real>{
              geometry, fifth, bound<Pair<Real>>(five, at), bound<Pair<Real>>(four, at),
              inwards,  walls};
        });
  });
}

} // namespace halograph::detail
