#include "codelets/fine/wilson_dslash.hpp"

namespace halograph::detail {

Codelet wilson_codelet(const DslashCall& call, const Buffer& links, const Buffer& clover,
                       bool scaled) {
  return fine_dslash_codelet(
      call, {links, clover}, {.numbers = spinor_numbers, .flops = 165},
      [=]<class Real, bool Whole>(Real, const SiteWalk<Whole>& walk, const Operands& at) {
        return WilsonDslash<Real, Whole>{
            walk, {at.get<Complex<Real>>(links)}, {at.get<Complex<Real>>(clover)}, scaled};
      });
}

} // namespace halograph::detail
