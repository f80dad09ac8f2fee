#include "codelets/simd/loops.hpp"

#include <immintrin.h>

namespace halograph::detail::simd {
namespace {

struct Avx512 {
  // GCC 12 warns of an uninitialised value inside the unmasked conversions. The code is the same.
  static constexpr __mmask16 all = 0xFFFF;

  static __m512d load(const double* at) { return _mm512_loadu_pd(at); }
  static __m512 load(const float* at) { return _mm512_loadu_ps(at); }

  static __m512 load(const std::int16_t* at) {
    const __m256i narrow = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
    return _mm512_maskz_cvtepi32_ps(all, _mm512_maskz_cvtepi16_epi32(all, narrow));
  }

  static __m512 load(const std::int8_t* at) {
    const __m128i narrow = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
    return _mm512_maskz_cvtepi32_ps(all, _mm512_maskz_cvtepi8_epi32(all, narrow));
  }

  static __m512d multiply_add(__m512d a, __m512d b, __m512d c) { return _mm512_fmadd_pd(a, b, c); }
  static __m512 multiply_add(__m512 a, __m512 b, __m512 c) { return _mm512_fmadd_ps(a, b, c); }
};

} // namespace

const Kernels& avx512_kernels() {
  static constexpr Kernels kernels = KernelsFor<Avx512>::make("avx512");
  return kernels;
}

} // namespace halograph::detail::simd
