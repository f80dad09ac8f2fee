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

std::string_view to_string(Upkeep upkeep) {
  switch (upkeep) {
  case Upkeep::update: return "update";
  case Upkeep::improve: return "improve";
  case Upkeep::renew: return "renew";
  }
  return "unknown";
}

Multigrid::Multigrid(const WilsonOperator& d, const MultigridOptions& options) {
  const detail::MultigridState::Request request({d.lattice(), d.shape().n, true}, options);
  const auto outer = detail::coarsenable(d); // which may refuse, before the f32 copy is made
  state_ =
      std::make_shared<detail::MultigridState>(outer, detail::coarsenable(d.in_f32()), request);
}

Multigrid::Multigrid(const CoarseOperator& m, const MultigridOptions& options) {
  const detail::MultigridState::Request request({m.lattice(), m.shape().n, false}, options);
  const auto outer = detail::coarsenable(m);
  state_ = std::make_shared<detail::MultigridState>(
      outer, detail::coarsenable(detail::in_f32(m, options.links.value_or(Precision::f32))),
      request);
}

const std::vector<CoarseLevel>& Multigrid::coarse_levels() const {
  return state_->coarse_levels();
}

void Multigrid::update() {
  state_->keep_up(Upkeep::update);
}

void Multigrid::improve(int passes) {
  state_->keep_up(Upkeep::improve, passes);
}

void Multigrid::renew() {
  state_->keep_up(Upkeep::renew);
}

Upkeep Multigrid::maintain() {
  const Upkeep advice = state_->advice();
  state_->keep_up(advice);
  return advice;
}

void Multigrid::save(const std::filesystem::path& path) const {
  state_->save(path);
}

Solver Multigrid::solver(const SolverOptions& options) const {
  return solver(options, {});
}

Solver Multigrid::solver(const SolverOptions& options, const MultigridSystem& system) const {
  return state_->solver(options, system);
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
