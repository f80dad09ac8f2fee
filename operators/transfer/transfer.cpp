#include <halograph/operators/transfer.hpp>

#include "graph/program/run_once.hpp"
#include "operators/coarse/coarse_state.hpp"
#include "operators/fine/fine_state.hpp"
#include "operators/transfer/galerkin.hpp"

namespace halograph {

Transfer::Transfer(const Vector& vectors, const Extents& block)
    : state_(std::make_shared<detail::TransferState>(vectors, block)) {}

const Lattice& Transfer::coarse_lattice() const {
  return state_->coarse_lattice();
}

VectorShape Transfer::coarse_shape() const {
  return state_->coarse_shape();
}

const Extents& Transfer::block() const {
  return state_->block();
}

void Transfer::set_vectors(const Vector& vectors) {
  state_->set_vectors(vectors);
}

void Transfer::restrict_to(const Vector& coarse, const Vector& fine) const {
  detail::start_once(coarse_lattice().context(),
                     [&](Program& program) { record_restrict(program, coarse, fine); });
}

void Transfer::prolong_to(const Vector& fine, const Vector& coarse) const {
  detail::start_once(coarse_lattice().context(),
                     [&](Program& program) { record_prolong(program, fine, coarse); });
}

void Transfer::record_restrict(Program& program, const Vector& coarse, const Vector& fine) const {
  state_->record_restrict(program, coarse, fine);
}

void Transfer::record_prolong(Program& program, const Vector& fine, const Vector& coarse) const {
  state_->record_prolong(program, fine, coarse);
}

void Transfer::coarsen(CoarseOperator& coarse, const WilsonOperator& fine) const {
  detail::set_galerkin_links(coarse, *detail::state_of(fine), *state_, detail::Twist::included);
}

void Transfer::coarsen(CoarseOperator& coarse, const CoarseOperator& fine) const {
  detail::set_galerkin_links(coarse, *detail::state_of(fine), *state_, detail::Twist::included);
}

} // namespace halograph
