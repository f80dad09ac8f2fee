#include "codelets/even_odd/batch_invert.hpp"
#include "graph/capture/capture_lock.hpp"

#include <halograph/graph/error.hpp>

#include <cublas_v2.h>

#include <memory>
#include <string>

namespace halograph::detail {
namespace {

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) {
    throw OutOfMemory("the GPU has no room for cuBLAS");
  }
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw Error(std::string("cuBLAS failed: ") + cublasGetStatusString(status));
  }
}

} // namespace

void launch_dense(const DenseBatch& batch, CudaQueue& queue) {
  const auto lock = lock_captures();
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  const std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owner(handle, cublasDestroy);
  check(cublasSetStream(handle, queue.stream()));

  using Number = cuDoubleComplex;
  const auto numbers = [](Scalar* first) { return reinterpret_cast<Number*>(first); };
  auto* const* factors = reinterpret_cast<Number**>(batch.to_invert);
  const int n = batch.n();
  const int count = batch.count();
  const Number one{1, 0};
  const Number zero{0, 0};
  check(cublasZgetrfBatched(handle, n, factors, n, batch.pivots, batch.failures, count));
  check(cublasZgetriBatched(handle, n, factors, n, batch.pivots,
                            reinterpret_cast<Number**>(batch.inverses), n, batch.failures + count,
                            count));
  check(cublasZgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, directions * n, n, &one,
                                  numbers(batch.result(0, LinkLayout::clover_slot)), n,
                                  batch.stride(), numbers(batch.given(0, 0)), n, batch.stride(),
                                  &zero, numbers(batch.result(0, 0)), n, batch.stride(), count));
}

} // namespace halograph::detail
