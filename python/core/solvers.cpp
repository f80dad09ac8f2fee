#include "bindings.hpp"

namespace halograph::python {
namespace {

using Watcher = std::function<void(int iterations, double residual)>;

/// A solver whose callback is given with each solve. So it holds no Python object between calls.
class WatchedSolver {
public:
  /// `make` gives the solver for the completed options.
  template <class Make>
  WatchedSolver(SolverOptions options, Make make) : solver_(make(watched(std::move(options)))) {}

  [[nodiscard]] const Solver& solver() const { return solver_; }
  void set_tolerance(double tolerance) { solver_.set_tolerance(tolerance); }

  /// Calls `watcher` at most once in so many seconds, since each call waits for the GIL.
  std::vector<SolveReport> solve(const Vector& x, const Vector& b, const Watcher& watcher,
                                 double seconds) {
    *watch_ = {&watcher, std::chrono::duration<double>(seconds), Clock::now()};
    const SolveReport worst = solver_.solve(x, b);
    return b.shape().sources == 1 ? std::vector{worst} : solver_.reports();
  }

private:
  using Clock = std::chrono::steady_clock;

  struct Watch {
    const Watcher* watcher;
    std::chrono::duration<double> interval;
    Clock::time_point last;
  };

  [[nodiscard]] SolverOptions watched(SolverOptions options) const {
    options.progress = [watch = watch_](const SolveProgress& now) {
      if (Clock::now() - watch->last >= watch->interval) {
        (*watch->watcher)(now.iterations, now.residual);
        watch->last = Clock::now();
      }
    };
    return options;
  }

