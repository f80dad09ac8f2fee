#include "codelets/krylov/bicgstab.hpp"
#include "codelets/krylov/instantiate.cuh"

namespace halograph::detail {

HALOGRAPH_PASS_WITH_SUMS(krylov::Begin<krylov::bicgstab::State>);
HALOGRAPH_PASS(krylov::bicgstab::UpdateP);
HALOGRAPH_PASS_WITH_SUMS(krylov::bicgstab::ComputeAlpha);
HALOGRAPH_PASS_WITH_SUMS(krylov::bicgstab::UpdateS);
HALOGRAPH_PASS_WITH_SUMS(krylov::ComputeOmega<krylov::bicgstab::State>);
HALOGRAPH_PASS_WITH_SUMS(krylov::bicgstab::UpdateXR);

} // namespace halograph::detail
