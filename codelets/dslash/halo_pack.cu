#include "codelets/dslash/halo_pack.hpp"
#include "codelets/launch/team.cuh"

namespace halograph::detail {

template void launch_teams(const Pack<double>&, int, CudaQueue&);
template void launch_teams(const Pack<float>&, int, CudaQueue&);
template void launch_teams(const Pack<std::int16_t>&, int, CudaQueue&);
template void launch_teams(const Pack<std::int8_t>&, int, CudaQueue&);

} // namespace halograph::detail
