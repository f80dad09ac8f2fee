#pragma once

#include "codelets/stencil.hpp"
#include "fields/link_field.hpp"
#include "operators/halo.hpp"

#include <halograph/operators/coarse_operator.hpp>

#include <map>
#include <optional>

namespace halograph::detail {

/// A link field, and what turns its stored numbers into the operator's.
class ScaledLinks {
public:
  /// `options` have their defaults filled in.
  ScaledLinks(const Lattice& lattice, const CoarseOptions& options);

  [[nodiscard]] const LinkField& field() const { return field_; }
  [[nodiscard]] const Buffer& factors() const { return factors_; }

  /// What a stored 1 stands for.
  [[nodiscard]] const StencilFactors& steps() const { return steps_; }
  void set_steps(const StencilFactors& steps) { steps_ = steps; }

  /// Sends the steps to the device, with these.
  void publish(double kappa, double twist) const;

private:
  LinkField field_;
  StencilFactors steps_{.hop = 0, .clover = 0};
  Buffer factors_;
};

/// out = addend + X in_b +- D in_a, without the terms whose vectors are absent. Each vector holds
/// exactly the parity that is used.
struct Application {
  Vector out;
  std::optional<Vector> in_a = {};
  std::optional<Vector> in_b = {};
  std::optional<Vector> addend = {};
  bool subtract_hops = false;
  bool dagger = false;
  std::array<bool, 4> comm_dim{true, true, true, true};
};

/// Pack, communicate, interior and exterior, for any links of one size and precision.
class StencilPipeline {
public:
  /// `options` have their defaults filled in.
  StencilPipeline(Lattice lattice, const CoarseOptions& options);

  void record(Program& program, const ScaledLinks& links, const Application& job);

private:
  [[nodiscard]] const Halo& halo(Parity parity);

  Lattice lattice_;
  int n_;
  Precision halo_precision_;
  Form form_;
  std::map<bool, Halo> halos_; ///< by whether they are for full vectors; made on first use
};

} // namespace halograph::detail
