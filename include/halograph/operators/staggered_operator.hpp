#pragma once

#include <halograph/operators/fine_operator.hpp>

namespace halograph {

struct StaggeredOptions {
  double mass = 0;
  bool three_hop = false; ///< whether it has such links, and a halo of three sites
  StaggeredPhases phases = StaggeredPhases::standard;
  // These five are as in `WilsonOptions`.
  TimeBoundary time_boundary = TimeBoundary::antiperiodic;
  Precision precision = Precision::f64;
  Precision f32_halo = Precision::f32;
  Form form = Form::automatic;
  BoundaryPhases theta{};
};

/// The staggered operator, with one-hop links U and perhaps three-hop links L:
///
///     D = mass + 1 / 2 sum_mu eta_mu(x) [U_mu(x) d(x + mu) - U_mu(x - mu)^+ d(x - mu)
///                                        + L_mu(x) d(x + 3 mu) - L_mu(x - 3 mu)^+ d(x - 3 mu)]
///
/// A site has the 3 colours, and a domain a multiple of 4 sites. The hop term is anti-Hermitian, so
/// the symmetric `SchurOperator` is Hermitian and positive, as `Method::cg` needs.
class StaggeredOperator final : public FineOperator {
public:
  /// With three-hop links, a domain must be at least 3 sites long where the lattice is cut.
  explicit StaggeredOperator(const Lattice& lattice, const StaggeredOptions& options = {});

  /// With the present mass.
  [[nodiscard]] StaggeredOptions options() const;

  /// The same operator for f32 vectors. A change of links or mass to either is made to both.
  [[nodiscard]] StaggeredOperator in_f32() const;

  using FineOperator::set_links;

  /// For an operator with three-hop links. Those include their coefficient, as HISQ's long links
  /// do.
  void set_links(const Source& one_hop, const Source& three_hop);

private:
  using FineOperator::FineOperator;
};

} // namespace halograph
