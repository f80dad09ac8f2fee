#pragma once

// Sums over vectors, which in one call have the same lattice and shape. They are taken in f64, in
// an order that only the sizes, the decomposition and the backend decide, with one all-reduce a
// call, and every rank gets the same bits.
//
// Each source is summed by itself, and the results follow each other by domain and then by source.
// The functions that return one number take one source.
//
// Each `record_` function leaves what its namesake returns in a device buffer, as
// `std::complex<double>`s, from where it can be a `Coefficient`.

#include <halograph/fields/vector.hpp>
#include <halograph/graph/program.hpp>

#include <complex>
#include <span>
#include <vector>

namespace halograph {

enum class Scope {
  global,
  domain ///< one result for each of `Lattice::local_domains` in turn, with no communication
};

struct DotOptions {
  Scope scope = Scope::global;
  bool real = false; ///< takes only the real parts
  /// Promises that the result is Hermitian, as when y is x. Only the upper half is computed.
  bool hermitian = false;
  /// Gives the same bits for every decomposition, at several times the cost. For up to 2^31 sites a
  /// rank.
  bool reproducible = false;
  /// If not empty, each y is copied to one of these in the same pass.
  std::span<const Vector> copy_y_to = {};
};

/// sum conj(x) y
[[nodiscard]] std::complex<double> dot(const Vector& x, const Vector& y);
[[nodiscard]] std::vector<std::complex<double>> dots(const Vector& x, const Vector& y);
void record_dot(Program& program, const Buffer& result, const Vector& x, const Vector& y);

/// Re sum conj(x) y
[[nodiscard]] double real_dot(const Vector& x, const Vector& y);

/// The Euclidean norm, also where its square is out of range.
[[nodiscard]] double norm(const Vector& x);
[[nodiscard]] std::vector<double> norms(const Vector& x);

/// sum |x|^2 over each time slice of the whole lattice, for each source in turn.
[[nodiscard]] std::vector<double> time_slice_squares(const Vector& x);

/// The dot of x[i] and y[j] at i * y.size() + j, for up to 2^24 dots in all. A tile of 16 x 16
/// reads each of its vectors once.
[[nodiscard]] std::vector<std::complex<double>>
block_dot(std::span<const Vector> x, std::span<const Vector> y, const DotOptions& options = {});
void record_block_dot(Program& program, const Buffer& results, std::span<const Vector> x,
                      std::span<const Vector> y, const DotOptions& options = {});

/// The largest magnitude of a real or imaginary part; NaN if there is one.
[[nodiscard]] double maximum(const Vector& x);
[[nodiscard]] std::vector<double> maximum(const Vector& x, Scope scope);
void record_maximum(Program& program, const Buffer& results, const Vector& x,
                    Scope scope = Scope::global);

} // namespace halograph
