#include "codelets/even_odd/even_odd_links.hpp"
#include "codelets/launch/team.cuh"

namespace halograph::detail {

template void launch_teams(const UnpackLinks<double>&, int, CudaQueue&);
template void launch_teams(const UnpackLinks<float>&, int, CudaQueue&);
template void launch_teams(const UnpackLinks<std::int16_t>&, int, CudaQueue&);
template void launch_teams(const UnpackLinks<std::int8_t>&, int, CudaQueue&);
template void launch_teams(const InspectInverses&, int, CudaQueue&);
template void launch_teams(const PackLinks<double>&, int, CudaQueue&);
template void launch_teams(const PackLinks<float>&, int, CudaQueue&);
template void launch_teams(const PackLinks<std::int16_t>&, int, CudaQueue&);
template void launch_teams(const PackLinks<std::int8_t>&, int, CudaQueue&);
template void launch_teams(const CopyFaceMatrices&, int, CudaQueue&);

} // namespace halograph::detail
