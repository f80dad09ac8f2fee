#pragma once

// All the dots <x[i], y[j]> of two lists in one pass, in f64 throughout.
//
// Its epilogue also has `static constexpr int rows(Scalars, int all)`: how many of the x count
// this time. With none, it is still called.

#include "codelets/launch/arrays.hpp"
#include "codelets/reduce/reduce.hpp"

namespace halograph::detail {

/// Where a block of dots lies in a row-major matrix of totals, and what is known of that.
struct DotPlace {
  int first_row = 0;
  int first_column = 0;
  int pitch = 0;
  bool hermitian = false; ///< so what is below the diagonal is mirrored, not computed
  bool real = false;

  [[nodiscard]] constexpr bool needs(int i, int j) const {
    return !hermitian || first_row + i <= first_column + j;
  }

  constexpr void store(Scalar* totals, int i, int j, Scalar dot) const {
    const int row = first_row + i;
    const int column = first_column + j;
    if (!needs(i, j)) {
      return;
    }
    const bool is_real = real || (hermitian && row == column);
    totals[row * pitch + column] = {dot.re, is_real ? 0 : dot.im};
    if (hermitian && row != column) {
      totals[column * pitch + row] = {dot.re, is_real ? 0 : -dot.im};
    }
  }
};

struct DotShape {
  int tile;           ///< the rows and columns of a GPU's block
  int parts;          ///< of each source
  std::int64_t share; ///< the pairs of each part but the last
};

struct BlockDot {
  ArrayList x;
  ArrayList y;
  ArrayList copies; ///< as many as y, which are copied there; or none
  Stack pairs;
  DotShape shape;
  DotPlace place;
  Reductions reductions;
};

/// Long vectors get a part for about each multiprocessor, in tiles that read them once. Short ones
/// are bound by latency, above all by that of the one block that adds the parts: the more dots they
/// have, the fewer parts, and smaller tiles then keep the multiprocessors busy.
constexpr DotShape block_dot_shape(const Stack& stack, int rows, int columns) {
  const std::int64_t pairs = stack.length;
  const int most_parts = std::min(128, divide_up(512, stack.sources));
  const int sums = rows * columns;
  const bool small_tiles = rows > 8 && columns > 8 && pairs <= 8192;
  const int least_share = small_tiles ? 256 : 64;
  const auto parts = std::clamp<std::int64_t>(divide_up<std::int64_t>(pairs, least_share), 1,
                                              std::clamp((1 << 16) / sums, 1, most_parts));
  return {.tile = small_tiles ? 8 : 16,
          .parts = static_cast<int>(parts),
          .share = divide_up<std::int64_t>(pairs, 8 * parts) * 8};
}

struct AllRows : NoEpilogue {
  static constexpr int rows(Scalars /*none*/, int all) { return all; }
};

/// Leaves the CPU's `parts` of the first `rows` rows.
void block_dot_on_cpu(const BlockDot& job, Precision precision, int source, int rows, Range parts);

template <class Epilogue>
void run_block_dot(const BlockDot& job, Precision precision, Range items) {
  for_each_source(items, job.shape.parts, [&](int source, Range parts) {
    const Reduction reduction = job.reductions[source];
    const int rows = Epilogue::rows(reduction.scalars, job.x.count());
    const int columns = job.y.count();
    block_dot_on_cpu(job, precision, source, rows, parts);
    finish_on_cpu<Epilogue>(reduction, parts, job.shape.parts, rows * columns,
                            [&](int i, Scalar dot) {
                              job.place.store(reduction.totals, i / columns, i % columns, dot);
                            });
  });
}

/// Defined in block_dot.cuh. The .cu file of each epilogue instantiates it.
template <class Epilogue>
void launch_block_dot(const BlockDot& job, Precision precision, CudaQueue& queue);

struct BlockDotKernels {
  void (*cpu)(const BlockDot&, Precision, Range);
  void (*cuda)(const BlockDot&, Precision, CudaQueue&);
};

template <class Epilogue>
constexpr BlockDotKernels block_dot_kernels() {
  BlockDotKernels kernels{run_block_dot<Epilogue>, nullptr};
  if constexpr (built_with_cuda) {
    kernels.cuda = launch_block_dot<Epilogue>;
  }
  return kernels;
}

/// Each list has at most `ArrayList::most` entries.
struct DotOperands {
  std::vector<Arrays> x;
  std::vector<Arrays> y;
  std::vector<Arrays> copies;
  DotPlace place;
};

Codelet block_dot_codelet(const BlockDotKernels& kernels, DotOperands operands,
                          const ReductionBuffers& reduction);

} // namespace halograph::detail
