#include "session.hpp"

#include "require.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace halograph::ddalphaamg {
namespace {

DDalphaAMG_parameters defaults_for(const DDalphaAMG_init& init) {
  DDalphaAMG_parameters defaults{.method = 2,
                                 .interpolation = 2,
                                 .mixed_precision = 2,
                                 .block_lattice = {{}, {2, 2, 2, 2}, {2, 2, 2, 2}, {2, 2, 2, 2}},
                                 .mg_basis_vectors = {24, 28, 28},
                                 .setup_iterations = {5, 3, 2, 2},
                                 .smoother_iterations = 4,
                                 .kcycle_tolerance = 0.1,
                                 .coarse_tolerance = 0.1,
                                 .kappa = init.kappa,
                                 .mu = init.mu,
                                 .mu_odd_shift = 0,
                                 .mu_even_shift = 0,
                                 .mu_factor = {1, 1, 1, 1},
                                 .epsbar = 0,
                                 .epsbar_ig5_odd_shift = 0,
                                 .epsbar_ig5_even_shift = 0,
                                 .epsbar_factor = {1, 1, 1, 1},
                                 .conf_index_fct = nullptr,
                                 .vector_index_fct = nullptr,
                                 .print = 0};
  std::ranges::copy(init.block_lattice, std::data(defaults.block_lattice[0]));
  return defaults;
}

/// Throws unless those that define the operator are fit, and alike on all ranks.
void validate(const Context& context, const DDalphaAMG_parameters* given) {
  std::ostringstream text;
  text.precision(17);
  context.collectively([&] {
    non_null(given, "parameters");
    for (const auto& [name, value] : {std::pair("kappa", given->kappa),
                                      {"mu", given->mu},
                                      {"mu_odd_shift", given->mu_odd_shift},
                                      {"mu_even_shift", given->mu_even_shift},
                                      {"epsbar", given->epsbar},
                                      {"epsbar_ig5_odd_shift", given->epsbar_ig5_odd_shift},
                                      {"epsbar_ig5_even_shift", given->epsbar_ig5_even_shift}}) {
      require(std::isfinite(value), std::string(name) + " is not finite");
      text << name << ' ' << value << "; ";
    }
    require(given->kappa > 0, "kappa must be positive");
  });
  context.require_same("parameters", text.str());
}

double mass_of(double kappa) {
  return 0.5 / kappa - 4;
}

WilsonOperator operator_for(const DDalphaAMG_init& init, const RankLayout& ranks) {
  const Context context(ranks.communicator());
  LatticeOptions layout;
  context.collectively([&] {
    require(init.bc >= 0 && init.bc <= 2, "bc must be 0, 1 or 2");
    require(init.number_of_levels >= 1 && init.number_of_levels <= MAX_MG_LEVELS,
            "number_of_levels must be from 1 to 4");
    require(init.init_file == nullptr, "init_file is not read, and must be null");
    layout.rank_grid = ranks.rank_grid(init);
    layout.grid = layout.rank_grid->extents;
  });
  const DDalphaAMG_parameters defaults = defaults_for(init);
  validate(context, &defaults);
  return WilsonOperator(
      Lattice(context, reversed(std::data(init.global_lattice)), layout),
      {.mass = mass_of(init.kappa),
       .csw = init.csw,
       .time_boundary = init.bc == 1 ? TimeBoundary::antiperiodic : TimeBoundary::periodic,
       .theta = init.bc == 2 ? reversed(std::data(init.theta)) : BoundaryPhases{}});
}

/// The caller's blocks and vectors, if they fit.
Coarsening first_level(const Lattice& lattice, const DDalphaAMG_parameters& parameters) {
  const Extents block = reversed(std::data(parameters.block_lattice[0]));
  const Extents local = lattice.local_box().extents;
  for (std::size_t mu = 0; mu < 4; ++mu) {
    if (block[mu] < 1 || local[mu] % block[mu] != 0) {
      return {};
    }
  }
  // Beyond a quarter of a block's numbers, a coarse level is no cheaper than the fine one.
  const int vectors = parameters.mg_basis_vectors[0];
  const bool fit = vectors >= 1 && vectors <= std::min<std::int64_t>(128, volume(block) * 12 / 8);
  return {.block = block, .vectors = fit ? vectors + vectors % 2 : 0};
}

ByParity negated(const ByParity& values) {
  return {-values[0], -values[1]};
}

double coarse_seconds_of(const Multigrid& multigrid) {
  return multigrid.report().levels.front().seconds;
}

void note(Outcome& outcome, const SolveReport& report, int flavours) {
  if (report.status != SolveStatus::converged && !outcome.failure) {
    outcome.failure = report;
  }
  outcome.residual = report.true_residual;
  outcome.iterations += report.iterations;
  outcome.cycles += flavours * report.iterations;
}

/// The source of either solve of a squared form. The caller's g_5 is minus ours, which cancels
/// between the two.
void make_source(const Vector& to, const Vector& from, Power power) {
  chiral_sign(to, from);
  if (power == Power::squared_odd) {
    zero(to.view(Parity::even));
  }
}

} // namespace

