#include "operators/dslash/replay.hpp"
#include "operators/fine/fine_state.hpp"

namespace halograph {

FineOperator::FineOperator(std::shared_ptr<detail::FineState> state)
    : state_(std::move(state)), replays_(std::make_shared<detail::Replays>()) {}

const Lattice& FineOperator::lattice() const {
  return state_->lattice();
}

VectorShape FineOperator::shape() const {
  return state_->shape();
}

double FineOperator::mass() const {
  return state_->mass();
}

HaloRoute FineOperator::route(Parity parity, int sources) const {
  return state_->route({shape().n, shape().precision, parity, sources});
}

std::shared_ptr<detail::FineState> FineOperator::state_in_f32() const {
  return {state_, &state_->in_f32()};
}

void FineOperator::set_links(const Source& links) {
  state_->set_links({&links, 1});
}

void FineOperator::set_mass(double mass) {
  state_->set_mass(mass);
}

void FineOperator::apply(const Vector& out, const Vector& in, const ApplyOptions& options) const {
  const detail::Application job = state_->checked_application(out, in, options);
  // A slot that is not recorded with may stand for anything.
  replays_->launch(options, {job.out, job.in_a.value_or(job.out), job.in_b.value_or(job.out)},
                   [&](Program& program, const detail::Replay::Vectors& slots) {
                     state_->record(program, state_->application(slots[0], slots[1], slots[2],
                                                                 options, detail::one_input));
                   });
}

void FineOperator::record(Program& program, const Vector& out, const Vector& in,
                          const ApplyOptions& options) const {
  state_->record(program, state_->checked_application(out, in, options));
}

void FineOperator::record(Program& program, const Vector& out, const Vector& in) const {
  record(program, out, in, {});
}

void FineOperator::record_adjoint(Program& program, const Vector& out, const Vector& in) const {
  record(program, out, in, {.dagger = true});
}

} // namespace halograph
