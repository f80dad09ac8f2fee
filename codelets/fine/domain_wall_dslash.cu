#include "codelets/fine/domain_wall_dslash.hpp"
#include "codelets/launch/thread_body.cuh"

namespace halograph::detail {

// With fewer registers than these leave, too few loads are in flight.
template <class Real, KernelKind Kind>
constexpr int resident_blocks<DomainWallDslash<Real, Kind>> = sizeof(Real) == 4 ? 4 : 2;

template void launch_threads(const DomainWallDslash<double, with_halos>&, int, CudaQueue&);
template void launch_threads(const DomainWallDslash<double, without_halos>&, int, CudaQueue&);
template void launch_threads(const DomainWallDslash<float, with_halos>&, int, CudaQueue&);
template void launch_threads(const DomainWallDslash<float, without_halos>&, int, CudaQueue&);

template void launch_threads(const SitePack<double, DomainWallFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<float, DomainWallFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<std::int16_t, DomainWallFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<std::int8_t, DomainWallFace>&, int, CudaQueue&);

template void launch_teams(const InvertFifth<double>&, int, CudaQueue&);
template void launch_teams(const InvertFifth<float>&, int, CudaQueue&);

} // namespace halograph::detail
