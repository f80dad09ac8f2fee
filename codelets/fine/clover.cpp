#include "codelets/fine/clover.hpp"

namespace halograph::detail {

Codelet build_clover_codelet(const PaddedPart& gauge, double csw, const Buffer& clover,
                             Precision precision) {
  const Workload work{.items = gauge.padded.domain().sites(),
                      .bytes_per_item = 96 * sizeof(GaugeLink)};
  return with_real(precision, [&]<class Real>(Real) {
    return with_thread_body(
        {.name = "clover", .accesses = {{gauge.buffer, Mode::read}, {clover, Mode::write}}}, work,
        [=](const Operands& at) {
          return BuildClover<Real>{bound(gauge, at), csw, {at.get<Complex<Real>>(clover)}};
        });
  });
}

Codelet invert_clover_codelet(const Geometry& geometry, double diagonal, const Buffer& clover,
                              const Buffer& inverses, Precision precision, const Buffer& singular) {
  return with_real(precision, [&]<class Real>(Real) {
    return with_thread_body(
        {.name = "invert",
         .accesses = {{clover, Mode::read}, {inverses, Mode::write}, {singular, Mode::read_write}}},
        {.items = 2 * geometry.sites(), .bytes_per_item = 4096}, [=](const Operands& at) {
          return InvertClover<Real>{geometry,
                                    diagonal,
                                    {at.get<Complex<Real>>(clover)},
                                    {at.get<Complex<Real>>(inverses)},
                                    at.get<std::uint64_t>(singular)};
        });
  });
}

} // namespace halograph::detail
