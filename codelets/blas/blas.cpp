#include "codelets/blas/blas.hpp"

namespace halograph::detail {
namespace {

Weight bound_weight(const Weights& weights, const Operands& at) {
  return {weights.factor, at.get<Scalar>(weights.values), weights.source_pitch};
}

} // namespace

Codelet combine_codelet(std::span<const Arrays> y, const Weights& keep, std::span<const Arrays> x,
                        const Weights& a, int pitch) {
  const int stretch = stretch_for(stack_of(y[0]));
  const Stretches stretches(stack_of(y[0]), stretch);
  const int outputs = count_of(y);
  const int terms = count_of(x);
  const Workload work{
      .items = stretches.count(),
      .bytes_per_item =
          std::int64_t{2} * stretch * (terms + 2 * outputs) * complex_bytes(y[0].precision),
      .flops = 16.0 * (terms + 1) * outputs * static_cast<double>(stretches.stack().size())};
  std::vector<Access> accesses{{keep.values, Mode::read}, {a.values, Mode::read}};
  declare(accesses, y, Mode::read_write);
  declare(accesses, x, Mode::read);
  const std::vector ys(y.begin(), y.end());
  const std::vector xs(x.begin(), x.end());
  return with_real(y[0].precision, [&]<class Out>(Out) {
    return with_real((x.empty() ? y : x)[0].precision, [&]<class In>(In) {
      if (outputs == 1 && terms <= 1) {
        return team_codelet("axpy", accesses, work, [=](const Operands& at) {
          return Axpby<Out, In>{stretches, at.get<Pair<Out>>(ys[0].buffer),
                                xs.empty() ? nullptr : at.get<Pair<In>>(xs[0].buffer),
                                bound_weight(keep, at), bound_weight(a, at)};
        });
      }
      return team_codelet("axpy", accesses, work, [=](const Operands& at) {
        Combine<Out, In> body{.stretches = stretches,
                              .y = {},
                              .x = {},
                              .outputs = outputs,
                              .terms = terms,
                              .pitch = pitch,
                              .keep = bound_weight(keep, at),
                              .a = bound_weight(a, at)};
        for (int j = 0; j < outputs; ++j) {
          body.y[j] = at.get<Pair<Out>>(ys[j].buffer);
        }
        for (int i = 0; i < terms; ++i) {
          body.x[i] = at.get<Pair<In>>(xs[i].buffer);
        }
        return body;
      });
    });
  });
}

Codelet chiral_sign_codelet(const Buffer& out, const Buffer& in, int n, Precision precision) {
  const std::int64_t site_bytes = n * complex_bytes(precision);
  const Workload work{.items = static_cast<int>(std::ssize(out) / site_bytes),
                      .bytes_per_item = 2 * site_bytes};
  return with_real(precision, [&]<class Real>(Real) {
    return team_codelet(
        "axpy", {{out, Mode::write}, {in, Mode::read}}, work, [=](const Operands& at) {
          return ChiralSign<Real>{at.get<Complex<Real>>(out), at.get<Complex<Real>>(in), n};
        });
  });
}

} // namespace halograph::detail
