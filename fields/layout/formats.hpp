#pragma once

// How numbers and ghost sites lie in memory, for host and device.

#include "fields/geometry/geometry.hpp"

#include <halograph/fields/fixed_point.hpp>
#include <halograph/fields/precision.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace halograph::detail {

/// std::complex has no device code, and its products check for infinities.
template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T re;
  T im;

  friend constexpr Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend constexpr Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend constexpr Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend constexpr Complex operator*(T a, Complex b) { return {a * b.re, a * b.im}; }

  friend constexpr Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
};

/// The type of all scalars on the device.
using Scalar = Complex<double>;

/// Two neighbouring numbers of a vector. Each parity of a source has an even count of them, so this
/// is the widest load that always fits.
template <class Real>
struct alignas(16) Pair {
  Complex<Real> first;
  Complex<Real> second;

  friend constexpr Pair operator+(Pair a, Pair b) {
    return {a.first + b.first, a.second + b.second};
  }
  friend constexpr Pair operator*(Real a, Pair b) { return {a * b.first, a * b.second}; }
};

/// `N` numbers, in the widest loads that an array of such allows.
template <class Real, int N>
struct alignas(N % 2 == 0 ? alignof(Pair<Real>) : alignof(Complex<Real>)) Numbers {
  std::array<Complex<Real>, N> values;
};

template <class T>
constexpr bool is_zero(Complex<T> a) {
  return a.re == 0 && a.im == 0;
}

constexpr bool is_finite(double value) {
  return value * 0 == 0;
}

constexpr bool is_finite(Scalar a) {
  return is_finite(a.re) && is_finite(a.im);
}

template <class T>
constexpr Complex<T> conj(Complex<T> a) {
  return {a.re, -a.im};
}

/// sum + a b, in an order that compiles to four fused multiply-adds.
template <class T>
constexpr Complex<T> multiply_add(Complex<T> a, Complex<T> b, Complex<T> sum) {
  return {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
}

template <class To, class From>
constexpr Complex<To> convert(Complex<From> a) {
  return {static_cast<To>(a.re), static_cast<To>(a.im)};
}

/// sum + conj(a) b, in f64.
template <class T>
constexpr Scalar add_dot(Complex<T> a, Complex<T> b, Scalar sum) {
  return multiply_add(conj(convert<double>(a)), convert<double>(b), sum);
}

/// |a|^2, in f64.
template <class T>
constexpr double abs2(Complex<T> a) {
  const Scalar wide = convert<double>(a);
  return wide.re * wide.re + wide.im * wide.im;
}

constexpr Scalar operator/(Scalar a, Scalar b) {
  return 1 / abs2(b) * (a * conj(b));
}

/// Calls `function` with a value of the type that stores `precision`.
template <class Function>
constexpr decltype(auto) with_storage(Precision precision, Function function) {
  switch (precision) {
  case Precision::f64: return function(double{});
  case Precision::f32: return function(float{});
  case Precision::i16: return function(std::int16_t{});
  default: return function(std::int8_t{});
  }
}

/// The same for the two precisions of vectors.
template <class Function>
constexpr decltype(auto) with_real(Precision precision, Function function) {
  return precision == Precision::f64 ? function(double{}) : function(float{});
}

/// The type that computes with values stored as `Stored`.
template <class Stored>
using RealFor = std::conditional_t<std::is_same_v<Stored, double>, double, float>;

constexpr bool is_fixed(Precision precision) {
  return precision == Precision::i16 || precision == Precision::i8;
}

constexpr int full_scale(Precision precision) {
  return precision == Precision::i16 ? full_scale_of<std::int16_t> : full_scale_of<std::int8_t>;
}

template <class Stored, class Real>
constexpr Complex<Stored> encode(Complex<Real> value, Real largest) {
  return {encode_part<Stored>(value.re, largest), encode_part<Stored>(value.im, largest)};
}

/// What `Source::random` and `Source::random_symmetric` stand for.
struct Noise {
  std::uint32_t seed = 0;
  double amplitude = 0;
  bool symmetric = false;
};

/// A ghost site is its n numbers and, in fixed point, a float after them: the size of one step.
constexpr std::size_t ghost_step_offset(int n, std::size_t number_bytes) {
  return divide_up(static_cast<std::size_t>(n) * number_bytes, sizeof(float)) * sizeof(float);
}

constexpr std::size_t ghost_site_bytes(int n, Precision precision) {
  return ghost_step_offset(n, static_cast<std::size_t>(complex_bytes(precision))) +
         (is_fixed(precision) ? sizeof(float) : 0);
}

template <class Fixed>
constexpr float ghost_step(const void* site, int n) {
  const void* step =
      static_cast<const std::byte*>(site) + ghost_step_offset(n, sizeof(Complex<Fixed>));
  return *static_cast<const float*>(step);
}

/// Pair `i` of a ghost site with an even n, or with a floating-point `precision` of a vector's.
template <class Real>
constexpr Pair<Real> read_ghost_pair(const void* site, int n, Precision precision, int i) {
  const auto decode = [&]<class Fixed>(Fixed) -> Pair<Real> {
    const auto* numbers = static_cast<const Complex<Fixed>*>(site);
    const Real step = ghost_step<Fixed>(site, n);
    return {step * convert<Real>(numbers[2 * i]), step * convert<Real>(numbers[2 * i + 1])};
  };
  if (std::is_same_v<Real, double> || !is_fixed(precision)) {
    return static_cast<const Pair<Real>*>(site)[i];
  }
  return precision == Precision::i16 ? decode(std::int16_t{}) : decode(std::int8_t{});
}

/// A whole ghost site.
template <class Real, int N>
constexpr std::array<Complex<Real>, N> read_ghost_site(const void* site, Precision precision) {
  std::array<Complex<Real>, N> numbers{};
  const auto decode = [&]<class Fixed>(Fixed) {
    const Real step = ghost_step<Fixed>(site, N);
    for (int i = 0; i < N; ++i) {
      numbers[i] = step * convert<Real>(static_cast<const Complex<Fixed>*>(site)[i]);
    }
  };
  if (!std::is_same_v<Real, double> && is_fixed(precision)) {
    precision == Precision::i16 ? decode(std::int16_t{}) : decode(std::int8_t{});
    return numbers;
  }
  const Numbers<Real, N> record = *static_cast<const Numbers<Real, N>*>(site);
  return record.values;
}

/// The sign of G = diag(+1, ..., -1, ...) at index `i` of `n`.
constexpr int chirality(int i, int n) {
  return 2 * i < n ? 1 : -1;
}

constexpr int max_sources = 4096;

/// Of a coarse operator.
constexpr int max_n = 256;

constexpr bool is_valid_n(std::int64_t n) {
  return n >= 2 && n <= max_n && n % 2 == 0;
}

constexpr int max_slices = 256;

/// A vector may also have a staggered field's three colours, or a spinor on many slices.
constexpr int max_vector_n = 12 * max_slices;

constexpr bool is_vector_n(std::int64_t n) {
  return n == 3 || (n >= 2 && n <= max_vector_n && n % 2 == 0);
}

} // namespace halograph::detail
