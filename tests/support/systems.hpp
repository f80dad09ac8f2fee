#pragma once

// What the tests of solvers share.

#include "support/fields.hpp"

namespace halograph::test {

/// Those that take any operator.
inline constexpr std::array<Method, 5> general_methods{Method::gcr, Method::ca_gcr,
                                                       Method::bicgstab, Method::mr, Method::cgnr};

inline std::string name_of(Method method) {
  return std::array{
      "gcr", "ca_gcr", "bicgstab", "mr", "cg", "cgnr"}[static_cast<std::size_t>(method)];
}

/// |b - A x| / |b|, by the reference.
inline double plain_residual(const reference::Operator& m, const Vector& x, const Vector& b,
                             const reference::Flags& flags = {}) {
  const auto solution = reference::field_of(gathered(x));
  return reference::relative_error(reference::apply(m, solution, solution, flags), gathered(b));
}

class SolverTest : public OnTarget {
protected:
  static Lattice whole() { return {context(), {2, 2, 2, 2 * ranks()}}; }

  static Lattice split() {
    return {context(), {2, 2, 2, 2 * ranks()}, {.grid = Extents{1, 1, 2, ranks()}}};
  }

  static Vector source(const LinearOperator& a, double amplitude = 1) {
    return vector_of(a.lattice(), a.shape(), reference::random_field(b_seed, amplitude));
  }
};

} // namespace halograph::test