  std::shared_ptr<Watch> watch_ = std::make_shared<Watch>();
  Solver solver_;
};

void bind_solver(nb::module_& module) {
  nb::enum_<Method>(module, "Method")
      .value("gcr", Method::gcr)
      .value("ca_gcr", Method::ca_gcr)
      .value("bicgstab", Method::bicgstab)
      .value("mr", Method::mr)
      .value("cg", Method::cg)
      .value("cgnr", Method::cgnr)
      .value("direct", Method::direct);

  nb::class_<SolverOptions>(module, "SolverOptions")
      .def(nb::init<>())
      .def_rw("method", &SolverOptions::method)
      .def_rw("tolerance", &SolverOptions::tolerance)
      .def_rw("max_iterations", &SolverOptions::max_iterations)
      .def_rw("fixed_steps", &SolverOptions::fixed_steps)
      .def_rw("basis", &SolverOptions::basis)
      .def_rw("relaxation", &SolverOptions::relaxation)
      .def_rw("initial_guess", &SolverOptions::initial_guess)
      .def_rw("sources", &SolverOptions::sources)
      .def_rw("slice_tolerance", &SolverOptions::slice_tolerance)
      .def_rw("heavy_quark_tolerance", &SolverOptions::heavy_quark_tolerance)
      .def_rw("deflate", &SolverOptions::deflate);

  nb::class_<SolveReport>(module, "SolveReport")
      .def_prop_ro("status",
                   [](const SolveReport& self) { return std::string(to_string(self.status)); })
      .def_prop_ro("severity",
                   [](const SolveReport& self) { return static_cast<int>(self.status); })
      .def_ro("iterations", &SolveReport::iterations)
      .def_ro("true_residual", &SolveReport::true_residual)
      .def_ro("history", &SolveReport::history)
      .def_ro("singular_site", &SolveReport::singular_site)
      .def_ro("slice_residuals", &SolveReport::slice_residuals)
      .def_ro("heavy_quark_residual", &SolveReport::heavy_quark_residual);

  nb::class_<WatchedSolver>(module, "Solver")
      .def(
          "__init__",
          [](WatchedSolver* self, const LinearOperator& a, const LinearOperator& inner,
             SolverOptions options, const WatchedSolver* preconditioner) {
            options.preconditioner =
                preconditioner != nullptr ? &preconditioner->solver() : nullptr;
            new (self) WatchedSolver(std::move(options), [&](const SolverOptions& all) {
              return Solver(a, inner, all);
            });
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg("preconditioner").none(), ReleasesGil())
      .def("set_tolerance", &WatchedSolver::set_tolerance, ReleasesGil())
      .def("solve", &WatchedSolver::solve, ReleasesGil());
}

void bind_multigrid_options(nb::module_& module) {
  nb::enum_<Coarsest>(module, "Coarsest")
      .value("auto", Coarsest::automatic)
      .value("krylov", Coarsest::krylov)
      .value("deflated", Coarsest::deflated)
      .value("direct", Coarsest::direct);

  nb::class_<Coarsening>(module, "Coarsening")
      .def(nb::init<>())
      .def_rw("block", &Coarsening::block)
      .def_rw("vectors", &Coarsening::vectors)
      .def_rw("setup_passes", &Coarsening::setup_passes)
      .def_rw("smoothing_steps", &Coarsening::smoothing_steps)
      .def_rw("tol", &Coarsening::tolerance)
      .def_rw("max_iterations", &Coarsening::max_iterations)
      .def_rw("twist_factor", &Coarsening::twist_factor);

  nb::class_<MultigridOptions>(module, "MultigridOptions")
      .def(nb::init<>())
      .def_rw("levels", &MultigridOptions::levels)
      .def_rw("coarsenings", &MultigridOptions::coarsenings)
      .def_rw("link_precision", &MultigridOptions::links)
      .def_rw("seed", &MultigridOptions::seed)
      .def_rw("half_smoother", &MultigridOptions::half_smoother)
      .def_rw("coarsest", &MultigridOptions::coarsest)
      .def_rw("agglomerate", &MultigridOptions::agglomerate)
      .def_rw("deflate", &MultigridOptions::deflate)
      .def_rw("load", &MultigridOptions::load);
}

template <class Operator>
void set_up(Multigrid* self, const Operator& a, MultigridOptions options,
            const std::function<void(int level, int pass, int passes)>& watcher) {
  options.progress = [&](const SetupProgress& now) { watcher(now.level, now.pass, now.passes); };
  new (self) Multigrid(a, options);
}

void bind_multigrid(nb::module_& module) {
  using Self = const Multigrid&;
  const auto level = [](Self self, std::size_t i) { return self.coarse_levels().at(i); };
  nb::class_<Multigrid>(module, "Multigrid")
      .def("__init__", set_up<WilsonOperator>, ReleasesGil())
      .def("__init__", set_up<CoarseOperator>, ReleasesGil())
      .def_prop_ro("coarse_levels", [](Self self) { return self.coarse_levels().size(); })
      .def("coarsening", [=](Self self, std::size_t i) { return level(self, i).coarsening; })
      .def("transfer", [=](Self self, std::size_t i) { return level(self, i).transfer; })
      .def("coarse", [=](Self self, std::size_t i) { return level(self, i).coarse; })
      .def_prop_ro("coarsest", [](Self self) { return self.report().coarsest; })
      .def_prop_ro("other_links", [](Self self) { return self.report().other_links; })
      .def("update", &Multigrid::update, ReleasesGil())
      .def("improve", &Multigrid::improve, ReleasesGil())
      .def("renew", &Multigrid::renew, ReleasesGil())
      .def(
          "maintain", [](Multigrid& self) { return std::string(to_string(self.maintain())); },
          ReleasesGil())
      .def("save", &Multigrid::save, ReleasesGil())
      .def(
          "solver",
          [](Self self, const SolverOptions& options, bool dagger, bool normal) {
            return WatchedSolver(options, [&](const SolverOptions& all) {
              return self.solver(all, {.dagger = dagger, .normal = normal});
            });
          },
          ReleasesGil());
}

} // namespace

void bind_solvers(nb::module_& module) {
  bind_solver(module);
  bind_multigrid_options(module);
  bind_multigrid(module);
}

} // namespace halograph::python
