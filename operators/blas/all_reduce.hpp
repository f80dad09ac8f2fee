#pragma once

// Reductions over all domains: a codelet for each, an exchange between the ranks, and the sum of
// their totals.

#include "codelets/launch/pass.hpp"
#include "codelets/reduce/block_dot.hpp"
#include "operators/blas/combine.hpp"

#include <halograph/operators/reductions.hpp>

#include <functional>

namespace halograph::detail {

/// What becomes of a reduction's totals.
struct ReductionTarget {
  Scope scope = Scope::global;
  Buffer totals = {}; ///< if empty, scratch memory that only the epilogue reads
  /// For the epilogue: none, one, or with `Scope::domain` one for each domain.
  std::span<const ScalarBuffers> scalars = {};
  Codelet (*sum_domains)(const DomainSums&) = sum_domains_codelet<NoEpilogue>;
  /// If set, gives a codelet that may change one domain's sums before the ranks share them.
  std::function<Codelet(const Buffer& sums)> amend = {};
};

/// `record_domain` adds the codelets that leave one domain's `sums` totals for each source.
void record_reduction(
    Program& program, const Lattice& lattice, int sums, int sources, const ReductionTarget& target,
    const std::function<void(std::size_t domain, ReductionBuffers)>& record_domain);

void record_pass(Program& program, const PassKernels& kernels, std::span<const Vector> vectors,
                 const ReductionTarget& target);

/// Adds one codelet of a domain's dots, with a workspace to fit.
void add_block_dot(Program& program, const Lattice& lattice, std::size_t domain,
                   const BlockDotKernels& kernels, DotOperands operands, ReductionBuffers buffers);

} // namespace halograph::detail
