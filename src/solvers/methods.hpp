#pragma once

#include "solvers/krylov_scalars.hpp"

namespace halograph::detail {

/// One run of a method: from x = 0 with the residual r, until `scalars` say that it has ended.
struct Run {
  Program& program;
  const LinearOperator& a;
  const SolverOptions& options;
  const KrylovScalars& scalars;
  Vector x;
  Vector r;
};

struct MethodTraits {
  void (*record)(const Run&);
  int table_size = 0; ///< see `KrylovSettings`
  int patience = 0;   ///< likewise
};

/// Throws for options that the method cannot take.
MethodTraits traits_of(const SolverOptions& options);

} // namespace halograph::detail
