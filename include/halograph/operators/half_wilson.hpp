#pragma once

#include <halograph/operators/schur_operator.hpp>
#include <halograph/operators/wilson_operator.hpp>

#include <optional>

namespace halograph {

/// A Wilson operator as multigrid's smoother applies it on a GPU: with vectors, links, clover term,
/// halos and arithmetic in IEEE 754's 16-bit format. A result is right to about 1e-3, if its
/// numbers are typically above 1e-3 and all below 1e3. It follows changes to the operator.
class HalfWilson {
public:
  explicit HalfWilson(const WilsonOperator& d);

  /// From an f32 vector and back. A packed vector has n = 6, and is of use only to this class.
  [[nodiscard]] Vector packed(const Vector& vector) const;
  [[nodiscard]] Vector unpacked(const Vector& vector) const;

  /// As `FineOperator`'s, for packed vectors. Where csw is not 0, it has only `Terms::hop`.
  [[nodiscard]] HaloRoute route(Parity parity = Parity::both, int sources = 1) const;
  void record(Program& program, const Vector& out, const Vector& in,
              const ApplyOptions& options) const;

  /// The symmetric even Schur operator, likewise.
  void record_schur(Program& program, const Vector& out, const Vector& in) const;

private:
  std::shared_ptr<detail::FineState> state_;
  std::shared_ptr<std::optional<SchurOperator>> schur_; ///< made on first use
};

} // namespace halograph
