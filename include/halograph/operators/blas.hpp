#pragma once

// Linear combinations of vectors. Those in one call have the same lattice, n, parity and sources;
// the x may have another precision than the y. What has a coefficient of zero is ignored, even a
// NaN. Each `record_` function adds to a program what its namesake does at once.

#include <halograph/fields/vector.hpp>
#include <halograph/graph/program.hpp>

#include <complex>
#include <span>
#include <utility>

namespace halograph {

/// A number given by value, or read from the device in each run.
class Coefficient {
public:
  // NOLINTBEGIN(*-explicit-constructor): so that a call can give a plain number or buffer
  Coefficient(double value) : factor_(value) {}
  Coefficient(std::complex<double> value) : factor_(value) {}

  /// `factor` times the `std::complex<double>` in `buffer`: one for all sources, or one for each.
  Coefficient(Buffer buffer, std::complex<double> factor = 1);
  // NOLINTEND(*-explicit-constructor)

  [[nodiscard]] std::complex<double> factor() const { return factor_; }
  [[nodiscard]] const Buffer& buffer() const { return buffer_; } ///< empty if given by value

private:
  std::complex<double> factor_;
  Buffer buffer_;
};

void zero(const Vector& x);
void record_zero(Program& program, const Vector& x);

void copy(const Vector& to, const Vector& from);
void record_copy(Program& program, const Vector& to, const Vector& from);

/// Copies one source. The vectors may hold different numbers of them.
void copy_source(const Vector& to, int to_source, const Vector& from, int from_source);
void record_copy_source(Program& program, const Vector& to, int to_source, const Vector& from,
                        int from_source);

/// x *= a
void scale(const Coefficient& a, const Vector& x);
void record_scale(Program& program, const Coefficient& a, const Vector& x);

/// y += a x
void axpy(const Coefficient& a, const Vector& x, const Vector& y);
void record_axpy(Program& program, const Coefficient& a, const Vector& x, const Vector& y);

/// y = a x + b y
void axpby(const Coefficient& a, const Vector& x, const Coefficient& b, const Vector& y);
void record_axpby(Program& program, const Coefficient& a, const Vector& x, const Coefficient& b,
                  const Vector& y);

/// Negates the second half of each site's numbers, which is g_5 for a Wilson or coarse vector.
/// `out` has the shape of `in`, and may be `in`.
void chiral_sign(const Vector& out, const Vector& in);
void record_chiral_sign(Program& program, const Vector& out, const Vector& in);

/// y[j] += sum_i a[i * y.size() + j] x[i], with one such matrix for all sources, or one for each in
/// turn. No y may share values with another vector of the call.
void block_axpy(std::span<const std::complex<double>> a, std::span<const Vector> x,
                std::span<const Vector> y);

/// With `factor` times the matrix in the device buffer `a`, such as `record_block_dot` leaves.
void record_block_axpy(Program& program, const Buffer& a, std::span<const Vector> x,
                       std::span<const Vector> y, std::complex<double> factor = 1);

} // namespace halograph
