#pragma once

#include "operators/coarse/coarse_kernels.hpp"
#include "operators/coarse/even_odd_links.hpp"
#include "operators/dslash/dirac.hpp"
#include "operators/dslash/dslash_policy.hpp"
#include "operators/io/chunk_stream.hpp"

#include <map>
#include <memory>
#include <vector>

namespace halograph::detail {

/// What a `CoarseOperator` refers to.
class CoarseState final : public Dirac, public std::enable_shared_from_this<CoarseState> {
public:
  CoarseState(const Lattice& lattice, const CoarseOptions& options);

  [[nodiscard]] const Lattice& lattice() const override { return links_.field().lattice(); }
  [[nodiscard]] VectorShape shape() const override { return {options_.n, options_.precision}; }
  [[nodiscard]] const CoarseOptions& options() const { return options_; }
  [[nodiscard]] const ScaledLinks& links() const { return links_; }

  /// By default for the operator's own halo precision.
  [[nodiscard]] TunedDslash& dslash(std::optional<Precision> halo = {});

  /// Made on first use, and kept up to date from then on.
  [[nodiscard]] const EvenOddLinks& even_odd();

  void set_links(const Source& links, const Source& clover);
  void set_kappa(double kappa);

  /// Its mass counts as a part of X, and so lasts until the next `set_links`.
  [[nodiscard]] Diagonal diagonal() const { return {mass_, options_.twisted_mass}; }
  void set_diagonal(const Diagonal& diagonal);

  /// Gives `copy`, which has this lattice and n, this operator's values, now and after each change.
  void keep_up(const std::shared_ptr<CoarseState>& copy);

  /// Gives a chunk the present links, or with one matrix a site the clover terms.
  [[nodiscard]] ChunkWork loader(int matrices) const;

  /// All of those, in the precision of vectors.
  [[nodiscard]] DomainArrays unpacked(int matrices) const;

  /// Of the links, or with one matrix a site of the clover terms. Gives the array's `largest`.
  double export_matrices(int matrices, void* data,
                         const ArrayFormat& format) const; // NOLINT(*-use-nodiscard)

  /// One that follows later changes of the links and the twisted mass. Collective.
  [[nodiscard]] std::shared_ptr<OwnKappa> make_kappa(double kappa);

  /// The one that all single calls share, set to `kappa`. Only the first call is collective.
  [[nodiscard]] std::shared_ptr<OwnKappa> call_kappa(double kappa);

  /// `application`, with a check of the options that only this operator takes.
  [[nodiscard]] Application checked(const Vector& out, const Vector& in_a, const Vector& in_b,
                                    const ApplyOptions& options, InputNames names) const;

  void record(Program& program, const Application& job, std::optional<Precision> halo);
  void record(Program& program, const Application& job) override { record(program, job, {}); }
  void record_scaled(Program& program, const Application& job) override;
  void record_schur_hops(Program& program, const SchurHops& job) override;
  [[nodiscard]] bool uses_symmetry() override;
  [[nodiscard]] Precondition inverses_exist(Parity parity) override;
  [[nodiscard]] bool is_gamma5_hermitian() const override;
  [[nodiscard]] std::shared_ptr<const OwnKappa> untwisted() const override;

  /// For work that depends on whether the links are symmetric, and is recorded anew if that
  /// changes.
  void record_revisable(Program& program, std::function<void(Program&, CoarseState&)> record);

private:
  void refresh();
  void publish(const OwnKappa& own) const;
  void for_each_copy(const std::function<void(CoarseState&)>& change);

  CoarseOptions options_;
  ScaledLinks links_;
  double mass_ = 0;
  DslashFactors largest_{.hop = 0, .clover = 0};
  std::map<Precision, TunedDslash> by_halo_; ///< by their halos
  std::vector<std::weak_ptr<OwnKappa>> own_kappas_;
  std::shared_ptr<OwnKappa> call_kappa_;
  std::optional<EvenOddLinks> even_odd_;
  std::vector<std::weak_ptr<CoarseState>> copies_;
  std::shared_ptr<int> edition_ = std::make_shared<int>(0);
};

inline const std::shared_ptr<CoarseState>& state_of(const CoarseOperator& m) {
  return Internals::shared(m);
}

} // namespace halograph::detail
