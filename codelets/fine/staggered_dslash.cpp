#include "codelets/fine/staggered_dslash.hpp"

namespace halograph::detail {

Codelet staggered_codelet(const DslashCall& call, const Buffer& one_hop, const Buffer& three_hop) {
  const auto bind = [=]<class Real, bool Whole, int Depth>(Real, const SiteWalk<Whole, Depth>& walk,
                                                           const Operands& at) {
    return StaggeredDslash<Real, Whole, Depth>{
        walk, {at.get<Complex<Real>>(one_hop)}, {at.get<Complex<Real>>(three_hop)}};
  };
  return three_hop
             ? fine_dslash_codelet<3>(call, {one_hop, three_hop}, {2 * link_numbers, 144}, bind)
             : fine_dslash_codelet<1>(call, {one_hop}, {link_numbers, 72}, bind);
}

} // namespace halograph::detail
