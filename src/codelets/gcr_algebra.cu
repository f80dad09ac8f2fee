#include "codelets/gcr_algebra.hpp"
#include "codelets/team.cuh"

namespace halograph::detail {

template void launch_teams(const GcrAlgebra&, int, CudaQueue&);

} // namespace halograph::detail
