#pragma once

// BLAS on blocks of vectors, over all domains: what the solvers record.

#include "codelets/blas.hpp"
#include "fields/vector_block.hpp"

#include <halograph/graph/program.hpp>

#include <optional>
#include <vector>

namespace halograph::detail {

constexpr std::size_t scalar_bytes = sizeof(Complex<double>);

/// out = base + factor * sum_i coefficient[i] * x[i]. `out` may be `base`, or the one `x`.
void record_combine(Program& program, const Vector& out, const std::optional<Vector>& base,
                    const Weights& weights, const VectorBlock& x);

/// <x[i], y> for each i.
struct Dots {
  VectorBlock x;
  Vector y;
};

/// Writes all the dots, one after another, to the start of `results`, with one all-reduce.
void record_dots(Program& program, const Buffer& results, const std::vector<Dots>& groups);

/// The largest real or imaginary part on any rank; NaN if there is one.
double largest_part(const Vector& x);

/// to = factor * from, now.
void scaled_copy(const Vector& to, double factor, const Vector& from);

} // namespace halograph::detail
