#include "codelets/transfer/galerkin.hpp"

namespace halograph::detail {
namespace {

Workload workload_of(const Geometry& geometry, const VectorPart& columns) {
  return {.items = geometry.sites(),
          .bytes_per_item = static_cast<std::int64_t>(columns.buffer.size()) / geometry.sites()};
}

} // namespace

Codelet unit_columns_codelet(const Geometry& geometry, int first, const VectorPart& columns) {
  return with_real(columns.shape.precision, [&]<class Real>(Real) {
    return team_codelet("coarsen", {{columns.buffer, Mode::write}}, workload_of(geometry, columns),
                        [=](const Operands& at) {
                          return UnitColumns<Real>{geometry, first,
                                                   bound<Complex<Real>>(columns, at)};
                        });
  });
}

Codelet add_columns_codelet(const Geometry& geometry, const ColumnPlace& place,
                            const VectorPart& columns, const Buffer& array) {
  return with_real(columns.shape.precision, [&]<class Real>(Real) {
    return team_codelet("coarsen", {{columns.buffer, Mode::read}, {array, Mode::read_write}},
                        workload_of(geometry, columns), [=](const Operands& at) {
                          return AddColumns<Real>{geometry, place,
                                                  bound<const Complex<Real>>(columns, at),
                                                  at.get<Complex<Real>>(array)};
                        });
  });
}

} // namespace halograph::detail
