#include "codelets/fine/clover.hpp"
#include "codelets/launch/thread_body.cuh"

namespace halograph::detail {

template void launch_threads(const BuildClover<double>&, int, CudaQueue&);
template void launch_threads(const BuildClover<float>&, int, CudaQueue&);
template void launch_threads(const CheckHermitian&, int, CudaQueue&);
template void launch_threads(const StoreClover<double>&, int, CudaQueue&);
template void launch_threads(const StoreClover<float>&, int, CudaQueue&);
template void launch_threads(const InvertClover<double>&, int, CudaQueue&);
template void launch_threads(const InvertClover<float>&, int, CudaQueue&);

} // namespace halograph::detail
