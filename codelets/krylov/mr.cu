#include "codelets/krylov/instantiate.cuh"
#include "codelets/krylov/mr.hpp"

namespace halograph::detail {

HALOGRAPH_PASS_WITH_SUMS(krylov::Begin<krylov::mr::State>);
HALOGRAPH_PASS_WITH_SUMS(krylov::ComputeOmega<krylov::mr::State>);
HALOGRAPH_PASS_WITH_SUMS(krylov::mr::UpdateXR);

} // namespace halograph::detail
