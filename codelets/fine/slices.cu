#include "codelets/slices.hpp"
#include "codelets/thread_body.cuh"

namespace halograph::detail {

template void launch_threads(const MoveSlices<double>&, int, CudaQueue&);
template void launch_threads(const MoveSlices<float>&, int, CudaQueue&);

} // namespace halograph::detail
