#pragma once

// Textbook linear algebra, and the Schur operator made with it.

#include "reference.hpp"

namespace reference {

using Map = std::function<Values(const Values&)>;
using Dot = std::function<Complex(const Values&, const Values&)>;

/// sum conj(x) y
Complex dot(const Values& x, const Values& y);

/// The row-major matrix of `map` on vectors of `size`.
Values dense_matrix(const Map& map, std::size_t size);

/// Gaussian elimination with row exchanges, on a row-major matrix.
Values solve_dense(Values matrix, Values b);

/// So many steps of restarted GCR from x = 0, with modified Gram-Schmidt.
Values gcr(const Map& a, const Values& b, int basis, int steps, const Dot& inner = dot);

struct SchurForm {
  int parity = 0;
  bool symmetric = true;
  bool dagger = false;
  Coordinates walls{1, 1, 1, 1};
};

/// The Schur operator's result at `x`, which is zero on the other parity.
Values schur_at(const Operator& m, const Field& in, const SchurForm& form, const Coordinates& x);

Values schur(const Operator& m, const Field& in, const SchurForm& form = {});

} // namespace reference
