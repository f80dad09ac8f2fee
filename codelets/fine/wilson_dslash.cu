#include "codelets/fine/wilson_dslash.hpp"
#include "codelets/launch/thread_body.cuh"

namespace halograph::detail {

// The most that leave a kernel without spills to speak of. For many sources, the links of all eight
// hops stay in registers.
template <KernelKind Kind>
constexpr int resident_blocks<WilsonDslash<double, Kind>> = 2;
template <KernelKind Kind>
constexpr int resident_blocks<WilsonDslash<float, Kind>> = Kind.many ? 2 : 4 - int{Kind.whole};
template <KernelKind Kind>
constexpr int resident_blocks<WilsonDslash<HalfPair, Kind>> = Kind.many ? 3 : 5;

constexpr KernelKind for_many{.whole = true, .many = true};

constexpr KernelKind lean(KernelKind kind) {
  return {kind.whole, kind.many, true};
}

template void launch_threads(const WilsonDslash<double, with_halos>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<double, without_halos>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<float, with_halos>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<float, without_halos>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<float, for_many>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<HalfPair, with_halos>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<HalfPair, without_halos>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<HalfPair, for_many>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<double, lean(with_halos)>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<double, lean(without_halos)>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<float, lean(with_halos)>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<float, lean(without_halos)>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<float, lean(for_many)>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<HalfPair, lean(with_halos)>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<HalfPair, lean(without_halos)>&, int, CudaQueue&);
template void launch_threads(const WilsonDslash<HalfPair, lean(for_many)>&, int, CudaQueue&);

template void launch_threads(const SitePack<float, HalfWilsonFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<double, WilsonFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<float, WilsonFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<std::int16_t, WilsonFace>&, int, CudaQueue&);
template void launch_threads(const SitePack<std::int8_t, WilsonFace>&, int, CudaQueue&);

} // namespace halograph::detail
