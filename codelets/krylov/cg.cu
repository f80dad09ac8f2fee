#include "codelets/krylov/cg.hpp"
#include "codelets/krylov/instantiate.cuh"

namespace halograph::detail {

HALOGRAPH_PASS_WITH_SUMS(krylov::Begin<krylov::cg::State>);
HALOGRAPH_PASS(krylov::cg::UpdateP);
HALOGRAPH_PASS_WITH_SUMS(krylov::cg::ComputeAlpha);
HALOGRAPH_PASS_WITH_SUMS(krylov::cg::UpdateXR<false>);
HALOGRAPH_PASS_WITH_SUMS(krylov::cg::UpdateXR<true>);
HALOGRAPH_PASS_WITH_SUMS(krylov::cg::ComputeBeta);

} // namespace halograph::detail
