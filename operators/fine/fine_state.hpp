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
};

/// The members that the options of all fine operators have.
struct FineOptions {
  double mass;
  TimeBoundary time_boundary;
  Precision precision;
  Precision f32_halo;
  Form form;
};

/// What a `FineOperator` refers to: all but a dslash's own fields and arithmetic. Each owns its
/// copy in the next lower precision, and keeps that up to date.
class FineState : public Dirac {
public:
  [[nodiscard]] const Lattice& lattice() const final { return lattice_; }
  [[nodiscard]] VectorShape shape() const final { return {kind_.n, options_.precision}; }
  [[nodiscard]] double mass() const { return options_.mass; }
  [[nodiscard]] bool has_links() const { return original_->has_links_; }
  [[nodiscard]] HaloRoute route(const VectorShape& written);

  /// Made on first use. Collective.
  [[nodiscard]] FineState& in_f32();
  [[nodiscard]] FineState& copy(const std::function<std::unique_ptr<FineState>()>& make);

  /// Checks what a caller gives.
  [[nodiscard]] Application checked_application(const Vector& out, const Vector& in,
                                                const ApplyOptions& options) const;

  /// Takes the links of each length that the dslash has.
  void set_links(std::span<const Source> links);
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

  /// A vector of the operator's own.
  [[nodiscard]] const Vector& spare(const VectorShape& shape);

  [[nodiscard]] DslashCall call_for(Program& program, const Application& job, const Stage& stage,
                                    std::size_t domain, bool scaled) const;

  /// Follows a change of the mass or the links.
  void refresh();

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
  [[nodiscard]] virtual Factors factors() const = 0;

  [[nodiscard]] virtual StaggeredPhases phases() const { return StaggeredPhases::none; }
  [[nodiscard]] virtual std::unique_ptr<FineState> make_f32() const { return nullptr; }

  void update_copies();

  Lattice lattice_;
  FineKind kind_;
  FineOptions options_;
  std::vector<Field> link_fields_;
  Factors latest_{};
  DeviceFactors plain_factors_;
  DeviceFactors inverse_factors_;
  CloverInverseStatus inverse_status_;
  TunedDslash dslash_;
  std::map<std::pair<Parity, int>, Vector> spares_; ///< by their sources too
  std::unique_ptr<FineState> copy_;
  FineState* original_ = this;
  bool has_links_ = false;
};

inline const std::shared_ptr<FineState>& state_of(const FineOperator& d) {
  return Internals::shared(d);
}

/// Keeps the public options of `Self`, which derives from it.
template <class Self, class Options>
class FineStateWith : public FineState {
public:
  /// For the public class that makes a `Self`, and so holds no other.
  [[nodiscard]] static const Self& of(const FineOperator& d) {
    return static_cast<const Self&>(*state_of(d));
  }

  /// With the present mass.
  [[nodiscard]] Options options() const {
    Options now = given_;
    now.mass = mass();
    return now;
  }

private:
  friend Self;

  FineStateWith(const Lattice& lattice, const Options& given, FineKind kind)
      : FineState(lattice,
                  {given.mass, given.time_boundary, given.precision, given.f32_halo, given.form},
                  std::move(kind)),
        given_(given) {}

  [[nodiscard]] std::unique_ptr<FineState> make_f32() const final {
    Options single = options();
    single.precision = Precision::f32;
    return std::make_unique<Self>(lattice(), single);
  }

  Options given_;
};

} // namespace halograph::detail
