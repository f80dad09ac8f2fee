#include "codelets/fine/staggered_dslash.hpp"

#include "codelets/fine/fine_codelet.hpp"

namespace halograph::detail {

Codelet staggered_codelet(const DslashCall& call, const Buffer& one_hop, const Buffer& three_hop) {
  return with_real(call.plan.links, [&]<class Real>(Real) {
    const auto bind = [=]<KernelKind Kind, int Depth>(const SiteWalk<Kind, Depth>& walk,
                                                      const Operands& at) {
      return StaggeredDslash<Real, Kind, Depth>{
          walk, {at.get<Complex<Real>>(one_hop)}, {at.get<Complex<Real>>(three_hop)}};
    };
    return three_hop ? fine_dslash_codelet<Real, DslashTraits{.depth = 3, .many_on_cpu = true}>(
                           call, {one_hop, three_hop}, {2, 144}, bind)
                     : fine_dslash_codelet<Real, DslashTraits{.many_on_cpu = true}>(call, {one_hop},
                                                                                    {1, 72}, bind);
  });
}

} // namespace halograph::detail
