// The C functions: the process's one session, statuses, and messages.

#include "require.hpp"
#include "session.hpp"

#include <chrono>
#include <cmath>
#include <cstdio>
#include <sstream>

namespace halograph::ddalphaamg {
namespace {

/// It is never destroyed at exit, when MPI is gone.
std::unique_ptr<Session>& the_session() {
  static auto& session = *new std::unique_ptr<Session>;
  return session;
}

Session& session() {
  require(the_session() != nullptr, "call DDalphaAMG_initialize first");
  return *the_session();
}

/// Callers leave the solver alive, and MPI_Finalize deletes MPI_COMM_SELF's attributes first.
void end_session_with_mpi() {
  [[maybe_unused]] static const int registered = [] {
    MPI_Comm_delete_attr_function* const end = [](MPI_Comm, int, void*, void*) -> int {
      the_session().reset();
      return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
    return MPI_Comm_free_keyval(&key); // which lasts as long as its attribute
  }();
}

/// Every rank does, where there is no session to number them.
bool speaks() {
  return !the_session() || the_session()->context().rank() == 0;
}

/// `body` fills in the status, but for the time.
template <class Body>
void guarded(const char* function, DDalphaAMG_status* status, Body body) noexcept {
  const auto start = std::chrono::steady_clock::now();
  DDalphaAMG_status ours{};
  try {
    body(ours);
  } catch (const std::exception& error) {
    ours.success = 0;
    if (speaks() || dynamic_cast<const InvalidArgument*>(&error) == nullptr) { // else all have it
      std::fprintf(stderr, "halograph: %s: %s\n", function, error.what());
    }
  }
  ours.time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (status != nullptr) {
    *status = ours;
  }
}

void report(const char* function, const Outcome& outcome, DDalphaAMG_status& status) {
  status = {.success = outcome.failure ? 0 : 1,
            .info = outcome.residual,
            .time = 0,
            .coarse_time = outcome.coarse_seconds,
            .iter_count = outcome.iterations,
            .coarse_iter_count = outcome.cycles};
  if (!speaks()) {
    return;
  }
  if (const std::optional<SolveReport>& failure = outcome.failure) {
    std::fprintf(stderr, "halograph: %s: %s after %d iterations, at the true residual %.2e\n",
                 function, std::string(to_string(failure->status)).c_str(), failure->iterations,
                 failure->true_residual);
  } else if (session().parameters().print > 0) {
    std::printf("halograph: %s: %d iterations, true residual %.2e\n", function, outcome.iterations,
                outcome.residual);
  }
}

void solve_flavour(const char* function, const std::array<double*, 2>& arrays, double tol,
                   Power power, DDalphaAMG_status* status) noexcept {
  guarded(function, status, [&](DDalphaAMG_status& ours) {
    const auto [out, in] = arrays;
    report(function, session().solve({{out}, {in}}, power, tol), ours);
  });
}

/// With the shifts of the parameters.
void solve_doublet(const char* function, const std::array<double*, 4>& arrays, double tol,
                   Power power, bool has_guess, DDalphaAMG_status* status) noexcept {
  guarded(function, status, [&](DDalphaAMG_status& ours) {
    const auto [out1, in1, out2, in2] = arrays;
    const DDalphaAMG_parameters& now = session().parameters();
    const Shifted system{
        {{out1, out2}, {in1, in2}}, {now.epsbar_ig5_even_shift, now.epsbar_ig5_odd_shift}, tol};
    report(function, session().solve_doublets({&system, 1}, power, has_guess), ours);
  });
}

struct MultiShift {
  double* const* out1;
  const double* in1;
  double* const* out2;
  const double* in2;
  const double* even_shifts;
  const double* odd_shifts;
  int count;
  const double* tol;
};

void solve_shifts(const char* function, const MultiShift& given, Power power,
                  DDalphaAMG_status* status) noexcept {
  guarded(function, status, [&](DDalphaAMG_status& ours) {
    const Context& context = session().context();
    std::vector<Shifted> systems;
    std::ostringstream text;
    text.precision(17);
    context.collectively([&] {
      require(given.count >= 1, "n_shifts must be positive");
      for (int i = 0; i < given.count; ++i) {
        const ByParity shifts{non_null(given.even_shifts, "even_shifts")[i],
                              non_null(given.odd_shifts, "odd_shifts")[i]};
        require(std::isfinite(shifts[0]) && std::isfinite(shifts[1]), "a shift is not finite");
        const Arrays arrays{{non_null(given.out1, "out1")[i], non_null(given.out2, "out2")[i]},
                            {given.in1, given.in2}};
        systems.push_back({arrays, shifts, non_null(given.tol, "tol")[i]});
        text << shifts[0] << ' ' << shifts[1] << "; ";
      }
    });
    context.require_same("shifts", text.str());
    report(function, session().solve_doublets(systems, power, false), ours);
  });
}

void announce(const Context& context) {
  const std::string& why = context.placement().why_on_cpus;
  std::printf("halograph %s stands in for DDalphaAMG, on %d x %s%s%s\n",
              std::string(version).c_str(), context.size(), context.device_name().c_str(),
              why.empty() ? "" : ": ", why.c_str());
}

} // namespace
} // namespace halograph::ddalphaamg

// NOLINTBEGIN(google-build-using-namespace): the C functions cannot be inside it
using namespace halograph::ddalphaamg;
// NOLINTEND(google-build-using-namespace)

// NOLINTBEGIN(readability-non-const-parameter): the interface has no const

void DDalphaAMG_initialize(DDalphaAMG_init* init, DDalphaAMG_parameters* parameters,
                           DDalphaAMG_status* status) {
  guarded(__func__, status, [&](DDalphaAMG_status& ours) {
    require(!the_session(), "it is initialised already: call DDalphaAMG_finalize first");
    DDalphaAMG_parameters& defaults = *non_null(parameters, "parameters");
    the_session() = std::make_unique<Session>(*non_null(init, "init"));
    end_session_with_mpi();
    defaults = session().parameters();
    ours.success = init->number_of_levels;
    if (speaks()) {
      announce(session().context());
    }
  });
}

void DDalphaAMG_finalize() {
  the_session().reset();
}

MPI_Comm DDalphaAMG_get_communicator() {
  MPI_Comm duplicate = MPI_COMM_NULL;
  guarded(__func__, nullptr,
          [&](DDalphaAMG_status& /*ours*/) { MPI_Comm_dup(session().communicator(), &duplicate); });
  return duplicate;
}

void DDalphaAMG_get_parameters(DDalphaAMG_parameters* parameters) {
  guarded(__func__, nullptr, [&](DDalphaAMG_status& /*ours*/) {
    *non_null(parameters, "parameters") = session().parameters();
  });
}

void DDalphaAMG_update_parameters(DDalphaAMG_parameters* parameters, DDalphaAMG_status* status) {
  guarded(__func__, status, [&](DDalphaAMG_status& ours) {
    session().set_parameters(parameters);
    ours.success = 1;
  });
  if (the_session() && parameters != nullptr) {
    *parameters = the_session()->parameters();
  }
}

void DDalphaAMG_set_configuration(double* links, DDalphaAMG_status* status) {
  guarded(__func__, status, [&](DDalphaAMG_status& ours) {
    ours.info = session().set_links(links);
    ours.success = session().has_setup() ? 2 : 1;
  });
}

void DDalphaAMG_setup(DDalphaAMG_status* status) {
  guarded(__func__, status, [](DDalphaAMG_status& ours) { ours.success = session().set_up(); });
}

void DDalphaAMG_update_setup(int iterations, DDalphaAMG_status* status) {
  guarded(__func__, status,
          [&](DDalphaAMG_status& ours) { ours.success = session().improve(iterations); });
}

void DDalphaAMG_free() {
  if (the_session()) {
    the_session()->drop_setup();
  }
}

void DDalphaAMG_apply_operator(double* out, double* in, DDalphaAMG_status* status) {
  guarded(__func__, status, [&](DDalphaAMG_status& ours) {
    session().apply({{out}, {in}});
    ours.success = 1;
  });
}

void DDalphaAMG_apply_operator_doublet(double* out1, double* in1, double* out2, double* in2,
                                       DDalphaAMG_status* status) {
  guarded(__func__, status, [&](DDalphaAMG_status& ours) {
    session().apply({{out1, out2}, {in1, in2}});
    ours.success = 1;
  });
}

void DDalphaAMG_solve(double* out, double* in, double tol, DDalphaAMG_status* status) {
  solve_flavour(__func__, {out, in}, tol, Power::first, status);
}

void DDalphaAMG_solve_squared(double* out, double* in, double tol, DDalphaAMG_status* status) {
  solve_flavour(__func__, {out, in}, tol, Power::squared, status);
}

void DDalphaAMG_solve_squared_odd(double* out, double* in, double tol, DDalphaAMG_status* status) {
  solve_flavour(__func__, {out, in}, tol, Power::squared_odd, status);
}

void DDalphaAMG_solve_doublet(double* out1, double* in1, double* out2, double* in2, double tol,
                              DDalphaAMG_status* status) {
  solve_doublet(__func__, {out1, in1, out2, in2}, tol, Power::first, false, status);
}

void DDalphaAMG_solve_doublet_with_guess(double* out1, double* in1, double* out2, double* in2,
                                         double tol, DDalphaAMG_status* status) {
  solve_doublet(__func__, {out1, in1, out2, in2}, tol, Power::first, true, status);
}

void DDalphaAMG_solve_doublet_squared_odd(double* out1, double* in1, double* out2, double* in2,
                                          double tol, DDalphaAMG_status* status) {
  solve_doublet(__func__, {out1, in1, out2, in2}, tol, Power::squared_odd, false, status);
}

void DDalphaAMG_solve_ms_doublet(double** out1, double* in1, double** out2, double* in2,
                                 double* even_shifts, double* odd_shifts, int n_shifts, double* tol,
                                 DDalphaAMG_status* status) {
  solve_shifts(__func__, {out1, in1, out2, in2, even_shifts, odd_shifts, n_shifts, tol},
               Power::first, status);
}

void DDalphaAMG_solve_ms_doublet_squared_odd(double** out1, double* in1, double** out2, double* in2,
                                             double* even_shifts, double* odd_shifts, int n_shifts,
                                             double* tol, DDalphaAMG_status* status) {
  solve_shifts(__func__, {out1, in1, out2, in2, even_shifts, odd_shifts, n_shifts, tol},
               Power::squared_odd, status);
}

// NOLINTEND(readability-non-const-parameter)
