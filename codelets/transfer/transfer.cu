#include "codelets/launch/thread_body.cuh"
#include "codelets/transfer/copy_sites.hpp"
#include "codelets/transfer/galerkin.hpp"
#include "codelets/transfer/transfer.hpp"

namespace halograph::detail {

#define HALOGRAPH_TRANSFER(Real, Basis)                                                            \
  template void launch_teams(const Restrict<Real, Basis, 1>&, int, CudaQueue&);                    \
  template void launch_teams(const Restrict<Real, Basis, transfer_tile>&, int, CudaQueue&);        \
  template void launch_threads(const Prolong<Real, Basis, 1>&, int, CudaQueue&);                   \
  template void launch_threads(const Prolong<Real, Basis, transfer_tile>&, int, CudaQueue&)

HALOGRAPH_TRANSFER(double, Pair<double>);
HALOGRAPH_TRANSFER(float, Pair<float>);
HALOGRAPH_TRANSFER(float, HalvedPair);

template void launch_threads(const HalveBasis&, int, CudaQueue&);

template void launch_teams(const CopySites&, int, CudaQueue&);
template void launch_teams(const InvertGram<double>&, int, CudaQueue&);
template void launch_teams(const InvertGram<float>&, int, CudaQueue&);
template void launch_teams(const UnitColumns<double>&, int, CudaQueue&);
template void launch_teams(const UnitColumns<float>&, int, CudaQueue&);
template void launch_teams(const AddColumns<double>&, int, CudaQueue&);
template void launch_teams(const AddColumns<float>&, int, CudaQueue&);

} // namespace halograph::detail
