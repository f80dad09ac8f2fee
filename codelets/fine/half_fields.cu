#include "codelets/fine/half_fields.hpp"
#include "codelets/launch/thread_body.cuh"

namespace halograph::detail {

template void launch_threads(const HalveNumbers&, int, CudaQueue&);
template void launch_threads(const WidenNumbers&, int, CudaQueue&);
template void launch_threads(const HalveLinks&, int, CudaQueue&);
template void launch_threads(const HalveClover&, int, CudaQueue&);
template void launch_threads(const ToHalves&, int, CudaQueue&);
template void launch_threads(const AddHalves&, int, CudaQueue&);
template void launch_threads(const FromHalves&, int, CudaQueue&);

} // namespace halograph::detail
