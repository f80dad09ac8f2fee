#pragma once

// A symmetric Schur operator is 1 minus hops, and applies the hops alone at no extra cost.

#include <halograph/operators/linear_operator.hpp>

namespace halograph::detail {

bool has_unit_diagonal(const LinearOperator& a);

/// Records out = (A - 1) in, for an `a` that has a unit diagonal.
void record_less_one(const LinearOperator& a, Program& program, const Vector& out,
                     const Vector& in);

} // namespace halograph::detail
