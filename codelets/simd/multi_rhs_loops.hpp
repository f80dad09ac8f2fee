#pragma once

// The loops for several sources. The rules of loops.hpp hold here too.

#include "codelets/simd/kernels.hpp"

#include <cstring>
#include <utility>

// NOLINTBEGIN(*-avoid-c-arrays)

namespace halograph::detail::simd {

template <class Isa, class Stored, class Real>
class MultiRhsLoops {
  using Register = decltype(Isa::load(static_cast<const Real*>(nullptr)));

public:
  static constexpr int lanes = sizeof(Register) / sizeof(Real);

  /// Twelve sums at a time, which leaves the least instruction set four registers for operands.
  static void multiply(const MultiRhsProduct& job) {
    if (job.registers == 2) {
      rows_from<2, 3>(job, 0);
    } else {
      rows_from<1, 6>(job, 0);
    }
  }

  static void widen(const void* stored, int reals, void* to) {
    const auto* from = static_cast<const Stored*>(stored);
    int i = 0;
    for (; i + lanes <= reals; i += lanes) {
      store(static_cast<Real*>(to) + i, Isa::load(from + i));
    }
    for (; i < reals; ++i) {
      static_cast<Real*>(to)[i] = static_cast<Real>(from[i]);
    }
  }

private:
  static constexpr int pitch = 2 * lanes; ///< of a panel

  static void store(Real* at, Register value) { std::memcpy(at, &value, sizeof(value)); }

  /// i times each number.
  template <std::size_t... I>
  static Register turned(Register value, std::index_sequence<I...> /*lanes*/) {
    return Register{value[I ^ 1]...} * Register{Real{I % 2 == 0 ? -1 : 1}...};
  }

  template <int Registers, int Rows>
  static void rows_from(const MultiRhsProduct& job, int row) {
    for (; row + Rows <= job.n; row += Rows) {
      tile<Registers, Rows>(job, row);
    }
    if constexpr (Rows > 1) {
      rows_from<Registers, (Rows + 1) / 2>(job, row);
    }
  }

  /// Multiplies by the real and by the imaginary parts into separate sums. Meanwhile it prefetches
  /// as much of the next matrix as it reads of this one.
  template <int Registers, int Rows>
  static void tile(const MultiRhsProduct& job, int row) {
    const int down = job.adjoint ? 2 * job.n : 2;
    const int across = job.adjoint ? 2 : 2 * job.n;
    const Real* entries = static_cast<const Real*>(job.matrix) + row * down;
    const auto* vectors = static_cast<const Real*>(job.vectors);
    const Stored* next = static_cast<const Stored*>(job.next) + 2 * row * job.n;
    Register by_re[Rows][Registers] = {};
    Register by_im[Rows][Registers] = {};
    for (int k = 0; k < job.n; ++k, entries += across, vectors += pitch, next += 2 * Rows) {
      __builtin_prefetch(next, 0, 2);
#pragma GCC unroll 6
      for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 2
        for (int s = 0; s < Registers; ++s) {
          const Register v = Isa::load(vectors + s * lanes);
          by_re[r][s] = Isa::multiply_add(v, entries[r * down] - Register{}, by_re[r][s]);
          by_im[r][s] = Isa::multiply_add(v, entries[r * down + 1] - Register{}, by_im[r][s]);
        }
      }
    }
#pragma GCC unroll 6
    for (int r = 0; r < Rows; ++r) {
#pragma GCC unroll 2
      for (int s = 0; s < Registers; ++s) {
        const Register imaginary = turned(by_im[r][s], std::make_index_sequence<lanes>());
        const Register product = job.adjoint ? by_re[r][s] - imaginary : by_re[r][s] + imaginary;
        Real* sum = static_cast<Real*>(job.sums) + (row + r) * pitch + s * lanes;
        const bool negative = job.mirrored && 2 * (row + r) >= job.n;
        store(sum, negative ? Isa::load(sum) - product : Isa::load(sum) + product);
      }
    }
  }
};

} // namespace halograph::detail::simd

// NOLINTEND(*-avoid-c-arrays)
