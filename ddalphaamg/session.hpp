#pragma once

#include "caller_order.hpp"
#include "doublet.hpp"
#include "rank_layout.hpp"

namespace halograph::ddalphaamg {

/// The caller's arrays of one or two flavours.
struct Arrays {
  std::vector<double*> out;
  std::vector<const double*> in;
};

/// What is solved for. The squared forms are those of DDalphaAMG.h.
enum class Power { first, squared, squared_odd };

/// One system of a multi-shift solve.
struct Shifted {
  Arrays arrays;
  ByParity shifts; ///< epsbar's
  double tolerance;
};

/// Of the solves of one call.
struct Outcome {
  std::optional<SolveReport> failure; ///< the first
  double residual = 0;                ///< of the last
  int iterations = 0;
  int cycles = 0;
  double coarse_seconds = 0;
};

/// The solver behind the interface, from `initialize` to `finalize`. The operator and the coarse
/// levels follow a change only when they are next needed, since callers make several in a row. All
/// calls are collective, and throw on all ranks.
class Session {
public:
  explicit Session(const DDalphaAMG_init& init);

  [[nodiscard]] const Context& context() const { return d_.lattice().context(); }
  [[nodiscard]] MPI_Comm communicator() const { return ranks_.communicator(); }
  [[nodiscard]] const DDalphaAMG_parameters& parameters() const { return parameters_; }
  [[nodiscard]] bool has_setup() const { return setup_.has_value(); }

  void set_parameters(const DDalphaAMG_parameters* given);

  /// Gives their plaquette.
  double set_links(const double* links);

  /// Both give the passes so far.
  int set_up();
  int improve(int passes);
  void drop_setup();

  void apply(const Arrays& arrays);
  Outcome solve(const Arrays& arrays, Power power, double tolerance);
  Outcome solve_doublets(std::span<const Shifted> systems, Power power, bool has_guess);

private:
  struct Setup {
    Multigrid multigrid;
    int passes;
    bool is_behind = false;                         ///< the operator has changed since
    std::array<std::optional<Solver>, 2> solvers{}; ///< for it and for its adjoint
  };

  [[nodiscard]] Setup& setup();
  [[nodiscard]] Doublet& doublet();
  [[nodiscard]] ByParity twist() const;
  [[nodiscard]] RotatedMasses doublet_masses(const ByParity& shifts) const;

  /// Gives the operator the present kappa, and `twist`.
  void set_masses(const ByParity& twist);

  /// The same, and has the coarse levels follow.
  Setup& prepare(const ByParity& twist);

  /// Checks the arrays, and asks where their spinors lie.
  void admit(const Arrays& arrays);

  /// x = D^-1 b for the first flavour, with `twist`. b is lost.
  SolveReport invert(const ByParity& twist, double tolerance);

  RankLayout ranks_;
  DDalphaAMG_parameters parameters_;
  std::uint32_t seed_ = 1;
  WilsonOperator d_;
  CallerOrder order_;
  std::vector<Vector> x_; ///< by flavour
  std::vector<Vector> b_;
  bool has_links_ = false;
  std::optional<Setup> setup_;
  std::optional<Doublet> doublet_;
};

} // namespace halograph::ddalphaamg
