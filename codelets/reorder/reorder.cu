#include "codelets/launch/team.cuh"
#include "codelets/reorder/reorder.hpp"

namespace halograph::detail {

template void launch_teams(const InspectChunk&, int, CudaQueue&);
template void launch_teams(const StoreLinks<double>&, int, CudaQueue&);
template void launch_teams(const StoreLinks<float>&, int, CudaQueue&);
template void launch_teams(const StoreLinks<std::int16_t>&, int, CudaQueue&);
template void launch_teams(const StoreLinks<std::int8_t>&, int, CudaQueue&);
template void launch_teams(const LoadLinks<double>&, int, CudaQueue&);
template void launch_teams(const LoadLinks<float>&, int, CudaQueue&);
template void launch_teams(const LoadLinks<std::int16_t>&, int, CudaQueue&);
template void launch_teams(const LoadLinks<std::int8_t>&, int, CudaQueue&);
template void launch_teams(const StoreVector<double>&, int, CudaQueue&);
template void launch_teams(const StoreVector<float>&, int, CudaQueue&);
template void launch_teams(const LoadVector<double>&, int, CudaQueue&);
template void launch_teams(const LoadVector<float>&, int, CudaQueue&);
template void launch_teams(const CopyLastSlice<double>&, int, CudaQueue&);
template void launch_teams(const CopyLastSlice<float>&, int, CudaQueue&);
template void launch_teams(const CopyLastSlice<std::int16_t>&, int, CudaQueue&);
template void launch_teams(const CopyLastSlice<std::int8_t>&, int, CudaQueue&);

} // namespace halograph::detail
