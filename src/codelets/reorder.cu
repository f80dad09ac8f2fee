#include "codelets/reorder.hpp"
#include "codelets/team.cuh"

namespace halograph::detail {

template void launch_teams(const StoreLinks<double>&, int, CudaQueue&);
template void launch_teams(const StoreLinks<float>&, int, CudaQueue&);
template void launch_teams(const StoreLinks<std::int16_t>&, int, CudaQueue&);
template void launch_teams(const StoreLinks<std::int8_t>&, int, CudaQueue&);
template void launch_teams(const StoreVector<double>&, int, CudaQueue&);
template void launch_teams(const StoreVector<float>&, int, CudaQueue&);
template void launch_teams(const LoadVector<double>&, int, CudaQueue&);
template void launch_teams(const LoadVector<float>&, int, CudaQueue&);
template void launch_teams(const MeasureChunk&, int, CudaQueue&);

} // namespace halograph::detail
