#pragma once

// What the GPU's dslash kernels share.

#include "codelets/dslash/launch_shape.hpp"
#include "codelets/launch/ptx.cuh"
#include "codelets/launch/team.cuh"

namespace halograph::detail {

/// `Width` numbers that follow each other down a column, as they come from memory.
template <class Stored, int Width>
struct Packet {
  using Real = RealFor<Stored>;
  static constexpr int words = Width * sizeof(Complex<Stored>) / 4;

  /// Fixed point is converted from the top bits of a word, which is far cheaper than from a short.
  static constexpr Real unit =
      std::is_integral_v<Stored> ? Real{1} / (std::int64_t{1} << (32 - 8 * sizeof(Stored))) : 1;

  alignas(std::min(4 * words, 16)) unsigned word[words];

  __device__ void load(const Complex<Stored>* at, std::uint64_t policy) {
    ptx::stream_in<words>(word, at, policy);
  }

  /// Number `i`, in multiples of `unit`.
  __device__ Complex<Real> operator[](int i) const { return {part(2 * i), part(2 * i + 1)}; }

private:
  __device__ Real part(int i) const {
    if constexpr (std::is_same_v<Stored, double>) {
      return __hiloint2double(static_cast<int>(word[2 * i + 1]), static_cast<int>(word[2 * i]));
    } else if constexpr (std::is_same_v<Stored, float>) {
      return __uint_as_float(word[i]);
    } else if constexpr (std::is_same_v<Stored, std::int16_t>) {
      return static_cast<float>(
          static_cast<int>(i % 2 == 0 ? word[i / 2] << 16 : word[i / 2] & 0xFFFF0000U));
    } else {
      return static_cast<float>(static_cast<int>(__byte_perm(word[i / 4], 0, i % 4 << 12 | 0x444)));
    }
  }
};

template <int N>
using Size = std::integral_constant<int, N>;

/// What `find` gives for the plan's storage type and N, which is 0 unless it is tuned for.
template <class Find, int... Tuned>
auto find_kernel(const DslashPlan& plan, std::integer_sequence<int, Tuned...> /*tuned*/,
                 Find find) {
  return with_storage(plan.links, [&]<class Stored>(Stored) {
    auto kernel = find(Stored{}, Size<0>{});
    ((kernel = plan.n == Tuned ? find(Stored{}, Size<Tuned>{}) : kernel), ...);
    return kernel;
  });
}

} // namespace halograph::detail
