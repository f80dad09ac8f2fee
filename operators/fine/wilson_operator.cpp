#include <halograph/operators/wilson_operator.hpp>

#include "operators/fine/wilson_state.hpp"

namespace halograph {

WilsonOperator::WilsonOperator(const Lattice& lattice, const WilsonOptions& options)
    : FineOperator(std::make_shared<detail::WilsonState>(lattice, options)) {}

WilsonOptions WilsonOperator::options() const {
  return detail::WilsonState::of(*this).options();
}

WilsonOperator WilsonOperator::in_f32() const {
  return WilsonOperator(state_in_f32()); // NOLINT(*-braced-init-list): it is explicit
}

} // namespace halograph
