#pragma once

#include "codelets/krylov/local_residuals.hpp"
#include "solvers/krylov/krylov_scalars.hpp"

namespace halograph::detail {

inline bool has_local_rules(const SolverOptions& options) {
  return options.slice_tolerance > 0 || options.heavy_quark_tolerance > 0;
}

/// The stopping rules of codelets/krylov/local_residuals.hpp, on a solver's x and true residual.
class LocalRules {
public:
  LocalRules(const SolverOptions& options, Vector x, Vector r);

  /// Follows each true residual. It does nothing, and sends nothing, until a solve would end.
  void record(Program& program, const KrylovScalars& scalars) const;

  /// Adds the local residuals of a source whose solve has ended with an iterate.
  void complete(SolveReport& report, int source) const;

private:
  [[nodiscard]] int slices() const { return x_.lattice().extents()[3]; }
  [[nodiscard]] int sources() const { return x_.shape().sources; }

  /// A codelet whose body `make` builds from a domain's `Planes` and the operands.
  template <class Make>
  Codelet on_planes(const char* name, std::size_t domain, Mode of_r,
                    const std::vector<Access>& others, const Make& make) const;

  void record_measure(Program& program, const KrylovScalars& scalars) const;
  void record_judge(Program& program, const KrylovScalars& scalars) const;
  void record_mask(Program& program) const;

  krylov::LocalTolerances tolerances_;
  Vector x_;
  Vector r_;
  std::vector<Buffer> of_planes_;
  Buffer of_slices_;
  Buffer refinements_;
  Buffer residuals_;
};

} // namespace halograph::detail
