#include "codelets/block_dot.cuh"
#include "codelets/exact_dot.hpp"
#include "codelets/magnitude.hpp"
#include "codelets/pass.cuh"
#include "codelets/plane_squares.hpp"

namespace halograph::detail {

template void launch_pass<Dot<false>>(const Pass&, Precision, CudaQueue&);
template void launch_pass<Dot<true>>(const Pass&, Precision, CudaQueue&);
template void launch_block_dot<AllRows>(const BlockDot&, Precision, CudaQueue&);
template void launch_teams(const SumDomains<NoConclusion>&, int, CudaQueue&);
template void launch_teams(const AddSiteDots<double>&, int, CudaQueue&);
template void launch_teams(const AddSiteDots<float>&, int, CudaQueue&);
template void launch_teams(const RoundDots&, int, CudaQueue&);
template void launch_teams(const MergeMagnitudes&, int, CudaQueue&);
template void launch_teams(const MeasureVector<double>&, int, CudaQueue&);
template void launch_teams(const MeasureVector<float>&, int, CudaQueue&);
template void launch_teams(const PlaneSquares<double>&, int, CudaQueue&);
template void launch_teams(const PlaneSquares<float>&, int, CudaQueue&);

} // namespace halograph::detail
