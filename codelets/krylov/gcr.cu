#include "codelets/krylov/gcr.hpp"
#include "codelets/krylov/instantiate.cuh"
#include "codelets/reduce/block_dot.cuh"

namespace halograph::detail {

HALOGRAPH_PASS_WITH_SUMS(krylov::Begin<krylov::gcr::State>);
HALOGRAPH_PASS_WITH_SUMS(krylov::Begin<krylov::gcr::State, krylov::Start::from_zero>);
template void launch_block_dot<krylov::gcr::Orthogonalise>(const BlockDot&, Precision, CudaQueue&);
template void launch_teams(const SumDomains<krylov::gcr::Orthogonalise>&, int, CudaQueue&);
template void launch_teams(const krylov::gcr::Update<double>&, int, CudaQueue&);
template void launch_teams(const krylov::gcr::Update<float>&, int, CudaQueue&);
template void launch_teams(const krylov::gcr::Update<double, krylov::short_batch>&, int,
                           CudaQueue&);
template void launch_teams(const krylov::gcr::Update<float, krylov::short_batch>&, int, CudaQueue&);

} // namespace halograph::detail
