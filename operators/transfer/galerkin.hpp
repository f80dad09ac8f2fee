#pragma once

#include "operators/dslash/dirac.hpp"
#include "operators/transfer/transfer_state.hpp"

#include <halograph/operators/coarse_operator.hpp>

namespace halograph::detail {

/// Whether a coarse operator's links hold the fine one's twisted mass.
enum class Twist : bool { included, left_out };

/// Sets the links of `coarse` to those of P^+ `fine` P.
void set_galerkin_links(CoarseOperator& coarse, Dirac& fine, const TransferState& transfer,
                        Twist twist);

} // namespace halograph::detail
