// What the C interface computes.

#include "capi/driver.hpp"
#include "support/mpi_spy.hpp"

#include <numeric>

namespace halograph::test {
namespace {

using reference::field_of;
using reference::random_field;
using reference::relative_error;
using Complex = std::complex<double>;

class CCalls : public CDriver {
protected:
  [[nodiscard]] halograph_context_info info() const {
    auto found = sized<halograph_context_info>();
    HALOGRAPH_EXPECT_OK(halograph_context_get_info(home, &found));
    return found;
  }

  [[nodiscard]] double residual(const reference::Operator& plain, const halograph_vector* x,
                                const halograph_vector* b, int source = 0) const {
    const auto solution = field_of(whole(x, source));
    return relative_error(reference::apply(plain, solution, solution), whole(b, source));
  }
};
INSTANTIATE_TEST_SUITE_P(, CCalls, every_target(), testing::PrintToStringParamName());

TEST_P(CCalls, TheContextAndTheLatticeAreAsAsked) {
  EXPECT_EQ(halograph_version(), version);
  EXPECT_EQ(info().rank, context().rank());
  EXPECT_EQ(info().ranks, ranks());
  EXPECT_EQ(info().backend, target_options().backend);
  EXPECT_EQ(info().executor, target_options().executor);
  EXPECT_EQ(info().gpus, GetParam() == Target::cpu ? 0 : 1);
  Box box;
  HALOGRAPH_EXPECT_OK(
      halograph_lattice_get_local_box(lattice, box.origin.data(), box.extents.data()));
  EXPECT_EQ(box, (Box{{0, 0, 0, 2 * (ranks() - 1 - context().rank())}, {2, 2, 4, 2}}));
}

TEST_P(CCalls, AFortranCommunicatorAndAForcedPolicyAreTaken) {
  halograph_context_options options = target_options();
  options.policy = "zero-copy";
  options.tune = HALOGRAPH_TUNE_OFF;
  options.gpu_ids = GetParam() != Target::cpu ? context().placement().gpus.data() : nullptr;
  home = keep(halograph_context_destroy, std::bind_front(halograph_context_create_fortran,
                                                         MPI_Comm_c2f(MPI_COMM_SELF), &options));
  EXPECT_EQ(info().ranks, 1);

  auto cut = sized<halograph_lattice_options>();
  cut.self_halo = 1;
  lattice = keep(halograph_lattice_destroy, std::bind_front(halograph_lattice_create, home,
                                                            std::array{2, 2, 4, 2}.data(), &cut));
  halograph_operator* own = coarse(HALOGRAPH_F64);
  halograph_vector* in = random(1);
  const MpiSpy spy;
  HALOGRAPH_EXPECT_OK(halograph_operator_apply(own, zeros(), in, 0));
  HALOGRAPH_EXPECT_OK(halograph_context_wait(home));
  EXPECT_TRUE(std::ranges::any_of(MpiSpy::calls(), &MpiCall::sends)); // unlike under peer
  EXPECT_EQ(info().graph_launches, GetParam() == Target::cuda_captured ? 1 : 0);
}

TEST_P(CCalls, ApplyCoarseTakesEveryArgumentOfQudas) {
  halograph_vector* a = random(a_seed);
  halograph_vector* b = random(b_seed);
  reference::Operator plain = twins().plain;
  for (int i = 0; i < 36; ++i) {
    const ApplyOptions options{.terms = static_cast<Terms>(i % 3),
                               .dagger = i / 3 % 2 == 1,
                               .comm_dim = {i < 18, true, i < 18, i % 2 == 0}};
    const int parity = i / 6 % 3;
    const reference::Flags flags = flags_of(twin_lattice(), options, static_cast<Parity>(parity));
    std::array<int, 4> comm_dim{};
    std::ranges::copy(options.comm_dim, comm_dim.begin());
    plain.kappa = 0.1 * i - 1;
    halograph_vector* out = zeros(i % 2 == 0 ? parity : HALOGRAPH_BOTH_PARITIES);
    HALOGRAPH_EXPECT_OK(halograph_apply_coarse(
        out, flags.hop ? a : nullptr, flags.clover ? b : nullptr, m, plain.kappa, parity, flags.hop,
        flags.clover, flags.dagger, comm_dim.data(), HALOGRAPH_DEFAULT));
    EXPECT_LE(relative_error(whole(out), reference::apply(plain, random_field(a_seed),
                                                          random_field(b_seed), flags)),
              1e-14)
        << i;
  }
}

TEST_P(CCalls, ACallsKappaAndHaloPrecisionAreItsOwnAndCostNoCapture) {
  halograph_operator* narrow = coarse(HALOGRAPH_F32);
  halograph_vector* in = random(a_seed, HALOGRAPH_F32);
  halograph_vector* out = zeros(HALOGRAPH_BOTH_PARITIES, HALOGRAPH_F32);
  reference::Operator plain = twins().plain;
  const auto error = [&] {
    return relative_error(whole(out),
                          reference::apply(plain, random_field(a_seed), random_field(a_seed)));
  };
  const auto error_with = [&](double kappa, int halo) {
    plain.kappa = kappa;
    HALOGRAPH_EXPECT_OK(halograph_apply_coarse(out, in, in, narrow, kappa, HALOGRAPH_BOTH_PARITIES,
                                               1, 1, 0, nullptr, halo));
    return error();
  };
  EXPECT_THAT(error_with(0.5, HALOGRAPH_I8), testing::AllOf(testing::Gt(1e-5), testing::Lt(2e-2)));
  EXPECT_LE(error_with(0.5, HALOGRAPH_DEFAULT), 2e-6);
  const std::int64_t captures = info().captures;
  EXPECT_LE(error_with(0.25, HALOGRAPH_DEFAULT), 2e-6);
  plain.twisted_mass = 0.75;
  HALOGRAPH_EXPECT_OK(halograph_coarse_set_twisted_mass(narrow, plain.twisted_mass));
  EXPECT_LE(error_with(0.25, HALOGRAPH_DEFAULT), 2e-6);
  EXPECT_EQ(info().captures, captures);

  plain.kappa = 1;
  HALOGRAPH_EXPECT_OK(halograph_operator_apply(narrow, out, in, 0));
  EXPECT_LE(error(), 2e-6);
}

TEST_P(CCalls, EachSchurFormIsTheLibrarysOwn) {
  for (int i = 0; i < 4; ++i) {
    auto options = sized<halograph_schur_options>();
    options.parity = i % 2;
    options.asymmetric = i / 2;
    options.drop_dim[2] = i == 3 ? 1 : 0;
    halograph_operator* schur = schur_of(m, &options);
    const SchurOperator twin(twins().ours,
                             {static_cast<Parity>(i % 2), i < 2, {true, true, i != 3, true}});
    const auto v = random_vectors(twin_lattice(), twin.shape(), 2, a_seed);
    halograph_vector* out = zeros(i % 2);
    for (const int dagger : {0, 1}) {
      HALOGRAPH_EXPECT_OK(
          halograph_operator_apply(schur, out, view(random(a_seed), i % 2), dagger));
      dagger != 0 ? twin.apply_adjoint(v[1], v[0]) : twin.apply(v[1], v[0]);
      EXPECT_TRUE(whole(out) == gathered(v[1])) << i << ' ' << dagger;
    }
  }
}

TEST_P(CCalls, ADriverCanPrepareSolveAndReconstructByItself) {
  halograph_operator* schur = schur_of(m);
  halograph_vector* b = random(b_seed);
  halograph_vector* x = zeros();
  halograph_vector* reduced = zeros(HALOGRAPH_EVEN);
  HALOGRAPH_EXPECT_OK(halograph_schur_prepare(schur, reduced, b));
  HALOGRAPH_EXPECT_OK(
      halograph_solve(solver_for(schur, nullptr), view(x, HALOGRAPH_EVEN), reduced, nullptr));
  HALOGRAPH_EXPECT_OK(halograph_schur_reconstruct(schur, x, b));
  EXPECT_LE(residual(twins().plain, x, b), 2e-10);

  auto found = sized<halograph_operator_info>();
  HALOGRAPH_EXPECT_OK(halograph_operator_get_info(schur, &found));
  EXPECT_EQ(std::tuple(found.n, found.precision, found.parity, found.symmetric_links, found.kappa),
            std::tuple(n, HALOGRAPH_F64, HALOGRAPH_EVEN, 0, 1));
}

TEST_P(CCalls, EveryMethodSolvesAsItDoesInCxx) {
  halograph_vector* b = random(b_seed);
  halograph_vector* x = zeros();
  halograph_operator* schur = schur_of(m);
  const auto v = random_vectors(twin_lattice(), {.n = n}, 2, b_seed);
  for (const auto& [method, twin] : {std::pair(HALOGRAPH_GCR, Method::gcr),
                                     {HALOGRAPH_CA_GCR, Method::ca_gcr},
                                     {HALOGRAPH_BICGSTAB, Method::bicgstab},
                                     {HALOGRAPH_MR, Method::mr},
                                     {HALOGRAPH_CGNR, Method::cgnr}}) {
    auto options = sized<halograph_solver_options>();
    options.method = method;
    options.tolerance = 1e-7;
    options.basis = 3;
    options.relaxation = 0.9;
    options.slice_tolerance = method == HALOGRAPH_GCR ? 1e-9 : 0;
    options.heavy_quark_tolerance = method == HALOGRAPH_MR ? 1e-9 : 0;
    auto report = sized<halograph_solve_report>();
    halograph_solver* solver = solver_for(m, schur, &options);
    HALOGRAPH_EXPECT_OK(halograph_solve(solver, x, b, &report));
    EXPECT_NEAR(residual(twins().plain, x, b), report.true_residual, 1e-14);
    const SolveReport expected = Solver(twins().ours, SchurOperator(twins().ours),
                                        {.method = twin,
                                         .tolerance = 1e-7,
                                         .basis = 3,
                                         .relaxation = 0.9,
                                         .slice_tolerance = options.slice_tolerance,
                                         .heavy_quark_tolerance = options.heavy_quark_tolerance})
                                     .solve(v[1], v[0]);
    EXPECT_EQ(report.slice_residual > 0, method == HALOGRAPH_GCR || method == HALOGRAPH_MR);
    EXPECT_LE(method == HALOGRAPH_GCR ? report.slice_residual : report.heavy_quark_residual, 1e-9);
    EXPECT_EQ(report.iterations, expected.iterations);

    int count = 0;
    std::vector<double> history(expected.history.size() + 1, -1);
    HALOGRAPH_EXPECT_OK(halograph_solver_get_history(solver, 0, 2, history.data(), &count));
    EXPECT_EQ(history[2], -1);
    HALOGRAPH_EXPECT_OK(halograph_solver_get_history(solver, 0, count, history.data(), &count));
    history.resize(static_cast<std::size_t>(count));
    EXPECT_EQ(history, expected.history);
  }
}

TEST_P(CCalls, ASolverFollowsNewLinksKappaAndTolerance) {
  halograph_operator* cheap = coarse(HALOGRAPH_F32, HALOGRAPH_I16);
  halograph_solver* solver = solver_for(m, schur_of(cheap));
  reference::Operator plain = twins().plain;
  plain.links = random_field(33, 0.15);
  plain.kappa = 0.5;
  const Values y = in_order(Order::qdp, plain.links, twin_lattice(), 8, n * n);
  const Values x = in_order(Order::milc, plain.clover, twin_lattice(), 1, n * n);
  MatrixArray links(context(), encoded(y, Precision::f64), Order::qdp, 8,
                    places_for(context()).back());
  constexpr halograph_format qdp{sizeof(qdp), HALOGRAPH_QDP, HALOGRAPH_F64, 0};
  for (halograph_operator* each : {m, cheap}) {
    HALOGRAPH_EXPECT_OK(halograph_coarse_set_links(each, links.pointer(), &qdp, x.data(), &milc));
    HALOGRAPH_EXPECT_OK(halograph_coarse_set_kappa(each, plain.kappa));
  }
  HALOGRAPH_EXPECT_OK(halograph_solver_set_tolerance(solver, 1e-13));
  halograph_vector* b = random(b_seed);
  halograph_vector* solution = zeros();
  HALOGRAPH_EXPECT_OK(halograph_solve(solver, solution, b, nullptr));
  EXPECT_LE(residual(plain, solution, b), 1e-13);

  Values back(x.size());
  HALOGRAPH_EXPECT_OK(halograph_coarse_export_clover(m, back.data(), &milc, nullptr));
  EXPECT_TRUE(back == x);
  constexpr halograph_format fixed{sizeof(fixed), HALOGRAPH_MILC, HALOGRAPH_I16, 0};
  Bytes bytes(4 * y.size());
  double largest = 0;
  HALOGRAPH_EXPECT_OK(halograph_coarse_export_links(cheap, bytes.data(), &fixed, &largest));
  EXPECT_NEAR(largest, 0.15, 1e-3);
  EXPECT_TRUE(bytes == encoded(in_order(Order::milc, plain.links, twin_lattice(), 8, n * n),
                               Precision::i16, largest));
}

TEST_P(CCalls, SeveralSourcesAreSolvedWithASmoother) {
  auto options = sized<halograph_solver_options>();
  options.sources = 2;
  options.method = HALOGRAPH_MR;
  options.fixed_steps = 2;
  options.domain_local = 1;
  const halograph_solver* smoother = solver_for(m, nullptr, &options);
  options = sized<halograph_solver_options>();
  options.sources = 2;
  options.preconditioner = smoother;
  const halograph_solver* solver = solver_for(m, nullptr, &options);

  halograph_vector* b = zeros(HALOGRAPH_BOTH_PARITIES, HALOGRAPH_F64, 2);
  halograph_vector* x = zeros(HALOGRAPH_BOTH_PARITIES, HALOGRAPH_F64, 2);
  const Values values =
      in_order(Order::space_spin_colour, random_field(b_seed), twin_lattice(), 1, n);
  HALOGRAPH_EXPECT_OK(halograph_vector_import(b, 1, values.data(), &spinor));
  HALOGRAPH_EXPECT_OK(halograph_solve(solver, x, b, nullptr));
  EXPECT_LE(residual(twins().plain, x, b, 1), 1e-10);
  std::array reports{sized<halograph_solve_report>(), sized<halograph_solve_report>()};
  for (const int source : {0, 1}) {
    HALOGRAPH_EXPECT_OK(halograph_solver_get_report(solver, source, &reports[source]));
  }
  EXPECT_EQ(reports[0].iterations, 0);
  const Solver schwarz(twins().ours,
                       {.method = Method::mr, .fixed_steps = 2, .domain_local = true});
  const auto v = random_vectors(twin_lattice(), {.n = n}, 2, b_seed);
  EXPECT_EQ(reports[1].iterations,
            Solver(twins().ours, {.preconditioner = &schwarz}).solve(v[1], v[0]).iterations);
  HALOGRAPH_EXPECT_OK(halograph_solve(smoother, x, b, &reports[1]));
  EXPECT_EQ(reports[1].outcome, HALOGRAPH_SOLVE_COMPLETED);
}

TEST_P(CCalls, ASolveWithoutAnAnswerHasAStatusOfItsOwn) {
  auto options = sized<halograph_solver_options>();
  options.max_iterations = 2;
  auto report = sized<halograph_solve_report>();
  halograph_vector* b = random(b_seed);
  halograph_vector* x = zeros();
  halograph_operator* schur = schur_of(m);
  const halograph_solver* solver = solver_for(m, schur, &options);
  EXPECT_EQ(halograph_solve(solver, x, b, &report), HALOGRAPH_NOT_CONVERGED);
  EXPECT_THAT(halograph_last_error(),
              HasSubstr("halograph_solve: iteration limit after 2 iterations"));
  EXPECT_EQ(report.outcome, HALOGRAPH_SOLVE_ITERATION_LIMIT);
  EXPECT_NEAR(residual(twins().plain, x, b), report.true_residual, 1e-14);

  const auto holed = [&](std::int64_t i) {
    return i / (n * n) == 6 ? 0.0 : twins().plain.clover(i);
  };
  const Values y = in_order(Order::milc, twins().plain.links, twin_lattice(), 8, n * n);
  HALOGRAPH_EXPECT_OK(halograph_coarse_set_links(
      m, y.data(), &milc, in_order(Order::milc, holed, twin_lattice(), 1, n * n).data(), &milc));
  EXPECT_EQ(halograph_solve(solver, x, b, &report), HALOGRAPH_SINGULAR);
  EXPECT_EQ(report.outcome, HALOGRAPH_SOLVE_SINGULAR);
  EXPECT_THAT(report.singular_site, testing::ElementsAre(0, 1, 1, 0));
  EXPECT_EQ(halograph_schur_reconstruct(schur, x, b), HALOGRAPH_SINGULAR);
}

TEST_P(CCalls, BlasAndReductionsAgreeWithPlainSums) {
  const std::array x{random(1), random(2), random(3)};
  const std::array y{random(4), random(5)};
  const std::array copies{zeros(), zeros()};
  const auto plain_dot = [&](const halograph_vector* a, const halograph_vector* b) {
    const Values left = whole(a);
    return std::transform_reduce(left.begin(), left.end(), whole(b).begin(), Complex(), std::plus{},
                                 [](Complex u, Complex v) { return std::conj(u) * v; });
  };
  const auto parts = [](Values& values) { return reinterpret_cast<double*>(values.data()); };
  auto options = sized<halograph_dot_options>();
  options.copy_y_to = copies.data();
  Values dots(6);
  HALOGRAPH_EXPECT_OK(halograph_block_dot(3, x.data(), 2, y.data(), &options, parts(dots)));
  for (int i = 0; i < 6; ++i) {
    EXPECT_LE(std::abs(dots[i] - plain_dot(x[i / 2], y[i % 2])), 1e-12);
  }
  EXPECT_TRUE(whole(copies[1]) == whole(y[1]));

  options = {sizeof(options), nullptr, 1, 1, 1, 0};
  Values gram(4);
  HALOGRAPH_EXPECT_OK(halograph_block_dot(2, y.data(), 2, y.data(), &options, parts(gram)));
  EXPECT_LE(std::abs(gram[2] - plain_dot(y[1], y[0]).real()), 1e-12);
  double size = 0;
  HALOGRAPH_EXPECT_OK(halograph_norm(y[1], &size));
  EXPECT_NEAR(size * size, gram[3].real(), 1e-11);

  HALOGRAPH_EXPECT_OK(halograph_block_axpy(parts(dots), 3, x.data(), 2, y.data()));
  HALOGRAPH_EXPECT_OK(
      halograph_axpby(std::array{0.0, 2.0}.data(), x[0], std::array{3.0, 1.0}.data(), y[1]));
  const auto expected = [&](std::int64_t i) {
    const Complex sum = random_field(5)(i) + dots[1] * random_field(1)(i) +
                        dots[3] * random_field(2)(i) + dots[5] * random_field(3)(i);
    return Complex(0, 2) * random_field(1)(i) + Complex(3, 1) * sum;
  };
  HALOGRAPH_EXPECT_OK(halograph_copy(x[2], y[1]));
  const Values result = whole(x[2]);
  EXPECT_LE(relative_error(result, reference::values_of(expected, std::ssize(result))), 1e-15);
  HALOGRAPH_EXPECT_OK(halograph_zero(x[2]));
  EXPECT_TRUE(whole(x[2]) == Values(result.size()));
}

TEST_P(CCalls, SeveralLevelsLiveAtOnceAndOneWorksOnTheCallersMemory) {
  halograph_vector* b = random(b_seed);
  halograph_vector* x = zeros();
  const halograph_solver* upper = solver_for(m, schur_of(m));

  const Extents extents{2, 2, 2, 2 * ranks()};
  halograph_lattice* small =
      keep(halograph_lattice_destroy,
           std::bind_front(halograph_lattice_create, home, extents.data(), nullptr));
  auto options = sized<halograph_coarse_options>();
  options.n = 2;
  halograph_operator* lower =
      keep(halograph_operator_destroy, std::bind_front(halograph_coarse_create, small, &options));
  const Values links(16 * 8 * 4, 0.5);
  const Values clover(16 * 4, 3);
  HALOGRAPH_EXPECT_OK(halograph_coarse_set_links(lower, links.data(), &milc, clover.data(), &milc));
  Values zone(8 * 4);
  HALOGRAPH_EXPECT_OK(halograph_exchange_link_ghosts(small, 2, links.data(), &milc,
                                                     std::array<void*, 8>{zone.data()}.data()));
  EXPECT_TRUE(zone == Values(zone.size(), 0.5));

  const OwnMemory memory(context(), encoded(Values(64, 1), Precision::f64),
                         places_for(context()).back());
  std::array<halograph_vector*, 2> v{};
  for (const int i : {0, 1}) {
    HALOGRAPH_EXPECT_OK(halograph_vector_wrap(small, 2, HALOGRAPH_F64, HALOGRAPH_BOTH_PARITIES, 1,
                                              static_cast<Complex*>(memory.data()) + 32 * i,
                                              &v[i]));
  }
  HALOGRAPH_EXPECT_OK(halograph_context_set_stream(home, nullptr));
  for (const int i : {0, 1, 0}) { // each multiplies a constant vector by 2 (3 - 8 0.5)
    HALOGRAPH_EXPECT_OK(halograph_operator_apply(lower, v[1 - i], v[i], 0));
    HALOGRAPH_EXPECT_OK(halograph_solve(upper, x, b, nullptr));
  }
  EXPECT_EQ(decoded(memory.bytes(), Precision::f64).back(), Complex(-8));
  EXPECT_LE(residual(twins().plain, x, b), 1e-10);
  std::ranges::for_each(v, halograph_vector_destroy);
}

/// With halos through MPI, the host runs a solve's loop on every target, and misses no report.
class CProgress : public CDriver {
protected:
  CProgress() { forced_policy = "basic"; }
};
INSTANTIATE_TEST_SUITE_P(, CProgress, every_target(), testing::PrintToStringParamName());

TEST_P(CProgress, IsToldOfEveryPreconditionedStepOfSeveralSources) {
  auto options = sized<halograph_solver_options>();
  options.sources = 2;
  options.fixed_steps = 2;
  const halograph_solver* smoother = solver_for(m, nullptr, &options);
  std::vector<int> steps;
  options.fixed_steps = 3;
  options.preconditioner = smoother;
  options.progress = [](int iterations, double /*residual*/, void* data) {
    static_cast<std::vector<int>*>(data)->push_back(iterations);
  };
  options.progress_data = &steps;
  halograph_vector* x = zeros(HALOGRAPH_BOTH_PARITIES, HALOGRAPH_F64, 2);
  const Values values =
      in_order(Order::space_spin_colour, random_field(b_seed), twin_lattice(), 1, n);
  HALOGRAPH_EXPECT_OK(halograph_vector_import(x, 1, values.data(), &spinor));
  HALOGRAPH_EXPECT_OK(halograph_solve(solver_for(m, nullptr, &options), x, x, nullptr));
  EXPECT_THAT(steps, testing::ElementsAre(1, 2, 3));
}

TEST_P(CProgress, WhatItThrowsBecomesAStatus) {
  auto options = sized<halograph_solver_options>();
  options.progress = [](int, double, void*) { throw 42; };
  halograph_vector* v = random(1);
  EXPECT_EQ(halograph_solve(solver_for(m, nullptr, &options), v, v, nullptr), HALOGRAPH_FAILURE);
}

} // namespace
} // namespace halograph::test
