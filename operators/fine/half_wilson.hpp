#pragma once

// What the smoother needs of the Wilson operator in 16 bits, beyond `HalfWilson`.

#include <halograph/operators/half_wilson.hpp>

namespace halograph::detail {

/// The symmetric even one of `d` or of its adjoint, for packed vectors. It has no adjoint itself.
SchurOperator half_schur(const WilsonOperator& d, bool dagger);

/// That of the packed form of an f32 spinor field.
VectorShape packed_shape(VectorShape shape);

// `scales` holds a float for each source of vectors of one parity, or is empty for ones.

/// packed = scale (vector - less)
void record_to_halves(Program& program, const Vector& packed, const Vector& vector,
                      const std::optional<Vector>& less, const Buffer& scales);

/// vector += packed / scale, but for numbers that are not finite.
void record_add_halves(Program& program, const Vector& vector, const Vector& packed,
                       const Buffer& scales);

} // namespace halograph::detail
