#include "codelets/blas.hpp"

namespace halograph::detail {

Codelet combine_codelet(const Arrays& out, const Buffer& base, const Weights& weights,
                        const Arrays& x) {
  const Stretches stretches{.length = length_of(out), .stretch = 64};
  const Workload work{.items = stretches.count(),
                      .bytes_per_item = std::int64_t{stretches.stretch} * (x.count + 2) *
                                        complex_bytes(x.precision),
                      .flops = 8.0 * (x.count + 1) * static_cast<double>(stretches.length)};
  const std::vector<Access> accesses{{out.buffer, Mode::write},
                                     {base, Mode::read},
                                     {x.buffer, Mode::read},
                                     {weights.coefficients, Mode::read}};
  return with_real(out.precision, [&]<class Out>(Out) {
    return with_real(x.precision, [&]<class In>(In) {
      return team_codelet("axpy", accesses, work, [=](const Operands& at) {
        return Combine<Out, In>{.stretches = stretches,
                                .out = at.get<Complex<Out>>(out.buffer),
                                .base = at.get<Complex<Out>>(base),
                                .x = at.get<Complex<In>>(x.buffer),
                                .terms = x.count,
                                .factor = weights.factor,
                                .coefficients = at.get<Complex<double>>(weights.coefficients)};
      });
    });
  });
}

} // namespace halograph::detail
