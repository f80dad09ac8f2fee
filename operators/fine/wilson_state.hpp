#pragma once

#include "codelets/fine/wilson_dslash.hpp"
#include "operators/fine/fine_state.hpp"

#include <halograph/operators/wilson_operator.hpp>

namespace halograph::detail {

class WilsonState final : public FineStateWith<WilsonState, WilsonOptions> {
public:
  WilsonState(const Lattice& lattice, const WilsonOptions& options);

  [[nodiscard]] bool is_gamma5_hermitian() const override { return true; }

  void record_scaled(Program& program, const Application& job) override;

  /// The inverses are kept from its first call on.
  [[nodiscard]] Precondition inverses_exist(Parity parity) override;

  /// What a kernel on a domain reads.
  [[nodiscard]] WilsonBuffers buffers(std::size_t domain, bool scaled) const;

  /// Whether kernels read only two rows of a link.
  [[nodiscard]] bool links_in_su3() const { return in_su3_; }

private:
  [[nodiscard]] Codelet dslash(const DslashCall& call, std::size_t i, bool scaled) const override;
  void store_links(std::span<const PaddedGauge> gauge) override;
  void inspect_links() override;
  [[nodiscard]] Factors factors() const override;

  /// See `WilsonBuffers`.
  [[nodiscard]] unsigned flipped(std::size_t domain) const;

  Field links_;
  Field clover_;   ///< without the mass; or empty
  Field inverses_; ///< likewise
  bool in_su3_ = false;
};

} // namespace halograph::detail
