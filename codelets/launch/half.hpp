#pragma once

// The 16-bit format of multigrid's smoother, for host and device: IEEE 754's binary16, two numbers
// to a word. A GPU computes with both halves of a word at once.
//
// | field | the halves of a word are | a site has |
// |---|---|---|
// | spinors | the two spins of a chirality | [chirality][colour][re, im] |
// | links | the real and the imaginary part | as in f32 |
// | clover terms | the two chiralities | one `ChiralBlock` |
//
// No number has a scale of its own, so a vector must be brought into range as a whole.

#include "fields/layout/spin.hpp"

#include <bit>

namespace halograph::detail {

/// Exact.
constexpr float widen_half(std::uint32_t bits) {
  const std::uint32_t size = bits & 0x7FFFU;
  const float value = size < 0x7C00 ? std::bit_cast<float>(size << 13) * 0x1p112F
                                    : std::bit_cast<float>(size << 13 | 0x7F800000U);
  return (bits & 0x8000U) != 0 ? -value : value;
}

/// To the nearest, and of two the even one.
constexpr std::uint32_t round_to_half(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t sign = bits >> 16 & 0x8000U;
  const std::uint32_t size = bits & 0x7FFFFFFFU;
  if (size >= 0x47800000) { // 2^16
    return sign | (size > 0x7F800000 ? 0x7E00U : 0x7C00U);
  }
  if (size < 0x38800000) { // 2^-14, below which a step is that of a float near 1 / 2
    return sign | (std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) & 0x7FFU);
  }
  return sign | (size - (112U << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
}

struct HalfPair {
  std::uint32_t bits;

  HALOGRAPH_HOST_DEVICE static HalfPair of(float first, float second) {
    HalfPair pair{};
#ifdef __CUDA_ARCH__
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair.bits) : "f"(second), "f"(first));
#else
    pair.bits = round_to_half(first) | round_to_half(second) << 16;
#endif
    return pair;
  }

  /// Half 0 or 1.
  [[nodiscard]] HALOGRAPH_HOST_DEVICE float operator[](int which) const {
    const auto half = static_cast<std::uint16_t>(bits >> (16 * which));
#ifdef __CUDA_ARCH__
    float value = 0;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
    return value;
#else
    return widen_half(half);
#endif
  }

#ifdef __CUDACC__
  // A CPU computes in f32 instead, with the `FloatPair` of simd/lanes.hpp.

  /// Two of the four halves of `a` and `b`.
  template <int First, int Second>
  __device__ static HalfPair pick(HalfPair a, HalfPair b) {
    if constexpr (First == 0 && Second == 0) { // these two become part of the next instruction
      asm("{.reg .f16 l, h; mov.b32 {l, h}, %0; mov.b32 %0, {l, l};}" : "+r"(a.bits));
    } else if constexpr (First == 1 && Second == 1) {
      asm("{.reg .f16 l, h; mov.b32 {l, h}, %0; mov.b32 %0, {h, h};}" : "+r"(a.bits));
    } else {
      a.bits = __byte_perm(a.bits, b.bits, 0x1010 + 0x22 * First + 0x2200 * Second);
    }
    return a;
  }

  // The assembler fuses these into multiply-adds.

