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

double WilsonOperator::plaquette() const {
  return detail::WilsonState::of(*this).plaquette();
}

// NOLINTBEGIN(*-member-function-const): they change what the operator refers to

void WilsonOperator::set_links(const Source& links, const Source& clover) {
  detail::WilsonState::of(*this).set_links(links, clover);
}

void WilsonOperator::set_twisted_mass(double mu, const std::array<double, 2>& shifts) {
  detail::WilsonState::of(*this).set_twisted_mass(mu, shifts);
}

// NOLINTEND(*-member-function-const)

} // namespace halograph
