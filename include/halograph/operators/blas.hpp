#pragma once

// Vectors in one call have the same lattice, n and parity. Sums are taken in f64, in an order that
// only the decomposition and the backend decide, and every rank gets the same bits.

#include <halograph/fields/vector.hpp>
#include <halograph/graph/program.hpp>

#include <complex>

namespace halograph {

/// sum conj(x) y, for vectors of one precision.
[[nodiscard]] std::complex<double> dot(const Vector& x, const Vector& y);

/// The Euclidean norm.
[[nodiscard]] double norm(const Vector& x);

/// y += a x. The precisions may differ.
void axpy(std::complex<double> a, const Vector& x, const Vector& y);

/// to = from. The precisions may differ.
void copy(const Vector& to, const Vector& from);

/// As `dot`, into a device buffer of one `std::complex<double>`.
void record_dot(Program& program, const Buffer& result, const Vector& x, const Vector& y);

/// As `axpy`, with `a` in a device buffer of one `std::complex<double>`.
void record_axpy(Program& program, const Buffer& a, const Vector& x, const Vector& y);

} // namespace halograph
