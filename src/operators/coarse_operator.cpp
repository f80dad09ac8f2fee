#include "fields/vector_block.hpp"
#include "operators/coarse_state.hpp"

namespace halograph {

std::string_view to_string(Form form) {
  switch (form) {
  case Form::automatic: return "auto";
  case Form::fused: return "fused";
  case Form::split: return "split";
  case Form::split_by_dimension: return "split-by-dimension";
  }
  return "unknown";
}

CoarseOperator::CoarseOperator(const Lattice& lattice, const CoarseOptions& options)
    : state_(std::make_shared<detail::CoarseState>(lattice, options)) {}

const Lattice& CoarseOperator::lattice() const {
  return state_->lattice();
}

VectorShape CoarseOperator::shape() const {
  return {.n = options().n, .precision = options().precision};
}

const CoarseOptions& CoarseOperator::options() const {
  return state_->options();
}

HaloRoute CoarseOperator::route(Parity parity) const {
  detail::validate(lattice(), {options().n, options().precision, parity});
  return state_->stencil().route(state_->links(), parity);
}

std::int64_t CoarseOperator::link_bytes() const {
  return detail::domain_link_bytes(lattice(), options()) *
         std::ssize(detail::domains_of(lattice()));
}

void CoarseOperator::set_links(const Source& links, const Source& clover) {
  state_->set_links(links, clover);
}

void CoarseOperator::set_kappa(double kappa) {
  state_->set_kappa(kappa);
}

void CoarseOperator::set_twisted_mass(double mu) {
  state_->set_twisted_mass(mu);
}

void CoarseOperator::apply(const Vector& out, const Vector& in_a, const Vector& in_b,
                           const ApplyOptions& options) const {
  state_->apply(state_->application(out, in_a, in_b, options), options);
}

void CoarseOperator::apply(const Vector& out, const Vector& in, const ApplyOptions& options) const {
  apply(out, in, in, options);
}

void CoarseOperator::record(Program& program, const Vector& out, const Vector& in_a,
                            const Vector& in_b, const ApplyOptions& options) const {
  state_->stencil().record(program, state_->links(), state_->application(out, in_a, in_b, options));
}

void CoarseOperator::record(Program& program, const Vector& out, const Vector& in) const {
  record(program, out, in, in);
}

void CoarseOperator::record_adjoint(Program& program, const Vector& out, const Vector& in) const {
  record(program, out, in, in, {.dagger = true});
}

} // namespace halograph
