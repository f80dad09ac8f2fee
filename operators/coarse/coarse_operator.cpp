#include "fields/geometry/domains.hpp"
#include "fields/storage/vector_block.hpp"
#include "operators/coarse/coarse_state.hpp"
#include "operators/dslash/replay.hpp"

namespace halograph {
namespace {

using detail::one_input;
using detail::two_inputs;

void launch(detail::CoarseState& m, detail::Replays& replays, const detail::Application& job,
            ApplyOptions options) {
  std::shared_ptr<const detail::OwnKappa> kappa;
  if (options.kappa) {
    kappa = m.call_kappa(*options.kappa);
    options.kappa = 0; // one program serves all values
  }
  // A slot that is not recorded with may stand for anything.
  replays.launch(options, {job.out, job.in_a.value_or(job.out), job.in_b.value_or(job.out)},
                 [&](Program& program, const detail::Replay::Vectors& slots) {
                   detail::Application on_slots =
                       m.application(slots[0], slots[1], slots[2], options, two_inputs);
                   on_slots.kappa = kappa;
                   m.record(program, on_slots, options.halo);
                 });
}

} // namespace

CoarseOperator::CoarseOperator(const Lattice& lattice, const CoarseOptions& options)
    : state_(std::make_shared<detail::CoarseState>(lattice, options)),
      replays_(std::make_shared<detail::Replays>()) {}

const Lattice& CoarseOperator::lattice() const {
  return state_->lattice();
}

VectorShape CoarseOperator::shape() const {
  return state_->shape();
}

const CoarseOptions& CoarseOperator::options() const {
  return state_->options();
}

HaloRoute CoarseOperator::route(Parity parity, int sources) const {
  const VectorShape written{options().n, options().precision, parity, sources};
  detail::validate(lattice(), written);
  return state_->dslash().route(detail::CoarseKernels(state_->links()), written);
}

bool CoarseOperator::is_symmetric() const {
  return state_->links().field().is_symmetric();
}

std::int64_t CoarseOperator::link_bytes() const {
  return state_->links().field().domain_bytes() * std::ssize(detail::domains_of(lattice()));
}

void CoarseOperator::set_links(const Source& links, const Source& clover) {
  state_->set_links(links, clover);
}

void CoarseOperator::set_kappa(double kappa) {
  state_->set_kappa(kappa);
}

void CoarseOperator::set_twisted_mass(double mu) {
  state_->set_diagonal({state_->diagonal().mass, mu});
}

double CoarseOperator::export_links(void* data, const ArrayFormat& format) const {
  return state_->export_matrices(detail::directions, data, format);
}

double CoarseOperator::export_clover(void* data, const ArrayFormat& format) const {
  return state_->export_matrices(1, data, format);
}

void CoarseOperator::apply(const Vector& out, const Vector& in_a, const Vector& in_b,
                           const ApplyOptions& options) const {
  launch(*state_, *replays_, state_->checked(out, in_a, in_b, options, two_inputs), options);
}

void CoarseOperator::apply(const Vector& out, const Vector& in, const ApplyOptions& options) const {
  launch(*state_, *replays_, state_->checked(out, in, in, options, one_input), options);
}

void CoarseOperator::record(Program& program, const Vector& out, const Vector& in_a,
                            const Vector& in_b, const ApplyOptions& options) const {
  detail::Application job = state_->checked(out, in_a, in_b, options, two_inputs);
  job.kappa = options.kappa ? state_->make_kappa(*options.kappa) : nullptr;
  state_->record(program, job, options.halo);
}

void CoarseOperator::record(Program& program, const Vector& out, const Vector& in) const {
  state_->record(program, state_->checked(out, in, in, {}, one_input));
}

void CoarseOperator::record_adjoint(Program& program, const Vector& out, const Vector& in) const {
  state_->record(program, state_->checked(out, in, in, {.dagger = true}, one_input));
}

} // namespace halograph
