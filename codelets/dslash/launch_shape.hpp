#pragma once

// How the GPU's dslash kernel is cut into blocks and threads.

#include "codelets/dslash/coarse_dslash.hpp"

#include <utility>
#include <vector>

namespace halograph::detail {

/// The values of N with kernels of their own.
using TunedSizes = std::integer_sequence<int, 12, 48, 56, 64, 128, 192>;

/// Also as many as one multiprocessor holds, since it leaves each thread 64 registers.
constexpr int max_dslash_threads = 1024;

/// What a kernel gets without asking, less its static part.
constexpr std::size_t max_dslash_shared_bytes = std::size_t{47} << 10;

/// The complex numbers that a thread loads at once: up to 16 bytes. All tuned sizes are multiples
/// of 4; the general kernel, whose `tuned_n` is 0, knows only that N is even.
constexpr int packet_width(int number_bytes, int tuned_n) {
  return std::min(16 / number_bytes, tuned_n > 0 ? 4 : 2);
}

/// A GPU cannot start blocks as fast as it reads the smallest sites, so those share one.
constexpr int sites_a_block(int number_bytes, int tuned_n) {
  return tuned_n == 12 && number_bytes <= 4 ? 4 : 1;
}

int width_of(const DslashPlan& plan);

constexpr int vector_number_bytes(const DslashPlan& plan) {
  return complex_bytes(plan.links == Precision::f64 ? plan.links : Precision::f32);
}

/// That a site keeps in shared memory: its vectors, and each group's sums. It is even.
constexpr int stencil_numbers(int n, const DslashShape& shape) {
  return legs * n + divide_up(shape.groups * (shape.slab + 1), 2) * 2;
}

/// By how near they are to the first.
void sort_by_likeness(std::vector<DslashShape>& shapes);

/// A fixed rule, so that results repeat from run to run.
DslashShape choose_shape(const DslashPlan& plan, const GpuTraits& gpu);

/// Those worth timing: the rule's, and then the others by how near they are to it.
std::vector<DslashShape> shapes_for(const DslashPlan& plan, const GpuTraits& gpu);

/// The first so many keep their links in the L2 cache.
int resident_sites(const DslashPlan& plan, const GpuTraits& gpu);

KernelLaunch launch_for(const DslashPlan& plan, const DslashShape& shape);

} // namespace halograph::detail
