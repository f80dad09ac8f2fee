#pragma once

#include "operators/dslash/changes.hpp"

#include <halograph/operators/linear_operator.hpp>

#include <memory>
#include <optional>

namespace halograph::detail {

/// A coarse or fine operator, or a Schur operator of one, kept alive and seen to change.
struct HeldOperator {
  std::shared_ptr<const LinearOperator> a;
  const Changes* changes; ///< which live as long as it does
};

/// Nothing for any other operator.
std::optional<HeldOperator> hold(const LinearOperator& a);

} // namespace halograph::detail
