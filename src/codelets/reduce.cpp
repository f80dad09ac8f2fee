#include "codelets/reduce.hpp"

namespace halograph::detail {

Codelet partial_dots_codelet(const Buffer& parts, const Arrays& x, const Buffer& y) {
  const Stretches stretches = parts_of(length_of(x));
  const Workload work{.items = stretches.count() * x.count,
                      .bytes_per_item =
                          std::int64_t{2} * stretches.stretch * complex_bytes(x.precision),
                      .flops = 8.0 * x.count * static_cast<double>(stretches.length)};
  return with_real(x.precision, [&]<class Real>(Real) {
    return team_codelet("dot", {{parts, Mode::write}, {x.buffer, Mode::read}, {y, Mode::read}},
                        work, [=](const Operands& at) {
                          return PartialDots<Real>{.stretches = stretches,
                                                   .count = Divisor(x.count),
                                                   .x = at.get<Complex<Real>>(x.buffer),
                                                   .y = at.get<Complex<Real>>(y),
                                                   .parts = at.get<Complex<double>>(parts)};
                        });
  });
}

Codelet sum_codelet(const Buffer& sums, const Buffer& parts, const SumLayout& layout,
                    const Buffer& order) {
  const Workload work{.items = layout.sums,
                      .bytes_per_item = std::int64_t{layout.terms} * complex_bytes(Precision::f64),
                      .flops = 2.0 * layout.sums * layout.terms};
  return team_codelet("reduce", {{sums, Mode::write}, {parts, Mode::read}, {order, Mode::read}},
                      work, [=](const Operands& at) {
                        return SumParts{.layout = layout,
                                        .parts = at.get<Complex<double>>(parts),
                                        .order = at.get<std::int32_t>(order),
                                        .sums = at.get<Complex<double>>(sums)};
                      });
}

Codelet measure_vector_codelet(const Buffer& largest, const Arrays& x) {
  const Stretches stretches = parts_of(length_of(x));
  const Workload work{.items = stretches.count(),
                      .bytes_per_item =
                          std::int64_t{stretches.stretch} * complex_bytes(x.precision)};
  return with_real(x.precision, [&]<class Real>(Real) {
    return team_codelet("measure", {{largest, Mode::read_write}, {x.buffer, Mode::read}}, work,
                        [=](const Operands& at) {
                          return MeasureVector<Real>{stretches, at.get<Complex<Real>>(x.buffer),
                                                     at.get<Magnitude>(largest)};
                        });
  });
}

} // namespace halograph::detail
