#pragma once

#include "codelets/krylov/solve_state.hpp"
#include "operators/blas/all_reduce.hpp"

#include <halograph/solvers/solver.hpp>

namespace halograph::detail {

/// A method's own scalars as the host sets them, and the number of `Scalar`s in its tables.
struct MethodScalars {
  std::vector<std::byte> initial;
  int table_size;
};

template <class Own>
MethodScalars method_scalars(const Own& initial, int table_size = 0) {
  const std::span bytes = std::as_bytes(std::span(&initial, 1));
  return {{bytes.begin(), bytes.end()}, table_size};
}

/// A solver's scalars on the device: one set, or in a domain-local solver one for each domain. A
/// set has a state for each source.
class KrylovScalars {
public:
  /// Sets `stop`, `shares_sums`, `history` and `method_bytes` of the settings itself.
  KrylovScalars(Lattice lattice, Scope scope, int sources, const KrylovSettings& settings,
                const MethodScalars& method, bool can_stop);

  void set_tolerance(double tolerance);

  /// Records a pass of codelets/krylov/.
  template <class Step, class... Vectors>
  void pass(Program& program, const Vectors&... vectors) const {
    static_assert(sizeof...(vectors) == Step::shape.vectors);
    using Epilogue = std::conditional_t<Step::shape.sums == 0, NoEpilogue, Step>;
    record_pass(program, kernels_of<Step>(), std::array{vectors...}, target<Epilogue>());
  }

  /// Records the dots of all `x` with all `y`, and `Epilogue` as their epilogue.
  template <class Epilogue>
  void dots(Program& program, const std::vector<VectorBlock>& x, const std::vector<VectorBlock>& y,
            bool hermitian = false) const {
    record_dots(program, block_dot_kernels<Epilogue>(), x, y, hermitian, target<Epilogue>());
  }

  /// Records y = keep y + a x, where a is the `Scalar` at `offset` in the source's state.
  void axpby(Program& program, std::size_t offset, const Vector& x, double keep,
             const Vector& y) const;

  /// Records a loop that lasts while the flag at `offset` is set in any of this rank's states.
  void repeat_while(Program& program, std::size_t offset, const std::function<void()>& body,
                    int unroll = 1) const;

  [[nodiscard]] const ScalarBuffers& set(std::size_t domain) const {
    return sets_[scope_ == Scope::domain ? domain : 0];
  }
  [[nodiscard]] const Buffer& state(std::size_t domain) const { return set(domain).state; }

  /// Makes every report that of a solve which took no step.
  void write_summaries(Outcome outcome, double residual) const;

  /// The worst among some sources, and its report. Waits for the context's work.
  [[nodiscard]] std::pair<int, SolveReport> report(Range sources) const;

  /// A look at a solve that may be running.
  [[nodiscard]] SolveProgress glance() const;

  /// With `can_stop`, makes a solve that is running end soon on all ranks, as not finite. Later
  /// solves do so too, until `resume`.
  void stop() const;
  void resume() const;

  [[nodiscard]] bool shares_sums() const { return settings_.shares_sums; }

private:
  /// The part of a set's state or outbox that belongs to `source`.
  [[nodiscard]] Buffer part_of(const Buffer& all, std::int64_t source) const;

  void write_states(std::size_t offset, std::span<const std::byte> bytes) const;

  template <class Epilogue>
  [[nodiscard]] ReductionTarget target() const {
    return {.scope = scope_,
            .scalars = sets_,
            .sum_domains = sum_domains_codelet<Epilogue>,
            .amend = spoiler()};
  }

  /// Makes `SpoilSums`. It is empty where no other rank could be told of a stop.
  [[nodiscard]] std::function<Codelet(const Buffer&)> spoiler() const;

  void record_dots(Program& program, const BlockDotKernels& kernels,
                   const std::vector<VectorBlock>& x, const std::vector<VectorBlock>& y,
                   bool hermitian, const ReductionTarget& target) const;

  Lattice lattice_;
  Scope scope_;
  int sources_;
  KrylovSettings settings_;
  Buffer states_;
  Buffer stop_;
  std::vector<ScalarBuffers> sets_;
};

} // namespace halograph::detail
