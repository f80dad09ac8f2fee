#include "operators/blas/all_reduce.hpp"

#include "fields/geometry/domains.hpp"
#include "graph/program/recorder.hpp"
#include "graph/util/text.hpp"

namespace halograph::detail {
namespace {

ScalarBuffers scalars_for(const ReductionTarget& target, std::size_t domain) {
  if (target.scalars.empty()) {
    return {};
  }
  return target.scalars[target.scope == Scope::domain ? domain : 0];
}

Buffer workspace(const Lattice& lattice, std::size_t domain, int parts, int sums, int sources) {
  return scratch_of(lattice, "parts", workspace_bytes(parts, sums, sources), Memory::device,
                    domain);
}

/// The terms that `SumDomains` takes, from the `count` sums of each of this rank's domains.
Buffer record_terms(Program& program, const Lattice& lattice, const Buffer& mine, std::size_t count,
                    const Buffer& guard) {
  if (domain_order(lattice)) {
    return record_all_gather(program, lattice, mine, nullptr, guard);
  }
  require(volume(lattice.grid()) <= BinnedSum::max_terms, "too large: sums are limited to ",
          BinnedSum::max_terms, " domains");
  const Buffer binned = scratch_of(lattice, "binned sums", count * sizeof(BinnedScalar));
  recorder_of(program).add_harmless(bin_domains_codelet(binned, mine));
  return record_all_gather(program, lattice, binned, merge_terms<BinnedScalar>, guard);
}

} // namespace

void record_reduction(Program& program, const Lattice& lattice, int sums, int sources,
                      const ReductionTarget& target,
                      const std::function<void(std::size_t, ReductionBuffers)>& record_domain) {
  const std::size_t domains = domains_of(lattice).size();
  const auto count = static_cast<std::size_t>(sums) * static_cast<std::size_t>(sources);
  const bool apart = target.scope == Scope::domain || volume(lattice.grid()) == 1;
  const Buffer totals =
      target.totals ? target.totals
                    : scratch_of(lattice, "totals", (apart ? domains : 1) * count * sizeof(Scalar));
  const Buffer mine =
      apart ? totals : scratch_of(lattice, "sums", domains * count * sizeof(Scalar));
  for (std::size_t i = 0; i < domains; ++i) {
    record_domain(i, {.workspace = {},
                      .totals = scalars_in(mine, i * count, count),
                      .scalars = scalars_for(target, i),
                      .runs_epilogue = apart && !target.scalars.empty()});
  }
  if (!apart) {
    if (target.amend) {
      recorder_of(program).add_harmless(target.amend(scalars_in(mine, 0, count)));
    }
    // A solver's epilogue ignores its totals once the loop has ended.
    const Buffer guard = target.scalars.empty() ? Buffer() : recorder_of(program).guard();
    program.add(target.sum_domains({.totals = totals,
                                    .terms = record_terms(program, lattice, mine, count, guard),
                                    .order = domain_order(lattice),
                                    .scalars = scalars_for(target, 0),
                                    .sources = sources}));
  }
}

void record_pass(Program& program, const PassKernels& kernels, std::span<const Vector> vectors,
                 const ReductionTarget& target) {
  const Lattice& lattice = vectors[0].lattice();
  const int sums = kernels.shape.sums;
  const int sources = vectors[0].shape().sources;
  if (sums == 0) {
    for (std::size_t i = 0; i < domains_of(lattice).size(); ++i) {
      program.add(pass_codelet(kernels, list_of(vectors, i),
                               {.workspace = {}, .totals = {}, .scalars = scalars_for(target, i)}));
    }
    return;
  }
  record_reduction(
      program, lattice, sums, sources, target, [&](std::size_t i, ReductionBuffers buffers) {
        const std::vector<Arrays> list = list_of(vectors, i);
        buffers.workspace = workspace(lattice, i, pass_parts(stack_of(list[0])), sums, sources);
        program.add(pass_codelet(kernels, list, buffers));
      });
}

void add_block_dot(Program& program, const Lattice& lattice, std::size_t domain,
                   const BlockDotKernels& kernels, DotOperands operands, ReductionBuffers buffers) {
  const int rows = count_of(operands.x);
  const int columns = count_of(operands.y);
  const DotShape shape = block_dot_shape(stack_of(operands.x[0]), rows, columns);
  buffers.workspace =
      workspace(lattice, domain, shape.parts, rows * columns, operands.x[0].sources);
  program.add(block_dot_codelet(kernels, std::move(operands), buffers));
}

} // namespace halograph::detail
