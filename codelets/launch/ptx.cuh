#pragma once

// Instructions that CUDA C++ has no words for.

#include <cstdint>

namespace halograph::detail::ptx {

/// Links that are read in a cycle longer than the L2 cache would each be evicted just before their
/// next use. Sending most of them out first lets the rest, and the vectors, stay.
inline __device__ std::uint64_t cache_policy(bool resident) {
  std::uint64_t policy = 0;
  if (resident) {
    asm("createpolicy.fractional.L2::evict_normal.b64 %0, 1.0;" : "=l"(policy));
  } else {
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  }
  return policy;
}

/// For what is read once, and so bypasses the L1 cache.
template <int Words>
__device__ void stream_in(unsigned* to, const void* at, std::uint64_t policy) {
  if constexpr (Words > 4) {
    stream_in<4>(to, at, policy);
    stream_in<Words - 4>(to + 4, static_cast<const unsigned*>(at) + 4, policy);
  } else if constexpr (Words == 4) {
    asm volatile("ld.global.nc.L1::no_allocate.L2::cache_hint.v4.b32 {%0, %1, %2, %3}, [%4], %5;"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "l"(at), "l"(policy));
  } else if constexpr (Words == 2) {
    asm volatile("ld.global.nc.L1::no_allocate.L2::cache_hint.v2.b32 {%0, %1}, [%2], %3;"
                 : "=r"(to[0]), "=r"(to[1])
                 : "l"(at), "l"(policy));
  } else {
    asm volatile("ld.global.nc.L1::no_allocate.L2::cache_hint.b32 %0, [%1], %2;"
                 : "=r"(to[0])
                 : "l"(at), "l"(policy));
  }
}

/// Starts a copy of 16 bytes to shared memory.
inline __device__ void start_copy(void* to, const void* from, std::uint64_t policy) {
  asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;"
               :
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(to))), "l"(from), "l"(policy));
}

/// The same through the L1 cache.
inline __device__ void start_cached_copy(const void* to, const void* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16;"
               :
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(to))), "l"(from)
               : "memory");
}

inline __device__ void end_group_of_copies() {
  asm volatile("cp.async.commit_group;");
}

/// All but the `Later` last that were ended.
template <int Later>
__device__ void finish_groups() {
  asm volatile("cp.async.wait_group %0;" : : "n"(Later) : "memory");
}

inline __device__ void finish_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}

/// Read anew each time, so that nothing which follows from it takes a register for a whole loop.
inline __device__ unsigned lane() {
  unsigned number = 0;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(number));
  return number;
}

/// Into the L2 cache.
inline __device__ void prefetch(const void* at) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(at));
}

/// The same for many bytes. Both arguments are multiples of 16.
inline __device__ void prefetch([[maybe_unused]] const void* from, [[maybe_unused]] int bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" : : "l"(from), "r"(bytes));
#endif
}

// A warp's products on the tensor cores. With g = lane / 4 and t = lane % 4, a lane holds the
// entries (g, 2t), (g, 2t + 1), (g + 8, 2t) and (g + 8, 2t + 1) of the 16 x 8 sums `c`.

/// c += a b, for the entries (g, t) and (g + 8, t) of a, and (t, g) of b.
inline __device__ void multiply_add(double (&c)[4], double a0, double a1, double b) {
#if __CUDA_ARCH__ >= 900
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
               "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
               : "d"(a0), "d"(a1), "d"(b));
#else
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(c[0]), "+d"(c[1])
               : "d"(a0), "d"(b));
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(c[2]), "+d"(c[3])
               : "d"(a1), "d"(b));
#endif
}

/// The same, and once more for the entries with t + 4 in place of t.
inline __device__ void multiply_add(double (&c)[4], const double (&a)[4], const double (&b)[2]) {
  multiply_add(c, a[0], a[1], b[0]);
  multiply_add(c, a[2], a[3], b[1]);
}

/// The same in TF32, which takes the top 11 bits of each mantissa.
inline __device__ void multiply_add(float (&c)[4], const float (&a)[4], const float (&b)[2]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])),
        "r"(__float_as_uint(a[3])), "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
}

/// The same in BF16, where each register holds two numbers and both are summed over.
inline __device__ void multiply_add(float (&c)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

/// Rounds two numbers into the halves of a register.
inline __device__ unsigned to_bf16(float lower, float upper) {
  unsigned both = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(upper), "f"(lower));
  return both;
}

/// a b + c in both halves, subnormal numbers included.
inline __device__ unsigned multiply_add_bf16(unsigned a, unsigned b, unsigned c) {
  unsigned sum = 0;
  asm("fma.rn.bf16x2 %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(c));
  return sum;
}

} // namespace halograph::detail::ptx
