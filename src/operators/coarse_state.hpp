#pragma once

#include "operators/even_odd_links.hpp"
#include "operators/tuned_stencil.hpp"

#include <memory>

namespace halograph::detail {

/// What a `CoarseOperator` refers to.
class CoarseState : public std::enable_shared_from_this<CoarseState> {
public:
  CoarseState(const Lattice& lattice, const CoarseOptions& options);

  [[nodiscard]] const Lattice& lattice() const { return links_.field().lattice(); }
  [[nodiscard]] const CoarseOptions& options() const { return options_; }
  [[nodiscard]] const ScaledLinks& links() const { return links_; }
  [[nodiscard]] TunedStencil& stencil() { return stencil_; }

  /// Made on first use, and kept up to date from then on.
  [[nodiscard]] const EvenOddLinks& even_odd();

  void set_links(const Source& links, const Source& clover);
  void set_kappa(double kappa);
  void set_twisted_mass(double mu);

  /// Checks a caller's vectors, and cuts them down to the parities that are used.
  [[nodiscard]] Application application(const Vector& out, const Vector& in_a, const Vector& in_b,
                                        const ApplyOptions& options) const;

  /// Records `job` with the operator's own links.
  void record(Program& program, const Application& job);

  /// For work that depends on whether the links are symmetric, and is recorded anew if that
  /// changes.
  void record_revisable(Program& program, std::function<void(Program&, CoarseState&)> record);

private:
  void refresh();

  CoarseOptions options_;
  ScaledLinks links_;
  TunedStencil stencil_;
  std::optional<EvenOddLinks> even_odd_;
  std::shared_ptr<int> edition_ = std::make_shared<int>(0);
};

} // namespace halograph::detail
