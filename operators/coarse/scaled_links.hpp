#pragma once

#include "fields/storage/link_field.hpp"
#include "operators/dslash/device_factors.hpp"

#include <halograph/operators/coarse_operator.hpp>

namespace halograph::detail {

/// A link field, and what turns its stored numbers into the operator's.
class ScaledLinks {
public:
  /// `options` have their defaults filled in.
  ScaledLinks(const Lattice& lattice, const CoarseOptions& options, bool symmetric)
      : field_(lattice, options.n, options.links.value_or(options.precision), symmetric),
        factors_(lattice) {}

  void set_symmetric(bool symmetric) { field_.set_symmetric(symmetric); }

  [[nodiscard]] const LinkField& field() const { return field_; }
  [[nodiscard]] const Buffer& factors(std::size_t domain) const { return factors_.of(domain); }

  /// What a stored 1 stands for.
  [[nodiscard]] const DslashFactors& steps() const { return steps_; }
  void set_steps(const DslashFactors& steps) { steps_ = steps; }

  /// Sends the steps to the device, with these.
  void publish(double kappa, const Diagonal& diagonal = {}) const {
    factors_.publish(steps_, kappa, diagonal);
  }

private:
  LinkField field_;
  DslashFactors steps_{.hop = 0, .clover = 0};
  DeviceFactors factors_;
};

} // namespace halograph::detail
