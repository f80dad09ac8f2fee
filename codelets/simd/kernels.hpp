#pragma once

// The CPU's inner loops, built once for each instruction set and chosen at run time.

#include <halograph/fields/precision.hpp>

#include <cstddef>
#include <span>

namespace halograph::detail::simd {

/// How many matrices a kernel reads side by side.
constexpr int matrices_at_once = 3;

/// out += sum_i M[i] v[i], or the same with M[i]^+, for column-major n x n complex matrices.
struct Products {
  int n;
  int count;
  /// `count` matrices, and then `matrices_at_once` that are likely to be read next.
  const void* const* matrices;
  const void* vectors; ///< `count` x n complex numbers, of the precision of `out`
  void* out;
  /// For `both_ways`, which also sets backs[i] = M[i]^+ own.
  const void* own = nullptr;
  void* backs = nullptr;
};

using ProductKernel = void (*)(const Products&);

struct ProductKernels {
  ProductKernel plain;
  ProductKernel adjoint;
  ProductKernel both_ways;
};

/// sums += M vectors, or the same with M^+. Both are panels of n rows, and a row has room for two
/// registers of complex numbers, one of each source.
struct MultiRhsProduct {
  int n;
  int registers; ///< that are in use: 1 or 2
  bool adjoint;
  bool mirrored;      ///< turns the sign of the lower half of the product
  const void* matrix; ///< in the precision of the panels
  const void* next;   ///< a stored one that is likely to be read next
  const void* vectors;
  void* sums;
};

struct MultiRhsKernel {
  int sources_a_register;
  void (*multiply)(const MultiRhsProduct&);
  /// From fixed point to the precision of the panels.
  void (*widen)(const void* stored, int reals, void* to);
};

struct Kernels {
  const char* name;
  /// For `products`, a column of vectors' precision must be a whole number of registers.
  std::size_t register_bytes;
  ProductKernels (*products)(Precision links);
  MultiRhsKernel (*multi_rhs)(Precision links);
  /// Sums the floats of `bytes`, a multiple of 4096, from 1, 2, 4 or 8 places at once.
  float (*read)(const void* data, std::size_t bytes, int streams);
};

const Kernels& portable_kernels();
const Kernels& avx2_kernels();
const Kernels& avx512_kernels();

/// Those that this processor can run, widest first, and none wider than $HALOGRAPH_CPU_ISA.
std::span<const Kernels* const> usable_kernels();

inline const Kernels& widest_kernels() {
  return *usable_kernels().front();
}

/// From the widest set that fits `n`.
ProductKernels product_kernels(int n, Precision links);

} // namespace halograph::detail::simd
