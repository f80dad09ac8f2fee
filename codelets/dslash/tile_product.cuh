#pragma once

// A warp's product of 16 x 8 complex entries of a matrix with 8 x 8 of vectors, on the tensor
// cores. ptx.cuh says which of them a lane holds. For each kind of storage, `Left` and `Right` are
// those entries as the instruction takes them, and `add` adds the product in multiples of `unit`.

#include "codelets/dslash/packet.cuh"

namespace halograph::detail {

template <class Real>
struct TileSums {
  Real re[4];
  Real im[4];
};

/// Floating point. TF32 has 11 bits, so a float is split into two such numbers.
template <class Real>
struct TileProduct {
  static constexpr Real unit = 1;
  using Entry = Complex<Real>;

  __device__ static Entry entry(const Packet<Real, 2>& packet, int i) { return packet[i]; }

  template <int Size>
  struct Parts {
    Real re[2][Size]; ///< high, of which the tensor cores drop the last bits themselves, and low
    Real im[2][Size];

    __device__ explicit Parts(const Complex<Real> (&values)[Size]) {
#pragma unroll
      for (int i = 0; i < Size; ++i) {
        re[0][i] = values[i].re;
        im[0][i] = values[i].im;
        if constexpr (std::is_same_v<Real, float>) {
          re[1][i] = re[0][i] - __uint_as_float(__float_as_uint(re[0][i]) & 0xFFFFE000U);
          im[1][i] = im[0][i] - __uint_as_float(__float_as_uint(im[0][i]) & 0xFFFFE000U);
        }
      }
    }
  };
  using Left = Parts<4>;
  using Right = Parts<2>;

  __device__ static void add(TileSums<Real>& sums, const Left& a, const Right& b) {
    const auto term = [&](int of_a, int of_b) {
      const Real minus_im[2] = {-b.im[of_b][0], -b.im[of_b][1]};
      ptx::multiply_add(sums.re, a.re[of_a], b.re[of_b]);
      ptx::multiply_add(sums.im, a.re[of_a], b.im[of_b]);
      ptx::multiply_add(sums.re, a.im[of_a], minus_im);
      ptx::multiply_add(sums.im, a.im[of_a], b.re[of_b]);
    };
    if constexpr (std::is_same_v<Real, float>) { // the smallest first
      term(1, 0);
      term(0, 1);
    }
    term(0, 0);
  }
};

/// Fixed point. BF16 has 8 bits, so it holds each byte of a link exactly, and a float to 16 bits in
/// two parts. One instruction takes the real and the imaginary parts together.
template <std::integral Stored>
struct TileProduct<Stored> {
  static constexpr float unit = 1 << (8 * sizeof(Stored) - 2);
  using Entry = unsigned; ///< as in i16

  __device__ static Entry entry(const Packet<Stored, 2>& packet, int i) {
    if constexpr (sizeof(Stored) == 2) {
      return packet.word[i];
    } else {
      return __byte_perm(packet.word[0], 0, i == 0 ? 0x1404 : 0x3424);
    }
  }

  struct Left {
    unsigned bytes[2][4]; ///< high and low

    /// The bits of an unsigned byte b are those of the BF16 number b 2^-133.
    __device__ explicit Left(const Entry (&entries)[4]) {
      constexpr unsigned two_to_127 = 0x7F007F00;
      constexpr unsigned two_to_119 = 0x7B007B00;
      constexpr unsigned minus_two = 0xC000C000;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const unsigned raised = __byte_perm(entries[i] ^ 0x80008000U, 0, 0x4341); // by 128
        bytes[0][i] = ptx::multiply_add_bf16(raised, two_to_127, minus_two);
        bytes[1][i] = ptx::multiply_add_bf16(entries[i] & 0x00FF00FFU, two_to_119, 0);
      }
    }
  };

  struct Right {
    unsigned for_re[2][2]; ///< high and low
    unsigned for_im[2][2];

    __device__ explicit Right(const Complex<float> (&values)[2]) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        Complex<float> left = values[i];
#pragma unroll
        for (int part = 0; part < 2; ++part) {
          for_re[part][i] = ptx::to_bf16(left.re, -left.im);
          for_im[part][i] = ptx::to_bf16(left.im, left.re);
          left = left - Complex<float>{__uint_as_float(for_im[part][i] & 0xFFFF0000U),
                                       __uint_as_float(for_im[part][i] << 16)};
        }
      }
    }
  };

  __device__ static void add(TileSums<float>& sums, const Left& a, const Right& b) {
#pragma unroll
    for (int k = 2 * sizeof(Stored) - 1; k >= 0; --k) {
      ptx::multiply_add(sums.re, a.bytes[k / 2], b.for_re[k % 2]);
      ptx::multiply_add(sums.im, a.bytes[k / 2], b.for_im[k % 2]);
    }
  }
};

} // namespace halograph::detail
