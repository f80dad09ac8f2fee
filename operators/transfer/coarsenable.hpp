#pragma once

#include "codelets/dslash/coarse_dslash.hpp"
#include "operators/dslash/changes.hpp"

#include <halograph/operators/schur_operator.hpp>
#include <halograph/operators/transfer.hpp>

namespace halograph::detail {

/// What multigrid needs of a level's operator M: one with two chiralities, and hops to nearest
/// neighbours.
class Coarsenable {
public:
  virtual ~Coarsenable() = default;

  [[nodiscard]] virtual const LinearOperator& full() const = 0;

  [[nodiscard]] virtual const Changes& changes() const = 0;

  /// With the mean of a twist that differs by parity. The mass is up to a constant, so long as
  /// `Changes::beyond_diagonal` stands.
  [[nodiscard]] virtual Diagonal diagonal() const = 0;

  /// Of M, or with `dagger` of M^+. The extents must be even.
  [[nodiscard]] virtual SchurOperator schur(const SchurOptions& options, bool dagger) const = 0;

  /// Whether the symmetric even one has `EvenOddForm::record_step`, and so also a form in 16 bits.
  [[nodiscard]] virtual bool takes_polynomials() const = 0;
  [[nodiscard]] virtual std::optional<SchurOperator> half_schur(bool dagger) const = 0;

  /// The halo precision and form that the next level takes over.
  [[nodiscard]] virtual CoarseOptions coarse_options() const = 0;

  /// Sets the links of `coarse` to P^+ M P, without M's twisted mass. So they are symmetric if M's
  /// are.
  virtual void coarsen(CoarseOperator& coarse, const Transfer& p) const = 0;

  /// (u, H v), for M's hops H and two fixed random vectors. It tells links apart, and depends on
  /// the decomposition only by rounding. Its modulus is about 1 for links of that size.
  [[nodiscard]] virtual std::complex<double> fingerprint() const = 0;
};

std::shared_ptr<const Coarsenable> coarsenable(const WilsonOperator& d);
std::shared_ptr<const Coarsenable> coarsenable(const CoarseOperator& m);

/// `m` itself if its vectors are f32, and otherwise a copy that follows it. Collective.
CoarseOperator in_f32(const CoarseOperator& m, Precision links);

/// Until the next `set_links`, X is the given one plus this mass. Collective.
void set_diagonal(const CoarseOperator& m, const Diagonal& diagonal);

} // namespace halograph::detail
