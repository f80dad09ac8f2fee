#include "codelets/fine/domain_wall_dslash.hpp"

#include "codelets/fine/fine_codelet.hpp"

namespace halograph::detail {

Codelet domain_wall_codelet(const DslashCall& call, const Buffer& links) {
  return with_real(call.plan.links, [&]<class Real>(Real) {
    return fine_dslash_codelet<Real, DslashTraits{}>(
        call, {links}, {.matrices = 1, .flops = 165},
        [=]<KernelKind Kind>(const SiteWalk<Kind>& walk, const Operands& at) {
          return DomainWallDslash<Real, Kind>{walk, {at.get<Complex<Real>>(links)}};
        });
  });
}

Codelet invert_fifth_codelet(const DslashCall& call) {
  const DslashPlan& plan = call.plan;
  const int lines = items_of(plan) * plan.sources * spinor_pairs;
  return with_real(plan.links, [&]<class Real>(Real) {
    const int each = InvertFifth<Real>::room / (call.slices + 1);
    const Workload work{.items = divide_up(lines, each),
                        .bytes_per_item = 4 * each * call.slices * complex_bytes(plan.links),
                        .flops = 16.0 * lines * call.slices};
    return team_codelet(call.name, dslash_outline(call.name, plan, call.buffers).accesses, work,
                        [=](const Operands& at) {
                          return InvertFifth<Real>{bound(call.plan, call.buffers, at),
                                                   FifthDimension(call.slices), lines, each};
                        });
  });
}

} // namespace halograph::detail
