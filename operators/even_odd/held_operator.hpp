#pragma once

#include "operators/dslash/changes.hpp"

#include <halograph/operators/linear_operator.hpp>

#include <functional>
#include <memory>
#include <optional>

namespace halograph::detail {

/// A coarse or fine operator, a Schur operator of one, or the adjoint of either: kept alive and
/// seen to change.
struct HeldOperator {
  std::shared_ptr<const LinearOperator> a;
  const Changes* changes; ///< which live as long as it does
  /// Sets a vector to zero where quarks vanish, if they do anywhere.
  std::function<void(Program&, const Vector&)> record_confine;
};

/// Nothing for any other operator.
std::optional<HeldOperator> hold(const LinearOperator& a);

/// For an operator that is known to be one, and with `dagger` as its adjoint.
HeldOperator hold_own(const LinearOperator& a, bool dagger = false);

} // namespace halograph::detail
