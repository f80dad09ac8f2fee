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

inline reference::Map map_of(const reference::Operator& m, bool dagger = false) {
  return [&m, dagger](const Values& values) {
    const auto in = reference::field_of(values);
    return reference::apply(m, in, in, {.dagger = dagger});
  };
}

/// A^-1 b, by the reference's Gaussian elimination.
inline Values dense_solution(const reference::Map& a, const Values& b) {
  return reference::solve_dense(reference::dense_matrix(a, b.size()), b);
}

/// Of the last source of x from the dense solution for that of b.
inline double dense_error(const reference::Operator& m, const Vector& x, const Vector& b) {
  const int last = x.shape().sources - 1;
  return reference::relative_error(gathered(source_in(x, last)),
                                   dense_solution(map_of(m), gathered(source_in(b, last))));
}

/// 1 - kappa / 8 times the sum over neighbours, with `noise` on the links. Without that, kappa = 1
/// gives it n zero modes, which the others are well apart from.
inline Twins laplacian_twins(const Lattice& lattice, const CoarseOptions& options, double noise) {
  const auto unit = [n = options.n](std::int64_t i) {
    return i % (n * n) % (n + 1) == 0 ? 1.0 : 0.0;
  };
  const reference::Field links = [=, rough = reference::random_field(links_seed)](std::int64_t i) {
    return (unit(i) + noise * rough(i)) / 8.0;
  };
  return twins_of(lattice, options, links, unit);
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
