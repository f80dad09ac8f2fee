#pragma once

// The loops of kernels.hpp, for any instruction set. An `Isa` gives `load` for each storage type,
// which widens to a register of floats or doubles, and `multiply_add`; the rest is the compiler's
// arithmetic on vector types.
//
// Each set is compiled with its own flags, and the linker may keep any one copy of an inline
// function. So everything here depends on `Isa`, which is local to its file, and calls no library.

#include "codelets/simd/kernels.hpp"

#include <cstdint>
#include <cstring>

// NOLINTBEGIN(*-avoid-c-arrays,*-member-init): std::array is such an inline library

namespace halograph::detail::simd {

template <class Isa, class Stored, class Real>
class Loops {
public:
  /// Down a column, a register holds (re, im) pairs. Multiplying by the real and by the imaginary
  /// part of v[column] into separate sums leaves all shuffling to the end.
  static void multiply(const Products& job) {
    const int reals = 2 * job.n;
    alignas(64) Real by_re[max_reals];
    alignas(64) Real by_im[max_reals];
    std::memset(by_re, 0, sizeof(Real) * static_cast<std::size_t>(reals));
    std::memset(by_im, 0, sizeof(Real) * static_cast<std::size_t>(reals));
    for (int m = 0; m < job.count; ++m) {
      const Real* vector = static_cast<const Real*>(job.vectors) + m * reals;
      for_column_pairs(job, m, [&](int column, const Stored* left, const Stored* right) {
        const Real* v = vector + 2 * column;
        const Register weights[4] = {fill(v[0]), fill(v[1]), fill(v[2]), fill(v[3])};
        for (int i = 0; i < reals; i += lanes) {
          const Register a = Isa::load(left + i);
          const Register b = Isa::load(right + i);
          const auto add = [&](Real* sum, Register of_a, Register of_b) {
            store(sum, Isa::multiply_add(b, of_b, Isa::multiply_add(a, of_a, Isa::load(sum))));
          };
          add(by_re + i, weights[0], weights[2]);
          add(by_im + i, weights[1], weights[3]);
        }
      });
    }
    for (int i = 0; i < reals; i += 2) {
      write(job, i, by_re[i] - by_im[i + 1], by_re[i + 1] + by_im[i]);
    }
  }

  /// conj(column) . v has the real part column . v and the imaginary part column . (-i v), both
  /// taken as real vectors. They stay spread over the lanes until all matrices are in.
  static void multiply_adjoint(const Products& job) {
    const int reals = 2 * job.n;
    Register sums[max_reals];
    std::memset(sums, 0, sizeof(Register) * static_cast<std::size_t>(reals));
    alignas(64) Real turned[max_reals];
    for (int m = 0; m < job.count; ++m) {
      const Real* vector = static_cast<const Real*>(job.vectors) + m * reals;
      for (int i = 0; i < reals; i += 2) {
        turned[i] = vector[i + 1];
        turned[i + 1] = -vector[i];
      }
      for_column_pairs(job, m, [&](int column, const Stored* left, const Stored* right) {
        Register* kept = sums + 2 * column;
        Register sum[4] = {kept[0], kept[1], kept[2], kept[3]};
        for (int i = 0; i < reals; i += lanes) {
          const Register a = Isa::load(left + i);
          const Register b = Isa::load(right + i);
          sum[0] = Isa::multiply_add(a, Isa::load(vector + i), sum[0]);
          sum[1] = Isa::multiply_add(a, Isa::load(turned + i), sum[1]);
          sum[2] = Isa::multiply_add(b, Isa::load(vector + i), sum[2]);
          sum[3] = Isa::multiply_add(b, Isa::load(turned + i), sum[3]);
        }
        for (int j = 0; j < 4; ++j) {
          kept[j] = sum[j];
        }
      });
    }
    for (int i = 0; i < reals; i += 2) {
      write(job, i, total(sums[i]), total(sums[i + 1]));
    }
  }

