#include "codelets/krylov/instantiate.cuh"
#include "codelets/krylov/solve_steps.hpp"

namespace halograph::detail {

HALOGRAPH_PASS_WITH_SUMS(krylov::ComputeScale);
HALOGRAPH_PASS(krylov::CopyIn);
HALOGRAPH_PASS_WITH_SUMS(krylov::CopyOut<false>);
HALOGRAPH_PASS_WITH_SUMS(krylov::CopyOut<true>);
template void launch_teams(const AnyFlag&, int, CudaQueue&);

} // namespace halograph::detail
