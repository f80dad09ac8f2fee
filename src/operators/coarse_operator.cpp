#include "operators/coarse_state.hpp"

namespace halograph {

CoarseOperator::CoarseOperator(const Lattice& lattice, const CoarseOptions& options)
    : state_(std::make_shared<detail::CoarseState>(lattice, options)) {}

const Lattice& CoarseOperator::lattice() const {
  return state_->links().lattice();
}

VectorShape CoarseOperator::shape() const {
  return {.n = options().n, .precision = options().precision};
}

const CoarseOptions& CoarseOperator::options() const {
  return state_->options();
}

std::int64_t CoarseOperator::link_bytes() const {
  return state_->link_bytes();
}

void CoarseOperator::set_links(const Source& links, const Source& clover) {
  state_->set_links(links, clover);
}

void CoarseOperator::set_kappa(double kappa) {
  state_->set_kappa(kappa);
}

void CoarseOperator::apply(const Vector& out, const Vector& in_a, const Vector& in_b,
                           const ApplyOptions& options) const {
  state_->apply(state_->operands(out, in_a, in_b, options.terms), options);
}

void CoarseOperator::apply(const Vector& out, const Vector& in, const ApplyOptions& options) const {
  apply(out, in, in, options);
}

void CoarseOperator::record(Program& program, const Vector& out, const Vector& in_a,
                            const Vector& in_b, const ApplyOptions& options) const {
  state_->record(program, state_->operands(out, in_a, in_b, options.terms), options);
}

void CoarseOperator::record(Program& program, const Vector& out, const Vector& in) const {
  record(program, out, in, in);
}

} // namespace halograph
