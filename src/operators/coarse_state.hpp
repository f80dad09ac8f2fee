#pragma once

#include "codelets/stencil.hpp"
#include "fields/link_field.hpp"
#include "operators/halo.hpp"

#include <halograph/operators/coarse_operator.hpp>

#include <map>
#include <utility>

namespace halograph::detail {

/// The vectors of one application, cut down to the parities that it uses. An input whose term is
/// off is absent.
struct CoarseOperands {
  Vector out;
  std::optional<Vector> in_a;
  std::optional<Vector> in_b;
};

/// What a `CoarseOperator` refers to.
class CoarseState {
public:
  CoarseState(const Lattice& lattice, const CoarseOptions& options);

  [[nodiscard]] const LinkField& links() const { return links_; }
  [[nodiscard]] const CoarseOptions& options() const { return options_; }
  [[nodiscard]] std::int64_t link_bytes() const;

  void set_links(const Source& links, const Source& clover);
  void set_kappa(double kappa);

  /// Checks a caller's vectors.
  [[nodiscard]] CoarseOperands operands(const Vector& out, const Vector& in_a, const Vector& in_b,
                                        Terms terms) const;

  void record(Program& program, const CoarseOperands& operands, const ApplyOptions& options);
  void apply(const CoarseOperands& operands, const ApplyOptions& options);

private:
  struct Replay {
    CoarseOperands slots;
    Program program;
  };

  [[nodiscard]] const Halo& halo(Parity parity);

  CoarseOptions options_;
  Precision halo_precision_;
  LinkField links_;
  StencilFactors steps_{.hop = 0, .clover = 0};
  Buffer factors_;
  std::map<bool, Halo> halos_; ///< by whether they are for full vectors; made on first use
  std::map<std::pair<ApplyOptions, Parity>, Replay> replays_;
};

} // namespace halograph::detail
