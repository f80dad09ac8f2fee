#pragma once

// Batched dense algebra in f64, by Eigen on CPUs and by cuBLAS on GPUs.

#include "fields/layout/link_layout.hpp"

#include <halograph/graph/codelet.hpp>

namespace halograph::detail {

/// For each of `count` sites, the inverse of one matrix, and its products with eight others. All
/// are n x n and column-major, and the arrays lie in one buffer.
class DenseBatch {
public:
  static constexpr std::size_t bytes(int n, int count) {
    const auto size = static_cast<std::size_t>(n);
    return static_cast<std::size_t>(count) *
           (2 * LinkLayout::slots * size * size * sizeof(Scalar) + 2 * sizeof(Scalar*) +
            sizeof(double) + (size + 2) * sizeof(int));
  }

  DenseBatch(void* memory, int n, int count) : n_(n), count_(count) {
    const auto take = [&]<class T>(T*& array, std::int64_t per_site) {
      array = static_cast<T*>(memory);
      memory = array + per_site * count;
    };
    take(given_, stride());
    take(results_, stride());
    take(to_invert, 1);
    take(inverses, 1);
    take(sizes, 1);
    take(pivots, n);
    take(failures, 2);
  }

  [[nodiscard]] constexpr int n() const { return n_; }
  [[nodiscard]] constexpr int count() const { return count_; }

  /// From one site to the next.
  [[nodiscard]] constexpr std::int64_t stride() const {
    return std::int64_t{LinkLayout::slots} * n_ * n_;
  }

  /// Slots are as in `LinkLayout`. The matrix in the clover slot is inverted, and is lost.
  [[nodiscard]] constexpr Scalar* given(int site, int slot) const {
    return given_ + site * stride() + slot * n_ * n_;
  }

  [[nodiscard]] constexpr Scalar* result(int site, int slot) const {
    return results_ + site * stride() + slot * n_ * n_;
  }

  Scalar** to_invert = nullptr; ///< each site's clover slots, which whoever fills them sets
  Scalar** inverses = nullptr;
  double* sizes = nullptr; ///< for the caller to note each matrix's size in, before it is lost
  int* pivots = nullptr;
  int* failures = nullptr; ///< of the first `count`, not zero where the inverse is undefined

private:
  int n_;
  int count_;
  Scalar* given_ = nullptr;
  Scalar* results_ = nullptr;
};

void launch_dense(const DenseBatch& batch, CudaQueue& queue);

/// It calls a library that allocates, so it must not be captured.
Codelet dense_codelet(const Buffer& batch, int n, int count);

} // namespace halograph::detail
