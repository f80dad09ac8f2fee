#include "codelets/simd/loops.hpp"

#include <immintrin.h>

namespace halograph::detail::simd {
namespace {

struct Avx2 {
  static __m256d load(const double* at) { return _mm256_loadu_pd(at); }
  static __m256 load(const float* at) { return _mm256_loadu_ps(at); }

  static __m256 load(const std::int16_t* at) {
    const __m128i narrow = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
    return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(narrow));
  }

  static __m256 load(const std::int8_t* at) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadu_si64(at)));
  }

  static __m256d multiply_add(__m256d a, __m256d b, __m256d c) { return _mm256_fmadd_pd(a, b, c); }
  static __m256 multiply_add(__m256 a, __m256 b, __m256 c) { return _mm256_fmadd_ps(a, b, c); }
};

} // namespace

const Kernels& avx2_kernels() {
  static constexpr Kernels kernels = KernelsFor<Avx2>::make("avx2");
  return kernels;
}

} // namespace halograph::detail::simd
