#include "codelets/even_odd/even_odd_links.hpp"
#include "codelets/launch/thread_body.cuh"

namespace halograph::detail {

template void launch_teams(const UnpackLinks<double>&, int, CudaQueue&);
template void launch_teams(const UnpackLinks<float>&, int, CudaQueue&);
template void launch_teams(const UnpackLinks<std::int16_t>&, int, CudaQueue&);
template void launch_teams(const UnpackLinks<std::int8_t>&, int, CudaQueue&);
template void launch_teams(const InvertSites<double>&, int, CudaQueue&);
template void launch_teams(const InvertSites<float>&, int, CudaQueue&);
template void launch_teams(const InvertSites<std::int16_t>&, int, CudaQueue&);
template void launch_teams(const InvertSites<std::int8_t>&, int, CudaQueue&);
template void launch_teams(const MultiplyLinks<double>&, int, CudaQueue&);
template void launch_teams(const MultiplyLinks<float>&, int, CudaQueue&);
template void launch_teams(const MultiplyLinks<std::int16_t>&, int, CudaQueue&);
template void launch_teams(const MultiplyLinks<std::int8_t>&, int, CudaQueue&);
template void launch_teams(const CopyFaceMatrices&, int, CudaQueue&);

} // namespace halograph::detail
