#pragma once

#include "graph/program/recorder.hpp"
#include "operators/dslash/changes.hpp"
#include "operators/dslash/dslash_pipeline.hpp"

namespace halograph::detail {

/// What errors call the inputs of the hops and of the clover term.
using InputNames = std::array<const char*, 2>;

constexpr InputNames one_input{"in", "in"};
constexpr InputNames two_inputs{"in_a", "in_b"};

/// out = addend - H H in, with H = X^-1 D, or the same with H^+.
struct SchurHops {
  Vector out;
  Vector in;
  std::optional<Vector> addend;
  Vector middle; ///< for the other parity
  bool dagger;
  std::array<bool, 4> comm_dim;
  Buffer weights = {}; ///< of the two terms, as in `Application`
};

/// An operator X + D, of a clover term, which stays within a site, and of hops that change the
/// parity. Such an operator has an even-odd form, which `SchurOperator` makes from this interface
/// for the fine and the coarse ones alike. The Galerkin product also takes it, if its hops are to
/// nearest neighbours.
class Dirac {
public:
  Dirac() = default;
  Dirac(const Dirac&) = delete;
  Dirac& operator=(const Dirac&) = delete;
  virtual ~Dirac() = default;

  [[nodiscard]] virtual const Lattice& lattice() const = 0;
  [[nodiscard]] virtual VectorShape shape() const = 0;

  virtual void record(Program& program, const Application& job) = 0;

  /// The same with X^-1 for X, and X^-1 D for D. Its adjoint takes one of the two terms.
  virtual void record_scaled(Program& program, const Application& job) = 0;

  /// `record_scaled` of the adjoint operator: with X^-+ for X, and X^-+ D^+ for D. By default that
  /// takes a kernel more.
  virtual void record_adjoint_scaled(Program& program, const Application& job);

  virtual void record_schur_hops(Program& program, const SchurHops& job);

  /// See `SchurOperator`.
  [[nodiscard]] virtual bool uses_symmetry() { return false; }

  /// For a program that uses X^-1 at the sites of `parity`.
  [[nodiscard]] virtual Precondition inverses_exist(Parity parity) = 0;

  /// Whether its adjoint is G times it times G, but for a twisted mass.
  [[nodiscard]] virtual bool is_gamma5_hermitian() const { return false; }

  /// The `kappa` of an application without the present twisted mass; null if there is none.
  /// Collective.
  [[nodiscard]] virtual std::shared_ptr<const OwnKappa> untwisted() const { return nullptr; }

  /// Sets a vector to zero where quarks vanish, if they do anywhere.
  virtual void record_confine(Program& /*program*/, const Vector& /*vector*/) const {}

  /// Checks a caller's vectors, and cuts them down to the parities that are used.
  [[nodiscard]] Application application(const Vector& out, const Vector& in_a, const Vector& in_b,
                                        const ApplyOptions& options, InputNames names) const;

  [[nodiscard]] virtual const Changes& changes() const { return changes_; }

protected:
  void note(Change change) {
    ++changes_.all;
    changes_.beyond_diagonal += change != Change::diagonal ? 1 : 0;
    changes_.links += change == Change::links ? 1 : 0;
  }

  /// A vector of the operator's own.
  [[nodiscard]] const Vector& spare(const VectorShape& shape);

private:
  Changes changes_;
  std::map<std::pair<Parity, int>, Vector> spares_; ///< by their sources too
};

/// `m` as its adjoint, with no fields of its own. That has no scaled adjoint.
std::shared_ptr<Dirac> adjoint_of(const std::shared_ptr<Dirac>& m);

/// Throws on all ranks unless `value` is finite, and the same on each.
void require_common(const Lattice& lattice, const char* what, double value);

} // namespace halograph::detail
