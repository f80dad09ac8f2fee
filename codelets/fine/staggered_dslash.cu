#include "codelets/fine/staggered_dslash.hpp"
#include "codelets/launch/thread_body.cuh"

namespace halograph::detail {

template <class Real, KernelKind Kind, int Depth>
constexpr int resident_blocks<StaggeredDslash<Real, Kind, Depth>> = sizeof(Real) == 4 ? 6 : 4;

template void launch_threads(const StaggeredDslash<double, with_halos, 1>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<double, with_halos, 3>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<double, without_halos, 1>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<double, without_halos, 3>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<float, with_halos, 1>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<float, with_halos, 3>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<float, without_halos, 1>&, int, CudaQueue&);
template void launch_threads(const StaggeredDslash<float, without_halos, 3>&, int, CudaQueue&);

template void launch_threads(const SitePack<double, StaggeredFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<float, StaggeredFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<std::int16_t, StaggeredFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<std::int8_t, StaggeredFace>&, int, CudaQueue&);

} // namespace halograph::detail
