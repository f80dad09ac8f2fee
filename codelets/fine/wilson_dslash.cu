#include "codelets/fine/wilson_dslash.hpp"
#include "codelets/launch/thread_body.cuh"

namespace halograph::detail {

// The most that leave a kernel without spills to speak of.
template <class Real, bool Whole>
constexpr int resident_blocks<WilsonDslash<Real, Whole>> =
    (sizeof(Real) == 4 ? 4 : 2) + (Whole ? 1 : 0);

template void launch_threads(const WilsonDslash<double, false>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<double, true>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<float, false>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<float, true>&, int, CudaQueue&);

template void launch_threads(const SitePack<double, WilsonFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<float, WilsonFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<std::int16_t, WilsonFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<std::int8_t, WilsonFace>&, int, CudaQueue&);

} // namespace halograph::detail
