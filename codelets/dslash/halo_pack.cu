#include "codelets/dslash/halo_pack.hpp"
#include "codelets/launch/team.cuh"

namespace halograph::detail {

template void launch_teams(const HaloPack<double>&, int, CudaQueue&);
template void launch_teams(const HaloPack<float>&, int, CudaQueue&);
template void launch_teams(const HaloPack<std::int16_t>&, int, CudaQueue&);
template void launch_teams(const HaloPack<std::int8_t>&, int, CudaQueue&);

} // namespace halograph::detail
