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
};

using ProductKernel = void (*)(const Products&);

struct Kernels {
  const char* name;
  /// A column of vectors' precision must be a whole number of registers.
  std::size_t register_bytes;
  ProductKernel (*product)(Precision links, bool dagger);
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
ProductKernel product_kernel(int n, Precision links, bool dagger);

} // namespace halograph::detail::simd
