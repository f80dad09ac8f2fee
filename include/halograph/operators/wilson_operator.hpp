#pragma once

#include <halograph/operators/fine_operator.hpp>

#include <array>
#include <optional>

namespace halograph {

struct WilsonOptions {
  double mass = 0; ///< 1 / (2 kappa) - 4
  double csw = 0;
  TimeBoundary time_boundary = TimeBoundary::antiperiodic; ///< space is periodic
  Precision precision = Precision::f64;                    ///< of vectors and links: f64 or f32
  /// Of the halos of f32 vectors, those of `in_f32` too: f32, i16 or i8. f64 vectors have f64
  /// halos.
  Precision f32_halo = Precision::f32;
  Form form = Form::automatic;
  BoundaryPhases theta{};
  /// mu, which adds i mu g_5. That of tmLQCD, nissa and DDalphaAMG is minus this.
  double twisted_mass = 0;
  std::array<double, 2> twist_shifts{}; ///< are added to mu on the even and on the odd sites
  /// f, which is Chroma's nu / xi_0. It multiplies the hops in space, and the diagonal's 4 becomes
  /// 1 + 3 f.
  double space_hop = 1;
  std::optional<double> space_csw = {}; ///< of the planes without t; by default `csw`
  double cf = 1;           ///< An open boundary adds cf - 1 to the diagonal on t = 1 and T - 2.
  bool own_clover = false; ///< whether the caller's term replaces `csw`, `space_csw` and `cf`
};

/// The Wilson-clover operator. With F the field strength from the four leaves, trace included:
///
///     D = 4 + mass + i mu g_5 - csw / 2 sum_(mu<nu) g_mu g_nu F_munu
///         - 1 / 2 sum_mu [(1 - g_mu) U_mu(x) d(x + mu) + (1 + g_mu) U_mu(x - mu)^+ d(x - mu)]
///
/// The first line is its clover term. A site has 12 numbers, at 3 spin + colour, in the
/// DeGrand-Rossi basis, where g_5 = diag(1, 1, -1, -1).
class WilsonOperator final : public FineOperator {
public:
  explicit WilsonOperator(const Lattice& lattice, const WilsonOptions& options = {});

  /// With the present masses.
  [[nodiscard]] WilsonOptions options() const;

  /// The same operator for f32 vectors. A change of links or masses to either is made to both.
  [[nodiscard]] WilsonOperator in_f32() const;

  /// The mean Re tr / 3 of the present links, as they were given. Not collective.
  [[nodiscard]] double plaquette() const;

  using FineOperator::set_links;

  /// With `own_clover`. A site of `clover` has 2 x 6 x 6 numbers: a Hermitian block for each
  /// chirality, without 4 + mass and the twist.
  void set_links(const Source& links, const Source& clover);

  /// Programs that were recorded earlier use the new values. If the operator has had no twist
  /// before, their next run records them anew, which is collective.
  void set_twisted_mass(double mu, const std::array<double, 2>& shifts = {});

private:
  using FineOperator::FineOperator;
};

} // namespace halograph