Session::Session(const DDalphaAMG_init& init)
    : ranks_(init), parameters_(defaults_for(init)), d_(operator_for(init, ranks_)),
      order_(d_.lattice()) {
  seed_ = init.rnd_seeds != nullptr ? init.rnd_seeds[0] : seed_;
  MPI_Bcast(&seed_, 1, MPI_UINT32_T, 0, communicator());
}

void Session::set_parameters(const DDalphaAMG_parameters* given) {
  validate(context(), given);
  parameters_ = *given;
}

double Session::set_links(const double* links) {
  Buffer ordered;
  context().collectively([&] {
    require(links != nullptr, "the links are null");
    ordered = order_.links(links, parameters_);
  });
  d_.set_links(Source::array(ordered.data(), {}));
  has_links_ = true;
  if (setup_) {
    setup_->is_behind = true;
  }
  return d_.plaquette();
}

int Session::set_up() {
  require(has_links_, "there are no links: call DDalphaAMG_set_configuration first");
  drop_setup();
  set_masses(twist());
  const Multigrid multigrid(
      d_, {.coarsenings = {first_level(d_.lattice(), parameters_)}, .seed = seed_});
  setup_ = {multigrid, multigrid.report().levels.front().coarsening.setup_passes};
  return setup_->passes;
}

int Session::improve(int passes) {
  Setup& made = setup();
  if (passes != 0) {
    set_masses(twist());
    made.multigrid.improve(passes);
    made.passes += passes;
    made.is_behind = false;
  }
  return made.passes;
}

void Session::drop_setup() {
  doublet_.reset();
  setup_.reset();
}

Session::Setup& Session::setup() {
  if (!setup_) {
    throw InvalidArgument("there is no set-up: call DDalphaAMG_setup first");
  }
  return *setup_;
}

Doublet& Session::doublet() {
  return doublet_ ? *doublet_ : doublet_.emplace(d_);
}

ByParity Session::twist() const {
  return negated(
      {parameters_.mu + parameters_.mu_even_shift, parameters_.mu + parameters_.mu_odd_shift});
}

RotatedMasses Session::doublet_masses(const ByParity& shifts) const {
  return RotatedMasses({twist(), negated(shifts), parameters_.epsbar});
}

void Session::set_masses(const ByParity& twist) {
  const double mass = mass_of(parameters_.kappa);
  const bool has_other_mass = d_.mass() != mass;
  const bool has_other_twist = d_.options().twist_shifts != twist;
  if (has_other_mass) {
    d_.set_mass(mass);
  }
  if (has_other_twist) {
    d_.set_twisted_mass(0, twist);
  }
  if (setup_ && (has_other_mass || has_other_twist)) {
    setup_->is_behind = true;
  }
}

Session::Setup& Session::prepare(const ByParity& twist) {
  Setup& made = setup();
  set_masses(twist);
  if (made.is_behind) {
    made.multigrid.update();
    made.is_behind = false;
  }
  return made;
}

void Session::admit(const Arrays& arrays) {
  require(has_links_, "there are no links: call DDalphaAMG_set_configuration first");
  context().collectively([&] {
    require(std::ranges::count(arrays.out, nullptr) + std::ranges::count(arrays.in, nullptr) == 0,
            "a vector is null");
    order_.locate_spinors(parameters_);
  });
  for (std::vector<Vector>* flavours : {&x_, &b_}) {
    while (flavours->size() < arrays.in.size()) {
      flavours->emplace_back(d_.lattice(), d_.shape());
    }
  }
}

