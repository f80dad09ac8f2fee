#pragma once

#include "codelets/fine/clover.hpp"
#include "operators/fine/fine_state.hpp"

#include <halograph/operators/wilson_operator.hpp>

namespace halograph::detail {

class WilsonState final : public FineStateWith<WilsonState, WilsonOptions> {
public:
  WilsonState(const Lattice& lattice, const WilsonOptions& options);

  void set_links(std::span<const Source> links) override;
  void set_links(const Source& links, const Source& clover);
  void set_twisted_mass(double mu, const std::array<double, 2>& shifts);

  [[nodiscard]] bool is_gamma5_hermitian() const override { return true; }
  [[nodiscard]] std::shared_ptr<const OwnKappa> untwisted() const override;
  void record_confine(Program& program, const Vector& vector) const override;

  void record_scaled(Program& program, const Application& job) override;
  void record_adjoint_scaled(Program& program, const Application& job) override;

  /// The inverses are kept from its first call on.
  [[nodiscard]] Precondition inverses_exist(Parity parity) override;

  /// What a kernel on a domain reads.
  [[nodiscard]] WilsonBuffers buffers(std::size_t domain, bool scaled) const;

  /// Whether X is more than a number for each chirality and parity.
  [[nodiscard]] bool has_blocks() const { return static_cast<bool>(clover_[0]); }

  /// Whether kernels read only two rows of a link.
  [[nodiscard]] bool links_in_su3() const { return in_su3_; }

  [[nodiscard]] double plaquette() const { return first().plaquette_; }

private:
  [[nodiscard]] Codelet dslash(const DslashCall& call, std::size_t i, bool scaled) const override;
  void store_links(std::span<const PaddedGauge> gauge) override;
  void inspect_links() override;
  [[nodiscard]] Factors factors() override;

  /// Makes the inverse blocks, if they are kept.
  [[nodiscard]] SingularSites invert_blocks(const CloverDiagonal& diagonal);

  [[nodiscard]] TimePhases time_phases(std::size_t domain) const;
  [[nodiscard]] OpenBoundary boundary(std::size_t domain) const;

  Field links_;
  Field clover_; ///< without the masses; or empty
  // The two parts of the inverse, as in `InvertClover`; or empty.
  Field inverses_;
  Field twists_;
  double plaquette_ = 0;
  bool in_su3_ = false;
  bool is_twisted_ = false; ///< now or earlier
};

} // namespace halograph::detail
