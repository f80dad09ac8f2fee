#pragma once

// Fused update-and-reduce: one pass over a few vectors of one precision. A *step* says what happens
// at each index, to values that the pass loads and stores for it:
//
//     static constexpr const char* name;
//     static constexpr PassShape shape;
//     static constexpr bool skips(Scalars);     // the whole pass, this time
//     static constexpr auto weights(Scalars);   // read once
//     static constexpr void at(auto& values, const auto& weights, Scalar* sums);
//
// A step with sums is also an epilogue, as in reduce.hpp.

#include "codelets/launch/arrays.hpp"
#include "codelets/reduce/reduce.hpp"

namespace halograph::detail {

struct PassShape {
  int vectors;
  int written = 0; ///< the first so many
  int fresh = 0;   ///< the first so many are not read
  int sums = 0;
};

constexpr int max_pass_vectors = 5;
constexpr int pass_threads = 256;

struct Pass {
  std::array<void*, max_pass_vectors> vectors;
  Stack pairs;
  int parts; ///< of each source
  Reductions reductions;
};

constexpr int pass_parts(const Stack& pairs) {
  return static_cast<int>(std::clamp<std::int64_t>(
      divide_up<std::int64_t>(pairs.length, pass_threads), 1, divide_up(1024, pairs.sources)));
}

template <class Step>
using PassSums = std::array<Scalar, std::max(Step::shape.sums, 1)>;

template <class Step, class Real, class Weights>
constexpr void pass_over_pair(const Pass& pass, std::int64_t at, const Weights& weights,
                              PassSums<Step>& sums) {
  constexpr PassShape shape = Step::shape;
  std::array<Complex<Real>, shape.vectors> first{};
  std::array<Complex<Real>, shape.vectors> second{};
  for (int v = shape.fresh; v < shape.vectors; ++v) {
    const Pair<Real> pair = static_cast<const Pair<Real>*>(pass.vectors[v])[at];
    first[v] = pair.first;
    second[v] = pair.second;
  }
  Step::at(first, weights, sums.data());
  Step::at(second, weights, sums.data());
  for (int v = 0; v < shape.written; ++v) {
    static_cast<Pair<Real>*>(pass.vectors[v])[at] = {first[v], second[v]};
  }
}

template <class Step, class Real>
void run_pass(const Pass& pass, int source, Range parts) {
  constexpr int count = Step::shape.sums;
  const Reduction reduction = pass.reductions[source];
  if (Step::skips(reduction.scalars)) {
    return;
  }
  const auto weights = Step::weights(reduction.scalars);
  for (std::int64_t part = parts.begin; part < parts.end; ++part) {
    PassSums<Step> sums{};
    const Range share = share_of(pass.pairs.length, part, pass.parts);
    for (std::int64_t at = share.begin; at < share.end; ++at) {
      pass_over_pair<Step, Real>(pass, pass.pairs.at(source, at), weights, sums);
    }
    std::copy_n(sums.begin(), count, reduction.parts + part * count);
  }
  if constexpr (count > 0) {
    finish_on_cpu<Step>(reduction, parts, pass.parts, count,
                        [&](int i, Scalar total) { reduction.totals[i] = total; });
  }
}

/// Defined in pass.cuh. The .cu file of each step instantiates it.
template <class Step>
void launch_pass(const Pass& pass, Precision precision, CudaQueue& queue);

/// All that a codelet needs of a step, so that only the kernels are templates.
struct PassKernels {
  const char* name;
  PassShape shape;
  std::array<void (*)(const Pass&, int, Range), 2> cpu; ///< for f64 and f32
  void (*cuda)(const Pass&, Precision, CudaQueue&);
};

template <class Step>
constexpr PassKernels kernels_of() {
  PassKernels kernels{
      Step::name, Step::shape, {run_pass<Step, double>, run_pass<Step, float>}, nullptr};
  if constexpr (built_with_cuda) {
    kernels.cuda = launch_pass<Step>;
  }
  return kernels;
}

Codelet pass_codelet(const PassKernels& kernels, std::span<const Arrays> vectors,
                     const ReductionBuffers& reduction);

/// <x, y>, or its real part.
template <bool Real>
struct Dot : NoEpilogue {
  static constexpr const char* name = "dot";
  static constexpr PassShape shape{.vectors = 2, .sums = 1};

  static constexpr bool skips(Scalars /*none*/) { return false; }
  static constexpr int weights(Scalars /*none*/) { return 0; }

  static constexpr void at(auto& v, int /*none*/, Scalar* sums) {
    const Scalar sum = add_dot(v[0], v[1], sums[0]);
    sums[0] = {sum.re, Real ? 0 : sum.im};
  }
};

} // namespace halograph::detail
