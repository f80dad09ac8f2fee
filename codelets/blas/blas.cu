#include "codelets/blas/blas.hpp"
#include "codelets/launch/team.cuh"

namespace halograph::detail {

template void launch_teams(const Combine<double, double>&, int, CudaQueue&);
template void launch_teams(const Combine<double, float>&, int, CudaQueue&);
template void launch_teams(const Combine<float, double>&, int, CudaQueue&);
template void launch_teams(const Combine<float, float>&, int, CudaQueue&);
template void launch_teams(const Axpby<double, double>&, int, CudaQueue&);
template void launch_teams(const Axpby<double, float>&, int, CudaQueue&);
template void launch_teams(const Axpby<float, double>&, int, CudaQueue&);
template void launch_teams(const Axpby<float, float>&, int, CudaQueue&);
template void launch_teams(const ChiralSign<double>&, int, CudaQueue&);
template void launch_teams(const ChiralSign<float>&, int, CudaQueue&);

} // namespace halograph::detail
