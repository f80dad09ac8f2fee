#include "codelets/dense/dense.hpp"
#include "codelets/launch/team.cuh"
#include "graph/cuda/api.hpp"

#include <cusolverDn.h>

namespace halograph::detail {
namespace {

void check(cusolverStatus_t status, const char* doing) {
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) {
    throw OutOfMemory(concat("cuSOLVER ran out of memory while ", doing));
  }
  if (status != CUSOLVER_STATUS_SUCCESS) {
    throw Error(concat("cuSOLVER failed while ", doing, ", with the status ", int{status}));
  }
}

template <class Real>
struct Lapack;

template <>
struct Lapack<double> {
  using Number = cuDoubleComplex;
  static constexpr auto workspace = cusolverDnZgetrf_bufferSize;
  static constexpr auto getrf = cusolverDnZgetrf;
  static constexpr auto getrs = cusolverDnZgetrs;
};

template <>
struct Lapack<float> {
  using Number = cuComplex;
  static constexpr auto workspace = cusolverDnCgetrf_bufferSize;
  static constexpr auto getrf = cusolverDnCgetrf;
  static constexpr auto getrs = cusolverDnCgetrs;
};

} // namespace

template <class Real>
void invert_on_gpu(int rows, Complex<Real>* matrix, std::int32_t* pivots, Complex<Real>* room,
                   CudaQueue& queue) {
  using Calls = Lapack<Real>;
  using Number = typename Calls::Number;
  auto* a = reinterpret_cast<Number*>(matrix);
  cusolverDnHandle_t handle = nullptr;
  check(cusolverDnCreate(&handle), "starting");
  const cuda::Owner<cusolverDnHandle_t, cusolverDnDestroy> owner(handle);
  check(cusolverDnSetStream(handle, queue.stream()), "starting");
  int numbers = 0;
  check(Calls::workspace(handle, rows, rows, a, rows, &numbers), "starting");
  Number* work = nullptr;
  cuda::check(cudaMalloc(&work, (numbers + 1UL) * sizeof(Number)), "making room to invert in");
  const cuda::Owner<Number*, cudaFree> workspace(work);
  auto* info = reinterpret_cast<int*>(work + numbers);
  check(Calls::getrf(handle, rows, rows, a, rows, work, pivots, info), "factoring");
  check(Calls::getrs(handle, CUBLAS_OP_C, rows, rows, a, rows, pivots,
                     reinterpret_cast<Number*>(room), rows, info),
        "inverting");
  cuda::check(cudaMemcpyAsync(matrix, room, sizeof(Number) * rows * rows, cudaMemcpyDeviceToDevice,
                              queue.stream()),
              "copying an inverse");
  cuda::check(cudaStreamSynchronize(queue.stream()), "inverting");
}

#define HALOGRAPH_DENSE(Real)                                                                      \
  template void invert_on_gpu(int, Complex<Real>*, std::int32_t*, Complex<Real>*, CudaQueue&);     \
  template void launch_teams(const Columns<Real>&, int, CudaQueue&);                               \
  template void launch_teams(const ProductForOne<Real>&, int, CudaQueue&);                         \
  template void launch_teams(const ProductForMany<Real>&, int, CudaQueue&)

HALOGRAPH_DENSE(double);
HALOGRAPH_DENSE(float);

} // namespace halograph::detail
