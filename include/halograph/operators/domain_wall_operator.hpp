#pragma once

#include <halograph/operators/fine_operator.hpp>

namespace halograph {

struct DomainWallOptions {
  double mass = 0;
  double m5 = 1.8; ///< at most 4
  int ls = 12;     ///< the slices of the fifth dimension: even, from 2 to 256
  // These five are as in `WilsonOptions`.
  TimeBoundary time_boundary = TimeBoundary::antiperiodic;
  Precision precision = Precision::f64;
  Precision f32_halo = Precision::f32;
  Form form = Form::automatic;
  BoundaryPhases theta{};
};

/// Shamir's domain-wall operator. With P+- = (1 +- g_5) / 2, and D_W that of `WilsonOperator`:
///
///     D = D_W(-m5) + 1 - P- d(s + 1) - P+ d(s - 1)
///
/// where the last two are times -mass across the walls. Parity counts four coordinates, so the hop
/// term is Wilson's on each slice, and the rest is the clover term.
///
/// A site has 12 `ls` numbers. Number i of the spinor on slice s is at 2 (i / 2 * ls + s) + i % 2.
/// A vector's sources times a domain's sites times `ls` are at most 2^27.
class DomainWallOperator final : public FineOperator {
public:
  explicit DomainWallOperator(const Lattice& lattice, const DomainWallOptions& options = {});

  /// With the present mass.
  [[nodiscard]] DomainWallOptions options() const;

  /// The same operator for f32 vectors. A change of links or mass to either is made to both.
  [[nodiscard]] DomainWallOperator in_f32() const;

private:
  using FineOperator::FineOperator;
};

/// How a domain-wall vector stands for one of 12 numbers a site, with its parity and precision.
enum class Embedding {
  /// A source b goes in as P+ b on the first slice, P- b on the last, and zeros between. The quark
  /// field comes out as P- of the first slice plus P+ of the last.
  walls,
  /// Slice s of source k is the source k ls + s. In `Order::space_spin_colour` that is QUDA's array
  /// for a fifth dimension with four-dimensional parity.
  slices
};

/// The first two start the copy, without waiting for it. None is collective.
void embed(const Vector& five, const Vector& four, Embedding how);
void extract(const Vector& four, const Vector& five, Embedding how);
void record_embed(Program& program, const Vector& five, const Vector& four, Embedding how);
void record_extract(Program& program, const Vector& four, const Vector& five, Embedding how);

} // namespace halograph
