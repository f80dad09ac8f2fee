#include "codelets/simd/loops.hpp"

namespace halograph::detail::simd {
namespace {

/// The compiler's own 16-byte vectors: SSE2, NEON or VSX.
struct Portable {
  using Doubles [[gnu::vector_size(16)]] = double;
  using Floats [[gnu::vector_size(16)]] = float;

  static Doubles load(const double* at) { return Doubles{at[0], at[1]}; }

  template <class Stored>
  static Floats load(const Stored* at) {
    return Floats{static_cast<float>(at[0]), static_cast<float>(at[1]), static_cast<float>(at[2]),
                  static_cast<float>(at[3])};
  }

  template <class Register>
  static Register multiply_add(Register a, Register b, Register c) {
    return a * b + c;
  }
};

} // namespace

const Kernels& portable_kernels() {
  static constexpr Kernels kernels = KernelsFor<Portable>::make("portable");
  return kernels;
}

} // namespace halograph::detail::simd
