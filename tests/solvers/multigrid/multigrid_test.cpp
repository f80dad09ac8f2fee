#include "graph/program/recorder.hpp"
#include "solvers/multigrid/coarsening_plan.hpp"
#include "support/systems.hpp"

namespace halograph::test {
namespace {

using reference::field_of;
using reference::random_field;
using reference::relative_error;

HALOGRAPH_SUITE_ON_TARGETS(Multigrids);
HALOGRAPH_SUITE_ON_TARGETS(MultigridQuality);
HALOGRAPH_SUITE_ON(CapturedMultigrids, Target::cuda_captured);

constexpr WilsonOptions light{.mass = -0.45, .csw = 1};

/// Solves for two sources, checks the second by the reference, and gives the iterations.
int solve_and_check(const Solver& solver, const reference::Wilson& plain,
                    double tolerance = 1e-10) {
  const std::array fields{random_field(5), random_field(6)};
  const Vector b = stack_of(solver.lattice(), solver.shape(), fields);
  const Vector x(b.lattice(), b.shape());
  const SolveReport report = solver.solve(x, b);
  EXPECT_EQ(report.status, SolveStatus::converged);
  EXPECT_LT(relative_error(reference::apply(plain, field_of(gathered(source_in(x, 1)))),
                           gathered(source_in(b, 1))),
            1.1 * tolerance);
  return report.iterations;
}

TEST_P(Multigrids, TheCoarseLevelsCutTheIterationsOfTheSmootherAlone) {
  const Lattice lattice(context(), {4, 4, 4, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const WilsonTwins d = wilson_twins(lattice, light);
  const SchurOperator schur(d.ours);
  const Solver smoother(schur,
                        {.method = Method::ca_gcr, .fixed_steps = 2, .basis = 2, .sources = 2});
  const int alone =
      solve_and_check(Solver(d.ours, schur, {.preconditioner = &smoother, .sources = 2}), d.plain);
  for (const int levels : {2, 3}) {
    std::vector<std::pair<int, int>> passes;
    const Multigrid multigrid(d.ours, {.levels = levels,
                                       .coarsenings = {{.smoothing_steps = 2}},
                                       .progress = [&](const SetupProgress& now) {
                                         passes.emplace_back(now.level, now.pass);
                                       }});
    EXPECT_LT(solve_and_check(multigrid.solver({.sources = 2}), d.plain), 0.6 * alone) << alone;
    EXPECT_EQ(passes.at(1), std::pair(1, 2));
    EXPECT_EQ(passes.back().first, levels - 1);
    const std::vector<double> seconds = multigrid.coarse_seconds();
    ASSERT_EQ(std::ssize(seconds), levels - 1);
    EXPECT_GT(seconds.back(), 0);
    EXPECT_GE(seconds.front(), seconds.back()); // which it includes
  }
}

TEST_P(Multigrids, AProgressThatThrowsOnOneRankEndsTheSetUpOnAll) {
  const Lattice lattice(context(), {2, 2, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const WilsonOperator d = wilson_twins(lattice, light).ours;
  MultigridOptions options;
  if (context().rank() == 0) {
    options.progress = [](const SetupProgress&) { throw std::logic_error("enough"); };
  }
  EXPECT_THAT([&] { Multigrid(d, options); },
              testing::ThrowsMessage<std::exception>(testing::HasSubstr(
                  context().rank() == 0 ? "enough" : "progress callback of rank 0")));
}

TEST_P(Multigrids, ASmootherInSixteenBitsNeedsHardlyMoreIterationsAtAnyScale) {
  const Lattice lattice(context(), {4, 2, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const WilsonTwins d = wilson_twins(lattice, {.mass = -0.1, .csw = 1});
  const auto solver = [&](bool half) {
    return Multigrid(d.ours,
                     {.coarsenings = {{.vectors = 4, .smoothing_steps = 4}}, .half_smoother = half})
        .solver({.tolerance = 1e-13, .sources = 2});
  };
  const Solver in_half = solver(true);
  const int iterations = solve_and_check(in_half, d.plain, 1e-13);
  EXPECT_LE(iterations, 1.15 * solve_and_check(solver(false), d.plain, 1e-13));

  const Vector b(lattice, in_half.shape());
  set_value(b, {}, 0, 1e-200, 0);
  set_value(b, {}, 5, 1e200, 1);
  const SolveReport report = in_half.solve(Vector(lattice, b.shape()), b);
  EXPECT_EQ(report.status, SolveStatus::converged);
  EXPECT_LE(report.iterations, 1.3 * iterations);
}

TEST_P(Multigrids, ASolveGoesOnInF32WhereSixteenBitsOverflow) {
  const Lattice lattice(context(), {4, 2, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const auto iterations = [&](double size) { // which leaves the Schur operator as it is
    const reference::Field links = [size, plain = rough_gauge(lattice)](std::int64_t i) {
      return size * plain(i);
    };
    WilsonOperator d(lattice, {.mass = 3.8 * size - 4});
    d.set_links(source_of(links, lattice.extents()));
    const Multigrid multigrid(d, {.coarsenings = {{.vectors = 4}}, .half_smoother = true});
    return solve_and_check(multigrid.solver({.sources = 2}), {lattice.extents(), links, d.mass()});
  };
  const int usual = iterations(1);
  EXPECT_THAT(iterations(1e6), testing::AllOf(testing::Gt(usual), testing::Lt(usual + 25)));
}

TEST_P(Multigrids, ASolveGoesOnWhereItsPolynomialNoLongerSmooths) {
  const Lattice lattice(context(), {4, 2, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  WilsonTwins d = wilson_twins(lattice, {.mass = 0.1});
  const Multigrid multigrid(d.ours, {.coarsenings = {{.vectors = 4, .smoothing_steps = 10}}});
  const Solver solver = multigrid.solver({.basis = 4, .sources = 2});
  // This takes the Schur operator's eigenvalues far past 2.
  d.plain.links = [plain = d.plain.links](std::int64_t i) {
    return reference::Complex(0, 1.6) * plain(i);
  };
  d.ours.set_links(source_of(d.plain.links, lattice.extents()));
  EXPECT_LT(solve_and_check(solver, d.plain), 40);
}

TEST_P(Multigrids, ASolverKeepsLittleInF64) {
  const Lattice lattice(context(), {8, 8, 4, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const WilsonTwins d = wilson_twins(lattice, {.mass = 0.1, .form = Form::fused});
  const Multigrid multigrid(
      d.ours, {.coarsenings = {{.block = {4, 4, 2, 2}, .vectors = 2, .smoothing_steps = 1}},
               .half_smoother = false});
  constexpr int sources = 12;
  const SolverOptions options{.max_iterations = 10, .basis = 4, .sources = sources};
  const Solver first = multigrid.solver(options); // which also makes the operators' own vectors
  const std::int64_t before = context().counters().device_bytes;
  const Solver second = multigrid.solver(options);
  const std::int64_t vector = volume(lattice.local_box().extents) * 12 * sources * 16;
  EXPECT_LT(context().counters().device_bytes - before, 4.5 * static_cast<double>(vector));
}

TEST_P(Multigrids, AdaptivePassesImproveTheVectors) {
  if (ranks() > 2) {
    GTEST_SKIP() << "its lattice has two blocks a side";
  }
  const WilsonTwins d = wilson_twins(Lattice(context(), {4, 4, 4, 4}), light);
  const auto iterations = [&](int passes) {
    const Coarsening level{.vectors = 12, .setup_passes = passes, .smoothing_steps = 2};
    return solve_and_check(Multigrid(d.ours, {.coarsenings = {level}}).solver({.sources = 2}),
                           d.plain);
  };
  EXPECT_LT(iterations(4), 0.8 * iterations(1));
}

TEST_P(Multigrids, EachLevelIsTheGalerkinOperatorOfTheOneAbove) {
  const Lattice lattice(context(), {4, 4, 4, 4 * ranks()}, {.grid = Extents{1, 2, 1, ranks()}});
  WilsonTwins d = wilson_twins(lattice, light);
  Multigrid multigrid(d.ours,
                      {.coarsenings = {{.vectors = 4}, {.vectors = 6}}, .links = Precision::f32});
  const Solver solver = multigrid.solver({.sources = 2});
  d.ours.set_mass(d.plain.mass = 0.3);
  solve_and_check(solver, d.plain); // with the old coarse levels
  multigrid.update();
  solve_and_check(solver, d.plain);

  ASSERT_EQ(multigrid.coarse_levels().size(), 2U);
  const WilsonOperator single = d.ours.in_f32();
  const LinearOperator* above = &single;
  for (const auto& [chosen, p, coarse] : multigrid.coarse_levels()) {
    const std::vector<Vector> fine = random_vectors(above->lattice(), above->shape(), 2, 1);
    const std::vector<Vector> v = random_vectors(coarse.lattice(), coarse.shape(), 4, 1);
    Program program(context());
    p.record_prolong(program, fine[0], v[0]);
    p.record_restrict(program, v[1], fine[0]);
    above->record(program, fine[1], fine[0]);
    p.record_restrict(program, v[2], fine[1]);
    coarse.record(program, v[3], v[0]);
    program.launch();
    EXPECT_LT(relative_error(gathered(v[1]), gathered(v[0])), 1e-6);
    EXPECT_LT(relative_error(gathered(v[3]), gathered(v[2])), 2e-6);
    EXPECT_TRUE(coarse.is_symmetric());
    above = &coarse;
  }
}

TEST_P(Multigrids, OddExtentsAndOtherPrecisionsAreSolvedToo) {
  const MultigridOptions few{.coarsenings = {{.vectors = 4, .setup_passes = 2}}};
  const WilsonTwins odd = wilson_twins(Lattice(context(), {3, 2, 6, 2 * ranks()}), {.mass = -0.2});
  solve_and_check(Multigrid(odd.ours, few).solver({.sources = 2}), odd.plain);

  const WilsonTwins single = wilson_twins(
      Lattice(context(), {4, 2, 2, 2 * ranks()}, {.self_halo = true}),
      {.mass = -0.2, .csw = 1, .precision = Precision::f32, .f32_halo = Precision::f32});
  MultigridOptions coarsest = few;
  coarsest.links = Precision::i8;
  const Multigrid fixed(single.ours, coarsest);
  solve_and_check(fixed.solver({.tolerance = 1e-5, .sources = 2}), single.plain, 1e-5);
  EXPECT_EQ(fixed.coarse_levels()[0].coarse.options().halo, Precision::i16);
  coarsest.links = Precision::f32;
  EXPECT_EQ(Multigrid(single.ours, coarsest).coarse_levels()[0].coarse.options().halo,
            Precision::f32);
}

TEST_P(Multigrids, TrivialOperatorsAndZeroSourcesAreSolved) {
  const Lattice lattice(context(), {4, 2, 2, 2 * ranks()});
  const reference::Field unit = reference::random_gauge(1, 0);
  const reference::Field none = [](std::int64_t) { return 0.0; };
  for (const auto& [links, mass] : {std::pair(unit, 0.0), {none, 0.0}, {unit, 1e6}}) {
    WilsonOperator d(lattice, {.mass = mass, .csw = 1});
    d.set_links(source_of(links, lattice.extents()));
    const Solver solver = Multigrid(d, {.coarsenings = {{.vectors = 10}}}).solver({.sources = 2});
    solve_and_check(solver, {lattice.extents(), links, mass, 1});
    const Vector x(lattice, solver.shape());
    const Vector b(lattice, solver.shape());
    set_value(b, {}, 0, 1e-200, 1);
    EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged);
    EXPECT_EQ(solver.reports()[0].iterations, 0);
    EXPECT_EQ(norms(x)[0], 0);
  }
}

TEST_P(Multigrids, ASolveRepeatsItsBits) {
  const Context fixed = context_with({.tuning = {.measure = false}});
  const Lattice lattice(fixed, {4, 4, 2, 4 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const WilsonTwins d = wilson_twins(lattice, {.mass = 0.2});
  const Vector b = vector_of(lattice, {12}, random_field(1));
  const Vector x(lattice, b.shape());
  std::vector<Values> solutions;
  for (const std::uint32_t seed : {1, 1, 2}) {
    const Multigrid multigrid(d.ours,
                              {.coarsenings = {{.vectors = 4}, {.vectors = 2}}, .seed = seed});
    multigrid.solver().solve(x, b);
    solutions.push_back(gathered(x));
  }
  EXPECT_EQ(solutions[0], solutions[1]);
  EXPECT_NE(solutions[0], solutions[2]);
}

TEST_P(CapturedMultigrids, ASolveIsOneGraphLaunchThroughMpiToo) {
  const Context by_mpi = context_with({.tuning = {.disable = {Policy::peer}}});
  const Lattice lattice(by_mpi, {4, 4, 2, 4 * ranks()}, {.self_halo = true});
  const WilsonTwins d = wilson_twins(lattice, {.mass = 0.2});
  const Solver solver =
      Multigrid(d.ours, {.coarsenings = {{.vectors = 4}, {.vectors = 2}}}).solver({.sources = 2});
  const std::int64_t before = by_mpi.counters().graph_launches;
  solve_and_check(solver, d.plain);
  EXPECT_EQ(by_mpi.counters().graph_launches, before + 1);
}

TEST_P(Multigrids, DefaultsFitTheLatticeAndItsGrid) {
  using Blocks = std::vector<Extents>;
  const auto blocks = [&](Extents extents, Extents grid, const MultigridOptions& options = {}) {
    extents[3] *= ranks();
    grid[3] *= ranks();
    Blocks all;
    for (const Coarsening& level :
         detail::plan_multigrid({Lattice(context(), extents, {.grid = grid}), 12, true}, options)
             .levels) {
      all.push_back(level.block);
      EXPECT_GE(level.vectors, 2);
    }
    return all;
  };
  const Extents whole{1, 1, 1, 1};
  EXPECT_EQ(blocks({32, 32, 32, 32}, whole), (Blocks{{4, 4, 4, 4}, {2, 2, 2, 2}}));
  EXPECT_EQ(blocks({48, 48, 48, 96}, {2, 2, 4, 4})[0], (Extents{4, 4, 4, 4}));
  EXPECT_EQ(blocks({8, 12, 20, 16}, {4, 2, 1, 1}), (Blocks{{2, 2, 5, 4}}));
  EXPECT_THAT(message_of([&] { blocks({48, 48, 48, 48}, whole); }), HasSubstr("a finer grid"));
  EXPECT_EQ(blocks({1, 3, 37, 16}, whole), (Blocks{{1, 3, 1, 4}}));
  EXPECT_EQ(blocks({8, 8, 8, 16}, whole, {.levels = 3, .coarsenings = {{.block = {4, 0, 0, 2}}}}),
            (Blocks{{4, 2, 2, 2}, {2, 2, 2, 2}}));
}

TEST_P(Multigrids, BadOptionsAreRefusedBeforeAnyWork) {
  WilsonOperator d(Lattice(context(), {4, 4, 4, 2 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}}));
  const std::int64_t allocations = context().counters().allocations;
  const auto refusal = [&](const MultigridOptions& options) {
    return message_of([&] { Multigrid(d, options); });
  };
  EXPECT_THAT(refusal({.levels = 1}), HasSubstr("from 2 to 4"));
  EXPECT_THAT(refusal({.levels = 2, .coarsenings = {{}, {}}}), HasSubstr("at most 1"));
  EXPECT_THAT(refusal({.links = Precision::f64}), HasSubstr("not f64"));
  EXPECT_THAT(refusal({.coarsenings = {{}, {.block = {4, 1, 1, 1}}}}), HasSubstr("extents 2,2,2,"));
  EXPECT_THAT(refusal({.coarsenings = {{.block = {-2, 2, 2, 2}}}}), HasSubstr("does not divide"));
  EXPECT_THAT(refusal({.coarsenings = {{.vectors = 7}}}), HasSubstr("7 vectors"));
  EXPECT_THAT(refusal({.coarsenings = {{.setup_passes = -1}}}), HasSubstr("setup_passes"));
  EXPECT_THAT(refusal({.coarsenings = {{.smoothing_steps = 33}}}), HasSubstr("smoothing_steps"));
  EXPECT_THAT(refusal({.coarsenings = {{.tolerance = NAN}}}), HasSubstr("tolerance"));
  EXPECT_THAT(refusal({.coarsenings = {{.max_iterations = -1}}}), HasSubstr("max_iterations"));
  EXPECT_THAT(refusal({.deflate = -1}), HasSubstr("deflate is -1"));
  EXPECT_THAT(refusal({.deflate = 257}), HasSubstr("from 0 to 256"));
  EXPECT_THAT(refusal({}), HasSubstr("no links"));
  EXPECT_EQ(context().counters().allocations, allocations);
  d.set_links(source_of(rough_gauge(d.lattice()), d.lattice().extents()));
  const Multigrid multigrid(d, {.coarsenings = {{.vectors = 2, .setup_passes = 1}}});
  EXPECT_THAT(message_of([&] { std::ignore = multigrid.solver({.method = Method::mr}); }),
              HasSubstr("sets the method"));
  EXPECT_THAT(message_of([&] { std::ignore = multigrid.solver({.deflate = 1}); }),
              HasSubstr("among its own options"));
}

TEST_P(Multigrids, AnIterationTakesAtMostTwelveFineApplicationsAndNoSumInItsSmoother) {
  if (ranks() > 1) {
    GTEST_SKIP() << "it counts the kernels of a single domain";
  }
  WilsonOperator d(Lattice(context(), {4, 4, 4, 4}));
  d.set_links(source_of(rough_gauge(d.lattice()), d.lattice().extents()));
  const Multigrid multigrid(
      d, {.coarsenings = {{.vectors = 2, .setup_passes = 1}}, .coarsest = Coarsest::krylov});
  const std::vector<Vector> v = random_vectors(d.lattice(), d.shape(), 2, 1);
  const auto flops_of = [](const detail::Node& node) {
    const auto* codelet = std::get_if<Codelet>(&node.work);
    return codelet != nullptr && codelet->name == "fused" ? codelet->flops : 0;
  };
  Program one(context());
  d.record(one, v[0].view(Parity::even), v[1], {.terms = Terms::hop});
  const double half = flops_of(detail::recorder_of(one).dag().nodes().front());

  Program program(context());
  multigrid.solver({.fixed_steps = 1}).record(program, v[0], v[1]);
  const auto kernels_in = [&](const detail::Dag& dag) {
    return std::ranges::count(dag.nodes(), half, flops_of);
  };
  const auto loops_in = [](const detail::Dag& dag) {
    std::vector<const detail::Dag*> bodies;
    for (const detail::Node& node : dag.nodes()) {
      if (const auto* loop = std::get_if<detail::Loop>(&node.work)) {
        bodies.push_back(loop->body.get());
      }
    }
    return bodies;
  };
  const detail::Dag& iteration = *loops_in(detail::recorder_of(program).dag()).at(0);
  const detail::Dag& smoother = *loops_in(iteration).at(1); // after the coarse solve's
  for (const detail::Node& node : smoother.nodes()) {
    EXPECT_THAT(std::get<Codelet>(node.work).name, testing::AnyOf("fused", "axpy", "measure"));
  }
  const std::int64_t halves = kernels_in(iteration) + kernels_in(smoother);
  EXPECT_EQ(halves, 2 * (multigrid.coarse_levels()[0].coarsening.smoothing_steps + 1));
  EXPECT_LE(halves, 2 * 12);
}

/// DDalphaAMG's counts on its own configuration, with the same blocks and vectors.
TEST_P(MultigridQuality, TakesNoMoreIterationsThanDDalphaAMG) {
  const std::filesystem::path path = shared_data("gauge/b6.0_8x8x8x8.ddalphaamg");
  if (!std::filesystem::exists(path)) {
    GTEST_SKIP() << path << " is absent";
  }
  if (ranks() > 1) {
    GTEST_SKIP() << "one rank is enough for so long a test";
  }
  const GaugeFile file = open_gauge(context(), path);
  const Lattice lattice(context(), file.extents);
  WilsonOperator d(lattice, {.csw = 1});
  d.set_links(file.links);
  // What is all ones in DDalphaAMG's gamma basis.
  const Vector b = vector_of(
      lattice, {12}, [](std::int64_t i) { return std::array{-1.0, 0.0, 1.0, 0.0}[i % 12 / 3]; });
  const Vector x(lattice, b.shape());
  for (const auto& [mass, theirs] : {std::pair(-0.3, 10), {-0.5, 11}, {-0.57, 12}}) {
    d.set_mass(mass);
    const Multigrid multigrid(
        d, {.levels = 2, .coarsenings = {{.block = {2, 2, 2, 2}, .vectors = 24}}});
    const SolveReport report = multigrid.solver().solve(x, b);
    EXPECT_EQ(report.status, SolveStatus::converged);
    EXPECT_LE(report.iterations, theirs);
    std::cout << "mass " << mass << ": " << report.iterations << " iterations\n";
  }
}

} // namespace
} // namespace halograph::test
