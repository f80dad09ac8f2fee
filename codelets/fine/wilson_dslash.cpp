#include "codelets/fine/wilson_dslash.hpp"

namespace halograph::detail {

Codelet wilson_codelet(const StencilCall& call, const Buffer& links, const Buffer& clover,
                       bool scaled) {
  return site_stencil_codelet(
      call, {links, clover}, {.numbers = spinor_numbers, .flops = 165},
      [=]<class Real, bool Whole>(Real, const SiteWalk<Whole>& walk, const Operands& at) {
        return WilsonStencil<Real, Whole>{
            walk, {at.get<Complex<Real>>(links)}, {at.get<Complex<Real>>(clover)}, scaled};
      });
}

} // namespace halograph::detail
