#pragma once

#include "codelets/fine/fine_dslash.hpp"
#include "operators/dslash/dirac.hpp"
#include "operators/dslash/dslash_policy.hpp"
#include "operators/even_odd/clover_inverse.hpp"
#include "operators/fine/padded_gauge.hpp"

#include <halograph/operators/fine_operator.hpp>

namespace halograph::detail {

/// What tells a dslash on a gauge field from the others.
struct FineKind {
  std::string name; ///< in errors, and in the tuning cache
  int n;
  GhostLayout ghosts;
  Codelet (*pack)(const PackCall&);
  bool may_be_open = false; ///< in time
};

/// The members that the options of all fine operators have.
struct FineOptions {
  double mass;
  TimeBoundary time_boundary;
  Precision precision;
  Precision f32_halo;
  Form form;
  BoundaryPhases theta;
};

/// What a `FineOperator` refers to: all but a dslash's own fields and arithmetic. Each owns its
/// copy in the next lower precision, and keeps that up to date.
class FineState : public Dirac, public std::enable_shared_from_this<FineState> {
public:
  [[nodiscard]] const Lattice& lattice() const final { return lattice_; }
  [[nodiscard]] VectorShape shape() const final { return {kind_.n, options_.precision}; }
  [[nodiscard]] double mass() const { return original_->options_.mass; }
  [[nodiscard]] bool has_links() const { return original_->has_links_; }
  [[nodiscard]] HaloRoute route(const VectorShape& written);

  /// Made on first use. Collective.
  [[nodiscard]] FineState& in_f32();
  [[nodiscard]] FineState& copy(const std::function<std::unique_ptr<FineState>()>& make);

  /// Checks what a caller gives.
  [[nodiscard]] Application checked_application(const Vector& out, const Vector& in,
                                                const ApplyOptions& options) const;

  /// Takes the links of each length that the dslash has.
  virtual void set_links(std::span<const Source> links) { take(links, {}); }
  void set_mass(double mass);

  void record(Program& program, const Application& job) final;

  /// By default the dslash, with the factors of the inverse.
  void record_scaled(Program& program, const Application& job) override;

  [[nodiscard]] Precondition inverses_exist(Parity parity) override {
    return inverse_status_.precondition(parity);
  }

  /// The factors of X + D, and of X^-1 + X^-1 D.
  struct Factors {
    DslashFactors plain;
    DslashFactors inverse;
    SingularSites singular;
  };

  [[nodiscard]] const Factors& latest_factors() const { return latest_; }

protected:
  using Field = std::vector<Buffer>; ///< by domain

  /// A derived class ends its own constructor with `refresh`.
  FineState(const Lattice& lattice, const FineOptions& options, FineKind kind);

  /// Zeros in the operator's precision; with no `numbers`, empty buffers. Collective.
  [[nodiscard]] Field allocate(std::int64_t numbers) const;

  /// The same for a field that only the links decide, and that the copy in f32 can therefore take.
  [[nodiscard]] Field allocate_links(std::int64_t numbers);

  /// Of every domain, but for its parities.
  [[nodiscard]] const Geometry& geometry() const { return domains_of(lattice_)[0].geometry; }

  /// Runs a codelet on each domain, and waits.
  void for_domains(const std::function<Codelet(std::size_t domain)>& codelet) const;

  /// The operator that this is a copy of, at any remove; or this one.
  [[nodiscard]] FineState& original() const { return *original_; }

  /// `set_links`, with what else the original stores once they have been checked.
  void take(std::span<const Source> links, const std::function<void()>& store_more);

  /// The boundary phases of links that reach so far.
  [[nodiscard]] HopFactors phases_of_hops(int length = 1) const;

  [[nodiscard]] DslashCall call_for(Program& program, const Application& job, const Stage& stage,
                                    std::size_t domain, bool scaled) const;

  /// Follows a change of the mass or the links.
  void refresh();

  /// Has the original and its copies follow one of the diagonal.
  void refresh_diagonals();

  /// Has programs record their kernels anew before they run again.
  void revise() { ++*edition_; }

private:
  class Kernels;

  /// One kernel of the pipeline. With `scaled`, the call has the factors of the inverse.
  [[nodiscard]] virtual Codelet dslash(const DslashCall& call, std::size_t domain,
                                       bool scaled) const = 0;

  /// Fills the fields of `allocate_links`, from the links of one hop and then any of three.
  virtual void store_links(std::span<const PaddedGauge> /*gauge*/) {}

  /// In a copy, fills them from those of the operator that it is made from.
  virtual void take_links(const FineState& from);

  /// Follows either.
  virtual void inspect_links() {}

  /// For the present mass and links.
  [[nodiscard]] virtual Factors factors() = 0;

  [[nodiscard]] virtual StaggeredPhases phases() const { return StaggeredPhases::none; }
  [[nodiscard]] virtual std::unique_ptr<FineState> make_f32() const { return nullptr; }

  void update_copies();
  void record_kernels(Program& program, const Application& job, bool scaled);

  Lattice lattice_;
  FineKind kind_;
  FineOptions options_;
  std::vector<Field> link_fields_;
  Factors latest_{};
  DeviceFactors plain_factors_;
  DeviceFactors inverse_factors_;
  CloverInverseStatus inverse_status_;
  TunedDslash dslash_;
  std::unique_ptr<FineState> copy_;
  FineState* original_ = this;
  bool has_links_ = false;
  std::shared_ptr<int> edition_ = std::make_shared<int>(0);
};

inline const std::shared_ptr<FineState>& state_of(const FineOperator& d) {
  return Internals::shared(d);
}

/// Keeps the public options of `Self`, which derives from it.
template <class Self, class Options>
class FineStateWith : public FineState {
public:
  /// For the public class that makes a `Self`, and so holds no other.
  [[nodiscard]] static Self& of(const FineOperator& d) { return static_cast<Self&>(*state_of(d)); }

  /// With the original's present masses.
  [[nodiscard]] Options options() const {
    Options now = first().given_;
    now.precision = given_.precision;
    now.mass = mass();
    return now;
  }

private:
  friend Self;

  FineStateWith(const Lattice& lattice, const Options& given, FineKind kind)
      : FineState(lattice,
                  {given.mass, given.time_boundary, given.precision, given.f32_halo, given.form,
                   given.theta},
                  std::move(kind)),
        given_(given) {}

  [[nodiscard]] Self& first() const { return static_cast<Self&>(original()); }

  [[nodiscard]] std::unique_ptr<FineState> make_f32() const final {
    Options single = options();
    single.precision = Precision::f32;
    return std::make_unique<Self>(lattice(), single);
  }

  Options given_;
};

} // namespace halograph::detail
