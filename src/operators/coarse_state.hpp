#pragma once

#include "operators/even_odd_links.hpp"
#include "operators/tuned_stencil.hpp"

#include <map>
#include <memory>
#include <vector>

namespace halograph::detail {

/// What errors call the inputs of the hops and of the clover term.
using InputNames = std::array<const char*, 2>;

/// What a `CoarseOperator` refers to.
class CoarseState : public std::enable_shared_from_this<CoarseState> {
public:
  CoarseState(const Lattice& lattice, const CoarseOptions& options);

  [[nodiscard]] const Lattice& lattice() const { return links_.field().lattice(); }
  [[nodiscard]] const CoarseOptions& options() const { return options_; }
  [[nodiscard]] const ScaledLinks& links() const { return links_; }

  /// By default for the operator's own halo precision.
  [[nodiscard]] TunedStencil& stencil(std::optional<Precision> halo = {});

  /// Made on first use, and kept up to date from then on.
  [[nodiscard]] const EvenOddLinks& even_odd();

  void set_links(const Source& links, const Source& clover);
  void set_kappa(double kappa);
  void set_twisted_mass(double mu);

  /// Of the links, or with one matrix a site of the clover terms. Gives the array's `largest`.
  double export_matrices(int matrices, void* data,
                         const ArrayFormat& format) const; // NOLINT(*-use-nodiscard)

  /// One that follows later changes of the links and the twisted mass. Collective.
  [[nodiscard]] std::shared_ptr<OwnKappa> make_kappa(double kappa);

  /// The one that all single calls share, set to `kappa`. Only the first call is collective.
  [[nodiscard]] std::shared_ptr<OwnKappa> call_kappa(double kappa);

  /// Checks a caller's vectors and options, and cuts the vectors down to the parities that are
  /// used.
  [[nodiscard]] Application application(const Vector& out, const Vector& in_a, const Vector& in_b,
                                        const ApplyOptions& options, InputNames names) const;

  /// Records `job` with the operator's own links.
  void record(Program& program, const Application& job, std::optional<Precision> halo = {});

  /// For work that depends on whether the links are symmetric, and is recorded anew if that
  /// changes.
  void record_revisable(Program& program, std::function<void(Program&, CoarseState&)> record);

private:
  void refresh();
  void publish(const OwnKappa& own) const;

  CoarseOptions options_;
  ScaledLinks links_;
  StencilFactors largest_{.hop = 0, .clover = 0};
  std::map<Precision, TunedStencil> stencils_; ///< by their halos
  std::vector<std::weak_ptr<OwnKappa>> own_kappas_;
  std::shared_ptr<OwnKappa> call_kappa_;
  std::optional<EvenOddLinks> even_odd_;
  std::shared_ptr<int> edition_ = std::make_shared<int>(0);
};

} // namespace halograph::detail
