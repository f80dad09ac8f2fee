#include "codelets/fine/domain_wall_dslash.hpp"

namespace halograph::detail {

Codelet domain_wall_codelet(const DslashCall& call, const Buffer& links) {
  return fine_dslash_codelet(
      call, {links}, {.numbers = spinor_numbers, .flops = 165},
      [=]<class Real, bool Whole>(Real, const SiteWalk<Whole>& walk, const Operands& at) {
        return DomainWallDslash<Real, Whole>{walk, {at.get<Complex<Real>>(links)}};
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
