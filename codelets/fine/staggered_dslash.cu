#include "codelets/fine/staggered_dslash.hpp"
#include "codelets/launch/thread_body.cuh"

namespace halograph::detail {

template <class Real, bool Whole, int Depth>
constexpr int resident_blocks<StaggeredDslash<Real, Whole, Depth>> = sizeof(Real) == 4 ? 6 : 4;

template void launch_threads(const StaggeredDslash<double, false, 1>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<double, false, 3>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<double, true, 1>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<double, true, 3>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<float, false, 1>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<float, false, 3>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<float, true, 1>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<float, true, 3>&, int, CudaQueue&);

template void launch_threads(const SitePack<double, StaggeredFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<float, StaggeredFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<std::int16_t, StaggeredFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<std::int8_t, StaggeredFace>&, int, CudaQueue&);

} // namespace halograph::detail
