#include "codelets/launch/pass.cuh"
#include "codelets/reduce/block_dot.cuh"
#include "codelets/reduce/exact_dot.hpp"
#include "codelets/reduce/magnitude.hpp"
#include "codelets/reduce/plane_squares.hpp"

namespace halograph::detail {

template void launch_pass<Dot<false>>(const Pass&, Precision, CudaQueue&);
template void launch_pass<Dot<true>>(const Pass&, Precision, CudaQueue&);
template void launch_block_dot<AllRows>(const BlockDot&, Precision, CudaQueue&);
template void launch_teams(const SumDomains<NoEpilogue>&, int, CudaQueue&);
template void launch_teams(const BinDomains&, int, CudaQueue&);
template void launch_teams(const AddSiteDots<double>&, int, CudaQueue&);
template void launch_teams(const AddSiteDots<float>&, int, CudaQueue&);
template void launch_teams(const RoundDots&, int, CudaQueue&);
template void launch_teams(const MergeMagnitudes&, int, CudaQueue&);
template void launch_teams(const MeasureVector<double>&, int, CudaQueue&);
template void launch_teams(const MeasureVector<float>&, int, CudaQueue&);
template void launch_teams(const PlaneSquares<double>&, int, CudaQueue&);
template void launch_teams(const PlaneSquares<float>&, int, CudaQueue&);

} // namespace halograph::detail
