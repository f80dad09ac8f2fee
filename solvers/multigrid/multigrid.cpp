#include "solvers/multigrid/multigrid_state.hpp"

namespace halograph {

std::string_view to_string(Coarsest coarsest) {
  switch (coarsest) {
  case Coarsest::automatic: return "auto";
  case Coarsest::krylov: return "krylov";
  case Coarsest::deflated: return "deflated";
  case Coarsest::direct: return "direct";
  }
  return "unknown";
}

Multigrid::Multigrid(const WilsonOperator& d, const MultigridOptions& options) {
  const auto plan = detail::plan_multigrid({d.lattice(), d.shape().n, true}, options);
  const auto outer = detail::coarsenable(d); // which may refuse, before the f32 copy is made
  state_ = std::make_shared<detail::MultigridState>(outer, detail::coarsenable(d.in_f32()), plan,
                                                    options);
}

Multigrid::Multigrid(const CoarseOperator& m, const MultigridOptions& options) {
  const auto plan = detail::plan_multigrid({m.lattice(), m.shape().n, false}, options);
  const auto outer = detail::coarsenable(m);
  state_ = std::make_shared<detail::MultigridState>(
      outer, detail::coarsenable(detail::in_f32(m, options.links.value_or(Precision::f32))), plan,
      options);
}

const std::vector<CoarseLevel>& Multigrid::coarse_levels() const {
  return state_->coarse_levels();
}

void Multigrid::update() {
  state_->update();
}

Solver Multigrid::solver(const SolverOptions& options) const {
  return state_->solver(options);
}

MultigridReport Multigrid::report() const {
  return state_->report();
}

std::vector<double> Multigrid::coarse_seconds() const {
  std::vector<double> seconds;
  for (const LevelReport& level : report().levels) {
    seconds.push_back(level.seconds);
  }
  seconds.resize(coarse_levels().size());
  return seconds;
}

} // namespace halograph
