#pragma once

// The callers' `progress` callbacks, and what becomes of their exceptions.

#include "solvers/krylov/krylov_scalars.hpp"

#include <exception>

namespace halograph::detail {

/// Throws on all ranks if any has an `error`: that itself where there is one, and elsewhere an
/// `Error` that names the rank.
void throw_everywhere(const Context& context, const std::exception_ptr& error);

/// Has `progress`, if there is one, called while a solve is waited for. If it throws, the solve is
/// stopped.
class Observation {
public:
  Observation(const Context& context, const KrylovScalars& scalars,
              const std::function<void(const SolveProgress&)>& progress);
  Observation(const Observation&) = delete;
  Observation& operator=(const Observation&) = delete;
  ~Observation();

  /// For a solve that has ended so. Throws if it was stopped on any rank.
  void conclude(SolveStatus status);

private:
  const Context* context_;
  const KrylovScalars* scalars_;
  std::optional<std::function<void()>> outer_; ///< of a solve whose callback has started this one
  std::exception_ptr thrown_;
};

} // namespace halograph::detail
