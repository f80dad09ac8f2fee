#include "codelets/reduce/magnitude.hpp"

namespace halograph::detail {

Codelet measure_vector_codelet(const Buffer& largest, const Arrays& x) {
  constexpr int stretch = 512;
  const Stack pairs = stack_of(x);
  const Stretches numbers({2 * pairs.length, 2 * pairs.even, pairs.sources}, stretch);
  const Workload work{.items = numbers.count(),
                      .bytes_per_item = stretch * complex_bytes(x.precision)};
  return with_real(x.precision, [&]<class Real>(Real) {
    return team_codelet("measure", {{largest, Mode::read_write}, {x.buffer, Mode::read}}, work,
                        [=](const Operands& at) {
                          return MeasureVector<Real>{numbers, at.get<Complex<Real>>(x.buffer),
                                                     at.get<Magnitude>(largest)};
                        });
  });
}

Codelet merge_magnitudes_codelet(const Buffer& largest, const Buffer& all) {
  const auto sources = static_cast<int>(largest.size() / sizeof(Scalar));
  const auto ranks = static_cast<int>(all.size() / largest.size());
  return team_codelet("reduce", {{largest, Mode::read_write}, {all, Mode::read}},
                      {.items = sources}, [=](const Operands& at) {
                        return MergeMagnitudes{ranks, sources, at.get<Scalar>(all),
                                               at.get<Magnitude>(largest)};
                      });
}

} // namespace halograph::detail
