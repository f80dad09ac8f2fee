#include "codelets/krylov/ca_gcr.hpp"
#include "codelets/krylov/instantiate.cuh"
#include "codelets/reduce/block_dot.cuh"

namespace halograph::detail {

HALOGRAPH_PASS_WITH_SUMS(krylov::Begin<krylov::ca_gcr::State>);
HALOGRAPH_PASS_WITH_SUMS(krylov::Begin<krylov::ca_gcr::State, krylov::Start::from_guess>);
template void launch_block_dot<krylov::ca_gcr::LeastSquares>(const BlockDot&, Precision,
                                                             CudaQueue&);
template void launch_teams(const SumDomains<krylov::ca_gcr::LeastSquares>&, int, CudaQueue&);
template void launch_teams(const krylov::ca_gcr::Update<double>&, int, CudaQueue&);
template void launch_teams(const krylov::ca_gcr::Update<float>&, int, CudaQueue&);

} // namespace halograph::detail
