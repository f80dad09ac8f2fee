#pragma once

// The low modes of an operator A that need not be normal, as vectors of one source each. All of it
// is collective.

#include <halograph/operators/linear_operator.hpp>

#include <functional>
#include <span>

namespace halograph::detail {

/// Records a rough x = A^-1 b, for any number of sources with a norm of 1. It may spoil b.
using RoughInverse = std::function<void(Program&, const Vector& x, const Vector& b)>;

/// Moves the span of `u`, from any start, towards the invariant subspace of A's eigenvalues of
/// least modulus. `spare` has as many vectors. With `is_cold`, some of `u` is zero or noise.
void improve_low_modes(const LinearOperator& a, const RoughInverse& inverse,
                       std::span<const Vector> u, std::span<const Vector> spare, bool is_cold);

/// Changes the basis `u` of that span, so that c = A u is orthonormal, from the lowest mode up.
/// Where A annihilates a vector to working precision, `c` gets a zero.
void orthonormalise_images(const LinearOperator& a, std::span<const Vector> u,
                           std::span<const Vector> c);

/// Changes both bases again, and gives `c` a zero for each vector that is far from invariant.
///
/// A mixture of two modes, such as a conjugate pair that the span has only room for one of, may be
/// orthogonal to its image. Projecting it out would give A a new zero eigenvalue.
void drop_mixtures(std::span<const Vector> u, std::span<const Vector> c);

/// From `least` to `most` vectors K y, with y in the span of that `c`, whose images lie far outside
/// it.
///
/// A multigrid's K multiplies a mode by the inverse of its coarse eigenvalue, and with it what the
/// interpolation gets wrong. Where that eigenvalue is near zero, any residual sets off this error,
/// which a restarted method must then remove in every cycle. These vectors span it.
std::vector<Vector> worst_corrections(const LinearOperator& a, const RoughInverse& k,
                                      std::span<const Vector> c, int least, int most);

} // namespace halograph::detail
