#include "codelets/launch/thread_body.cuh"
#include "codelets/transfer/galerkin.hpp"
#include "codelets/transfer/transfer.hpp"

namespace halograph::detail {

#define HALOGRAPH_TRANSFER(Real)                                                                   \
  template void launch_teams(const Restrict<Real, 1>&, int, CudaQueue&);                           \
  template void launch_teams(const Restrict<Real, transfer_tile>&, int, CudaQueue&);               \
  template void launch_threads(const Prolong<Real, 1>&, int, CudaQueue&);                          \
  template void launch_threads(const Prolong<Real, transfer_tile>&, int, CudaQueue&);              \
  template void launch_teams(const InvertGram<Real>&, int, CudaQueue&);                            \
  template void launch_teams(const UnitColumns<Real>&, int, CudaQueue&);                           \
  template void launch_teams(const AddColumns<Real>&, int, CudaQueue&)

HALOGRAPH_TRANSFER(double);
HALOGRAPH_TRANSFER(float);

} // namespace halograph::detail
