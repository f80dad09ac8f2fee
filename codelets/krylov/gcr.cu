#include "codelets/krylov/gcr.hpp"
#include "codelets/reduce/block_dot.cuh"

namespace halograph::detail {

template void launch_block_dot<GcrAlgebra>(const BlockDot&, Precision, CudaQueue&);
template void launch_teams(const SumDomains<GcrAlgebra>&, int, CudaQueue&);
template void launch_teams(const GcrUpdate<double>&, int, CudaQueue&);
template void launch_teams(const GcrUpdate<float>&, int, CudaQueue&);

template void launch_block_dot<CaGcrAlgebra>(const BlockDot&, Precision, CudaQueue&);
template void launch_teams(const SumDomains<CaGcrAlgebra>&, int, CudaQueue&);
template void launch_teams(const CaGcrUpdate<double>&, int, CudaQueue&);
template void launch_teams(const CaGcrUpdate<float>&, int, CudaQueue&);

} // namespace halograph::detail