void Session::apply(const Arrays& arrays) {
  admit(arrays);
  for (std::size_t f = 0; f < arrays.in.size(); ++f) {
    order_.read(b_[f], arrays.in[f]);
  }
  if (arrays.in.size() == 1) {
    set_masses(twist());
    d_.apply(x_[0], b_[0]);
  } else {
    const RotatedMasses masses =
        doublet_masses({parameters_.epsbar_ig5_even_shift, parameters_.epsbar_ig5_odd_shift});
    set_masses(masses.twist);
    doublet().apply(masses, {x_[0], x_[1]}, {b_[0], b_[1]});
  }
  for (std::size_t f = 0; f < arrays.out.size(); ++f) {
    order_.write(arrays.out[f], x_[f]);
  }
}

SolveReport Session::invert(const ByParity& twist, double tolerance) {
  // D(-twist) = g_5 D(twist)^+ g_5, so a change of sign needs no new coarse levels.
  const ByParity present = d_.options().twist_shifts;
  const bool flips = twist != present && twist == negated(present);
  Setup& made = prepare(flips ? present : twist);
  std::optional<Solver>& solver = made.solvers[flips ? 1 : 0];
  if (!solver) {
    solver = made.multigrid.solver({.max_iterations = 1000}, {.dagger = flips});
  }
  solver->set_tolerance(tolerance);
  if (flips) {
    chiral_sign(b_[0], b_[0]);
  }
  SolveReport report = solver->solve(x_[0], b_[0]);
  if (flips) {
    chiral_sign(x_[0], x_[0]);
  }
  return report;
}

Outcome Session::solve(const Arrays& arrays, Power power, double tolerance) {
  admit(arrays);
  Outcome outcome{.failure = {}, .coarse_seconds = -coarse_seconds_of(setup().multigrid)};
  order_.read(b_[0], arrays.in[0]);
  if (power != Power::first) {
    make_source(b_[0], b_[0], power);
    note(outcome, invert(twist(), tolerance), 1);
    make_source(b_[0], x_[0], power);
  }
  note(outcome, invert(power == Power::first ? twist() : negated(twist()), tolerance), 1);
  order_.write(arrays.out[0], x_[0]);
  outcome.coarse_seconds += coarse_seconds_of(setup().multigrid);
  return outcome;
}

Outcome Session::solve_doublets(std::span<const Shifted> systems, Power power, bool has_guess) {
  for (const Shifted& system : systems) {
    admit(system.arrays);
  }
  Outcome outcome{.failure = {}, .coarse_seconds = -coarse_seconds_of(setup().multigrid)};
  const Flavours x{x_[0], x_[1]};
  const Flavours b{b_[0], b_[1]};
  const auto solve = [&](const ByParity& shifts, double tolerance) {
    const RotatedMasses masses = doublet_masses(shifts);
    note(outcome, doublet().solve(prepare(masses.twist).multigrid, masses, x, b, tolerance), 2);
  };
  // The sources are kept, since an output may be one of them.
  const Flavours given{Vector(d_.lattice(), d_.shape()), Vector(d_.lattice(), d_.shape())};
  for (std::size_t f = 0; f < 2; ++f) {
    order_.read(given[f], systems[0].arrays.in[f]);
  }
  const auto start_from = [&](const Flavours& source) {
    for (std::size_t f = 0; f < 2; ++f) {
      power == Power::first ? copy(b[f], source[f]) : make_source(b[f], source[1 - f], power);
    }
    std::ranges::for_each(x, zero);
  };
  for (const auto& [arrays, shifts, tolerance] : systems) {
    start_from(given);
    for (std::size_t f = 0; f < 2 && has_guess; ++f) {
      order_.read(x[f], arrays.out[f]);
    }
    solve(shifts, tolerance);
    if (power != Power::first) {
      start_from(x);
      solve(negated(shifts), tolerance);
    }
    for (std::size_t f = 0; f < 2; ++f) {
      order_.write(arrays.out[f], x[f]);
    }
  }
  outcome.coarse_seconds += coarse_seconds_of(setup().multigrid);
  return outcome;
}

} // namespace halograph::ddalphaamg
