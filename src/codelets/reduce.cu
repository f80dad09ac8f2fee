#include "codelets/reduce.hpp"
#include "codelets/team.cuh"

namespace halograph::detail {

template void launch_teams(const PartialDots<double>&, int, CudaQueue&);
template void launch_teams(const PartialDots<float>&, int, CudaQueue&);
template void launch_teams(const SumParts&, int, CudaQueue&);
template void launch_teams(const MeasureVector<double>&, int, CudaQueue&);
template void launch_teams(const MeasureVector<float>&, int, CudaQueue&);

} // namespace halograph::detail
