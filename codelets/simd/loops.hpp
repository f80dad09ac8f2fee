#pragma once

// The loops of kernels.hpp, for any instruction set. An `Isa` gives `load` for each storage type,
// which widens to a register of floats or doubles, and `multiply_add`; the rest is the compiler's
// arithmetic on vector types.
//
// Each set is compiled with its own flags, and the linker may keep any one copy of an inline
// function. So everything here depends on `Isa`, which is local to its file, and calls no library.

#include "codelets/simd/multi_rhs_loops.hpp"

#include <cstdint>
#include <cstring>

// NOLINTBEGIN(*-avoid-c-arrays,*-member-init): std::array is such an inline library

namespace halograph::detail::simd {

template <class Isa, class Stored, class Real>
class Loops {
public:
  /// Down a column, a register holds (re, im) pairs. Multiplying by the real and by the imaginary
  /// part of v[column] into separate sums leaves all shuffling to the end.
  template <bool BothWays>
  static void multiply(const Products& job) {
    const int reals = 2 * job.n;
    const auto* own = static_cast<const Real*>(job.own);
    alignas(64) Real turned[BothWays ? max_reals : 1];
    if constexpr (BothWays) {
      turn(own, reals, turned);
    }
    alignas(64) Real by_re[max_reals];
    alignas(64) Real by_im[max_reals];
    std::memset(by_re, 0, sizeof(Real) * static_cast<std::size_t>(reals));
    std::memset(by_im, 0, sizeof(Real) * static_cast<std::size_t>(reals));
    for_columns(job, [&]<int Count>(int m, int column, const Stored* const(&at)[Count]) {
      Register re[Count];
      Register im[Count];
      for (int s = 0; s < Count; ++s) {
        const Real* v = static_cast<const Real*>(job.vectors) + (m + s) * reals + 2 * column;
        re[s] = fill(v[0]);
        im[s] = fill(v[1]);
      }
      Register back_re[Count] = {}; // NOLINT(misc-const-correctness): not with `BothWays`
      Register back_im[Count] = {}; // NOLINT(misc-const-correctness)
      for (int i = 0; i < reals; i += lanes) {
        Register sum_re = Isa::load(by_re + i);
        Register sum_im = Isa::load(by_im + i);
        for (int s = 0; s < Count; ++s) {
          const Register entries = Isa::load(at[s] + i);
          sum_re = Isa::multiply_add(entries, re[s], sum_re);
          sum_im = Isa::multiply_add(entries, im[s], sum_im);
          if constexpr (BothWays) {
            back_re[s] = Isa::multiply_add(entries, Isa::load(own + i), back_re[s]);
            back_im[s] = Isa::multiply_add(entries, Isa::load(turned + i), back_im[s]);
          }
        }
        store(by_re + i, sum_re);
        store(by_im + i, sum_im);
      }
      for (int s = 0; BothWays && s < Count; ++s) {
        Real* back = static_cast<Real*>(job.backs) + (m + s) * reals + 2 * column;
        back[0] = total(back_re[s]);
        back[1] = total(back_im[s]);
      }
    });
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
    alignas(64) Real turned[matrices_at_once * max_reals];
    for_columns(job, [&]<int Count>(int m, int column, const Stored* const(&at)[Count]) {
      const Real* vectors = static_cast<const Real*>(job.vectors) + m * reals;
      if (column == 0) {
        turn(vectors, Count * reals, turned);
      }
      Register re[Count] = {};
      Register im[Count] = {};
      for (int i = 0; i < reals; i += lanes) {
        for (int s = 0; s < Count; ++s) {
          const Register entries = Isa::load(at[s] + i);
          re[s] = Isa::multiply_add(entries, Isa::load(vectors + s * reals + i), re[s]);
          im[s] = Isa::multiply_add(entries, Isa::load(turned + s * reals + i), im[s]);
        }
      }
      for (int s = 0; s < Count; ++s) {
        sums[2 * column] += re[s];
        sums[2 * column + 1] += im[s];
      }
    });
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
        if (i + probe_lead / sizeof(Stored) < length) {
          __builtin_prefetch(at + probe_lead / sizeof(Stored));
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
  static constexpr int lead = 768;        ///< bytes that prefetches run ahead in each matrix
  static constexpr int probe_lead = 2048; ///< and in a plain read

  static Register fill(Real value) { return value - Register{}; }
  static void store(Real* at, Register value) { std::memcpy(at, &value, sizeof(value)); }

  template <class Lanes>
  static Real total(Lanes value) {
    if constexpr (sizeof(Lanes) == 2 * sizeof(Real)) {
      return value[0] + value[1];
    } else {
      return total(fold(value, std::make_index_sequence<sizeof(Lanes) / sizeof(Real) / 2>()));
    }
  }

  /// The sum of its two halves.
  template <class Lanes, std::size_t... I>
  static auto fold(Lanes value, std::index_sequence<I...> /*half*/) {
    using Half [[gnu::vector_size(sizeof(Lanes) / 2)]] = Real;
    return Half{value[I]...} + Half{value[sizeof...(I) + I]...};
  }

  /// to = -i from
  static void turn(const Real* from, int reals, Real* to) {
    for (int i = 0; i < reals; i += 2) {
      to[i] = from[i + 1];
      to[i + 1] = -from[i];
    }
  }

  static void write(const Products& job, int i, Real re, Real im) {
    Real* out = static_cast<Real*>(job.out) + i;
    out[0] += re;
    out[1] += im;
  }

  /// Visits each column of several matrices together: a core gets more bandwidth from a few streams
  /// than from one.
  template <class Visit>
  static void for_columns(const Products& job, Visit visit) {
    int m = 0;
    for (; m + matrices_at_once <= job.count; m += matrices_at_once) {
      walk<matrices_at_once>(job, m, visit);
    }
    if (job.count - m == 2) {
      walk<2>(job, m, visit);
    } else if (job.count - m == 1) {
      walk<1>(job, m, visit);
    }
  }

  /// Prefetches ahead, on into the next matrices: the hardware's prefetcher would need much of each
  /// to pick up speed.
  template <int Count, class Visit>
  static void walk(const Products& job, int m, Visit visit) {
    const int column_bytes = 2 * job.n * static_cast<int>(sizeof(Stored));
    const int bytes = column_bytes * job.n;
    const int distance = bytes < lead ? bytes : lead;
    int ahead = distance;
    for (int column = 0; column < job.n; ++column) {
      for (; ahead < distance + (column + 1) * column_bytes; ahead += cache_line) {
        const bool beyond = ahead >= bytes;
        for (int s = 0; s < Count; ++s) {
          const void* base = job.matrices[(beyond ? m + Count : m) + s];
          __builtin_prefetch(static_cast<const char*>(base) + (beyond ? ahead - bytes : ahead));
        }
      }
      const Stored* at[Count];
      for (int s = 0; s < Count; ++s) {
        at[s] = static_cast<const Stored*>(job.matrices[m + s]) + column * 2 * job.n;
      }
      visit(m, column, at);
    }
  }
};

template <class Isa>
class KernelsFor {
public:
  static constexpr Kernels make(const char* name) {
    return {name, sizeof(Isa::load(static_cast<const float*>(nullptr))), products, multi_rhs, read};
  }

private:
  /// What `make` gives for the types that store and that compute.
  template <class Make>
  static auto for_links(Precision links, Make make) {
    switch (links) {
    case Precision::f64: return make(double{}, double{});
    case Precision::f32: return make(float{}, float{});
    case Precision::i16: return make(std::int16_t{}, float{});
    default: return make(std::int8_t{}, float{});
    }
  }

  static ProductKernels products(Precision links) {
    return for_links(links, []<class Stored, class Real>(Stored, Real) {
      using With = Loops<Isa, Stored, Real>;
      return ProductKernels{With::template multiply<false>, With::multiply_adjoint,
                            With::template multiply<true>};
    });
  }

  static MultiRhsKernel multi_rhs(Precision links) {
    return for_links(links, []<class Stored, class Real>(Stored, Real) {
      using With = MultiRhsLoops<Isa, Stored, Real>;
      return MultiRhsKernel{With::lanes / 2, With::multiply, With::widen};
    });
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
