#include "codelets/fine/slices.hpp"
#include "codelets/launch/thread_body.cuh"

namespace halograph::detail {

template void launch_threads(const MoveSlices<double>&, int, CudaQueue&);
template void launch_threads(const MoveSlices<float>&, int, CudaQueue&);

} // namespace halograph::detail