  friend __device__ HalfPair operator-(HalfPair a) {
    asm("neg.f16x2 %0, %0;" : "+r"(a.bits));
    return a;
  }
  friend __device__ HalfPair operator+(HalfPair a, HalfPair b) {
    asm("add.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
    return a;
  }
  friend __device__ HalfPair operator-(HalfPair a, HalfPair b) {
    asm("sub.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
    return a;
  }
  friend __device__ HalfPair operator*(HalfPair a, HalfPair b) {
    asm("mul.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
    return a;
  }
#endif
};

/// A type with two halves, as `HalfPair` is.
template <class Real>
concept Paired = requires { Real::of(0.0F, 0.0F); };

/// `value` as a number, or in both halves of a pair.
template <class Real>
constexpr Real filled_with(double value) {
  if constexpr (Paired<Real>) {
    return Real::of(static_cast<float>(value), static_cast<float>(value));
  } else {
    return static_cast<Real>(value);
  }
}

template <class Two>
using PairedSpinor = std::array<Complex<Two>, half_spinor_numbers>;

template <class Two>
using PairedHalfSpinor = std::array<Complex<Two>, colours>;

template <class Two>
using PairedLink = std::array<Two, link_numbers>;

/// A `Vector` keeps a site's 24 halves in the room of so many complex floats.
constexpr int packed_spinor_numbers = sizeof(PairedSpinor<HalfPair>) / sizeof(Complex<float>);

/// `factor` times a spinor or a half spinor.
template <std::size_t N>
constexpr auto to_halves(const std::array<Complex<float>, N>& psi, float factor = 1) {
  std::array<Complex<HalfPair>, N / 2> words{};
  for (int i = 0; i < static_cast<int>(N / 2); ++i) {
    const Complex<float> first = factor * psi[i + i / colours * colours];
    const Complex<float> second = factor * psi[i + i / colours * colours + colours];
    words[i] = {HalfPair::of(first.re, second.re), HalfPair::of(first.im, second.im)};
  }
  return words;
}

template <std::size_t N>
constexpr auto from_halves(const std::array<Complex<HalfPair>, N>& words) {
  std::array<Complex<float>, 2 * N> psi{};
  for (int i = 0; i < static_cast<int>(2 * N); ++i) {
    const Complex<HalfPair>& word = words[i / (2 * colours) * colours + i % colours];
    psi[i] = {word.re[i / colours % 2], word.im[i / colours % 2]};
  }
  return psi;
}

// The algebra of spin.hpp, for both spins of a chirality at once.

template <int First, int Second, Paired Two>
constexpr Complex<Two> pick(Complex<Two> a, Complex<Two> b) {
  return {Two::template pick<First, Second>(a.re, b.re),
          Two::template pick<First, Second>(a.im, b.im)};
}

/// In the order in which the rows of g_mu meet them.
template <int Mu, Paired Two>
constexpr Complex<Two> across(Complex<Two> pair) {
  return gamma(Mu, 0).column % 2 == 0 ? pair : pick<1, 0>(pair, pair);
}

/// `sign` times the entries of two rows of g_mu, less any factor of i.
template <int Mu, int First, int Second, Paired Two>
constexpr Two gamma_signs(Two sign) {
  // Not by `pick` from -sign: CUDA 13.0's assembler loses that negation.
  return sign * Two::of(1 - (gamma(Mu, First).power & 2), 1 - (gamma(Mu, Second).power & 2));
}

template <int Mu, Paired Two>
constexpr PairedHalfSpinor<Two> project(const PairedSpinor<Two>& psi, Two sign) {
  PairedHalfSpinor<Two> half{};
  for (int i = 0; i < colours; ++i) {
    half[i] = psi[i] + gamma_signs<Mu, 0, 1>(sign) *
                           times_i_to(gamma(Mu, 0).power & 1, across<Mu>(psi[colours + i]));
  }
  return half;
}

template <int Mu, Paired Two>
constexpr void add_projected(PairedSpinor<Two>& sum, const PairedHalfSpinor<Two>& half, Two sign) {
  constexpr int first = gamma(Mu, 0).column % 2;
  const Two signs = gamma_signs<Mu, first, 1 - first>(sign);
  for (int i = 0; i < colours; ++i) {
    sum[i] = sum[i] + half[i];
    sum[colours + i] =
        sum[colours + i] + signs * times_i_to(-(gamma(Mu, 0).power & 1), across<Mu>(half[i]));
  }
}

/// With each part in both halves, which costs a GPU nothing.
template <Paired Two>
constexpr ColourMatrix<Two> spread(const PairedLink<Two>& link, int rows = colours) {
  ColourMatrix<Two> u{};
  for (int i = 0; i < rows * colours; ++i) {
    u[i] = {Two::template pick<0, 0>(link[i], link[i]), Two::template pick<1, 1>(link[i], link[i])};
  }
  return u;
}

template <Paired Two>
constexpr PairedHalfSpinor<Two> times(const PairedLink<Two>& link,
                                      const PairedHalfSpinor<Two>& in) {
  return times(spread(link), in);
}

template <Paired Two>
constexpr std::array<Two, colours> third_row(const PairedLink<Two>& link) {
  const ColourVector<Two> row = third_row(spread(link, 2));
  std::array<Two, colours> words{};
  for (int i = 0; i < colours; ++i) {
    words[i] = Two::template pick<0, 3>(row[i].re, row[i].im);
  }
  return words;
}

/// `factor` times one number of a link.
template <Paired Two>
constexpr Two operator*(Complex<Two> factor, Two word) {
  return factor.re * word + factor.im * Two::of(-1, 1) * Two::template pick<1, 0>(word, word);
}

/// Turns [chirality][colour] with the spins in a word into [spin][colour] with the chiralities in
/// it, and back.
template <Paired Two>
constexpr PairedSpinor<Two> transposed(const PairedSpinor<Two>& psi) {
  PairedSpinor<Two> out{};
  for (int i = 0; i < colours; ++i) {
    out[i] = pick<0, 2>(psi[i], psi[colours + i]);
    out[colours + i] = pick<1, 3>(psi[i], psi[colours + i]);
  }
  return out;
}

} // namespace halograph::detail
