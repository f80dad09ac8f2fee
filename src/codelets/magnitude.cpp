#include "codelets/magnitude.hpp"

namespace halograph::detail {

Codelet measure_vector_codelet(const Buffer& largest, const Arrays& x) {
  return with_real(x.precision, [&]<class Real>(Real) {
    using Body = MeasureVector<Real>;
    const auto length = static_cast<std::int64_t>(x.buffer.size() / sizeof(Complex<Real>));
    const Workload work{.items = Stretches{length, Body::stretch}.count(),
                        .bytes_per_item = Body::stretch * sizeof(Complex<Real>)};
    return team_codelet("measure", {{largest, Mode::read_write}, {x.buffer, Mode::read}}, work,
                        [=](const Operands& at) {
                          return Body{length, at.get<Complex<Real>>(x.buffer),
                                      at.get<Magnitude>(largest)};
                        });
  });
}

} // namespace halograph::detail
