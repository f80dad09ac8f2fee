#include "codelets/krylov/solve_steps.hpp"
#include "codelets/launch/pass.cuh"

namespace halograph::detail {

using steps::Family;

#define HALOGRAPH_PASS(Step)                                                                       \
  template void launch_pass<steps::Step>(const Pass&, Precision, CudaQueue&)

#define HALOGRAPH_PASS_WITH_SUMS(Step)                                                             \
  HALOGRAPH_PASS(Step);                                                                            \
  template void launch_teams(const SumDomains<steps::Step>&, int, CudaQueue&)

HALOGRAPH_PASS(Load);
HALOGRAPH_PASS(Turn);
HALOGRAPH_PASS(BiTurn);
HALOGRAPH_PASS_WITH_SUMS(Measure);
HALOGRAPH_PASS_WITH_SUMS(Deliver<false>);
HALOGRAPH_PASS_WITH_SUMS(Deliver<true>);
HALOGRAPH_PASS_WITH_SUMS(Start);
HALOGRAPH_PASS_WITH_SUMS(Plunge<false>);
HALOGRAPH_PASS_WITH_SUMS(Plunge<true>);
HALOGRAPH_PASS_WITH_SUMS(Fit);
HALOGRAPH_PASS_WITH_SUMS(Relax);
HALOGRAPH_PASS_WITH_SUMS(Pivot<false>);
HALOGRAPH_PASS_WITH_SUMS(Pivot<true>);
HALOGRAPH_PASS_WITH_SUMS(Advance<Family::cg>);
HALOGRAPH_PASS_WITH_SUMS(Advance<Family::cgnr>);
HALOGRAPH_PASS_WITH_SUMS(Advance<Family::bicgstab>);
HALOGRAPH_PASS_WITH_SUMS(Gradient);
HALOGRAPH_PASS_WITH_SUMS(Stabilise);

template void launch_teams(const AnyFlag&, int, CudaQueue&);

} // namespace halograph::detail
