#pragma once

#include "codelets/dslash/coarse_dslash.hpp"

#include <halograph/fields/lattice.hpp>

#include <vector>

namespace halograph::detail {

/// `DslashFactors`, on each of a rank's GPUs.
class DeviceFactors {
public:
  /// Collective.
  explicit DeviceFactors(const Lattice& lattice);

  [[nodiscard]] const Buffer& of(std::size_t domain) const { return buffers_[domain]; }

  void publish(const DslashFactors& factors) const;

  /// `steps` are what a stored 1 stands for.
  void publish(const DslashFactors& steps, double kappa, const Diagonal& diagonal) const;

private:
  std::vector<Buffer> buffers_; ///< by domain; those of a GPU share one
};

/// For applications with another kappa than their operator's, or without its twisted mass.
struct OwnKappa {
  double kappa;
  DeviceFactors factors;
};

} // namespace halograph::detail
