#include "codelets/fine/open_boundary.hpp"
#include "codelets/launch/thread_body.cuh"

namespace halograph::detail {

template void launch_threads(const ClearBoundary<double>&, int, CudaQueue&);
template void launch_threads(const ClearBoundary<float>&, int, CudaQueue&);

} // namespace halograph::detail