  template <int Streams>
  static Real read(const void* data, std::size_t bytes) {
    const std::size_t length = bytes / sizeof(Stored) / Streams;
    constexpr std::size_t line = cache_line / sizeof(Stored);
    Register sums[Streams] = {};
    for (std::size_t i = 0; i < length; i += line) {
      for (int s = 0; s < Streams; ++s) {
        const Stored* at = static_cast<const Stored*>(data) + length * static_cast<unsigned>(s) + i;
        if (i + prefetch_distance / sizeof(Stored) < length) {
          __builtin_prefetch(at + prefetch_distance / sizeof(Stored), 0, prefetch_locality);
        }
        Register sum = Isa::load(at);
        for (std::size_t j = lanes; j < line; j += lanes) {
          sum += Isa::load(at + j);
        }
        sums[s] += sum;
      }
    }
    for (int s = 1; s < Streams; ++s) {
      sums[0] += sums[s];
    }
    return total(sums[0]);
  }

private:
  using Register = decltype(Isa::load(static_cast<const Real*>(nullptr)));
  static constexpr int lanes = sizeof(Register) / sizeof(Real);
  static constexpr int max_reals = 512;
  static constexpr int cache_line = 64;
  static constexpr int prefetch_distance = 2048;
  static constexpr int prefetch_locality = 3;

  static Register fill(Real value) { return value - Register{}; }
  static void store(Real* at, Register value) { std::memcpy(at, &value, sizeof(value)); }

  static Real total(Register value) {
    Real sum = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      sum += value[lane];
    }
    return sum;
  }

  static void write(const Products& job, int i, Real re, Real im) {
    Real* out = static_cast<Real*>(job.out) + i;
    out[0] = job.accumulate ? out[0] + re : re;
    out[1] = job.accumulate ? out[1] + im : im;
  }

  /// Walks matrix `m` and prefetches ahead, on into the next matrix: the hardware's prefetcher
  /// would need much of each matrix to pick up speed.
  template <class Visit>
  static void for_column_pairs(const Products& job, int m, Visit visit) {
    const int reals = 2 * job.n;
    const int pair_bytes = 2 * reals * static_cast<int>(sizeof(Stored));
    const int bytes = pair_bytes * (job.n / 2);
    const int distance = bytes < prefetch_distance ? bytes : prefetch_distance;
    const auto* matrix = static_cast<const Stored*>(job.matrices[m]);
    int ahead = distance;
    for (int column = 0; column < job.n; column += 2) {
      for (; ahead < distance + (column / 2 + 1) * pair_bytes; ahead += cache_line) {
        const bool beyond = ahead >= bytes;
        if (const void* base = job.matrices[beyond ? m + 1 : m]; base != nullptr) {
          __builtin_prefetch(static_cast<const char*>(base) + (beyond ? ahead - bytes : ahead), 0,
                             prefetch_locality);
        }
      }
      visit(column, matrix + column * reals, matrix + (column + 1) * reals);
    }
  }
};

template <class Isa>
class KernelsFor {
public:
  static constexpr Kernels make(const char* name) {
    return {name, sizeof(Isa::load(static_cast<const float*>(nullptr))), product, read};
  }

private:
  template <class Stored, class Real = float>
  static ProductKernel either(bool dagger) {
    return dagger ? Loops<Isa, Stored, Real>::multiply_adjoint : Loops<Isa, Stored, Real>::multiply;
  }

  static ProductKernel product(Precision links, bool dagger) {
    switch (links) {
    case Precision::f64: return either<double, double>(dagger);
    case Precision::f32: return either<float>(dagger);
    case Precision::i16: return either<std::int16_t>(dagger);
    default: return either<std::int8_t>(dagger);
    }
  }

  static float read(const void* data, std::size_t bytes, int streams) {
    using Floats = Loops<Isa, float, float>;
    switch (streams) {
    case 1: return Floats::template read<1>(data, bytes);
    case 2: return Floats::template read<2>(data, bytes);
    case 4: return Floats::template read<4>(data, bytes);
    default: return Floats::template read<8>(data, bytes);
    }
  }
};

} // namespace halograph::detail::simd

// NOLINTEND(*-avoid-c-arrays,*-member-init)
