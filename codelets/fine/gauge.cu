#include "codelets/fine/gauge.hpp"
#include "codelets/launch/thread_body.cuh"

namespace halograph::detail {

template void launch_threads(const StoreGauge&, int, CudaQueue&);
template void launch_threads(const CopyGaugeFace&, int, CudaQueue&);
template void launch_threads(const BuildHops<double, 1>&, int, CudaQueue&);
template void launch_threads(const BuildHops<double, site_tile>&, int, CudaQueue&);
template void launch_threads(const BuildHops<float, 1>&, int, CudaQueue&);
template void launch_threads(const BuildHops<float, site_tile>&, int, CudaQueue&);
template void launch_threads(const SumPlaquettes&, int, CudaQueue&);
template void launch_threads(const CheckSu3<double>&, int, CudaQueue&);
template void launch_threads(const CheckSu3<float>&, int, CudaQueue&);

} // namespace halograph::detail
