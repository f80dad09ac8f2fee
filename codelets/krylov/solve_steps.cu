#include "codelets/krylov/add_modes.hpp"
#include "codelets/krylov/instantiate.cuh"
#include "codelets/krylov/local_residuals.hpp"
#include "codelets/krylov/smoother_watch.hpp"
#include "codelets/krylov/solve_steps.hpp"

namespace halograph::detail {

HALOGRAPH_PASS_WITH_SUMS(krylov::ComputeScale);
HALOGRAPH_PASS(krylov::CopyIn);
HALOGRAPH_PASS_WITH_SUMS(krylov::CopyOut<false>);
HALOGRAPH_PASS_WITH_SUMS(krylov::CopyOut<true>);
template void launch_teams(const AnyFlag&, int, CudaQueue&);
template void launch_teams(const SpoilSums&, int, CudaQueue&);
template void launch_teams(const krylov::WatchSolve&, int, CudaQueue&);
template void launch_teams(const krylov::ClearFlag&, int, CudaQueue&);
template void launch_teams(const krylov::MeasurePlanes<double>&, int, CudaQueue&);
template void launch_teams(const krylov::MeasurePlanes<float>&, int, CudaQueue&);
template void launch_teams(const krylov::SumPlanes&, int, CudaQueue&);
template void launch_teams(const krylov::JudgeLocally&, int, CudaQueue&);
template void launch_teams(const krylov::MaskPlanes<double>&, int, CudaQueue&);
template void launch_teams(const krylov::MaskPlanes<float>&, int, CudaQueue&);

template void launch_teams(const krylov::AddModes<double, 1>&, int, CudaQueue&);
template void launch_teams(const krylov::AddModes<float, 1>&, int, CudaQueue&);
template void launch_teams(const krylov::AddModes<double, krylov::modes_tile>&, int, CudaQueue&);
template void launch_teams(const krylov::AddModes<float, krylov::modes_tile>&, int, CudaQueue&);

} // namespace halograph::detail
