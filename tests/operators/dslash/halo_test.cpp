// Halos and all-reduces under every policy, with slow neighbours, and on several GPUs.

#include "graph/transport/policies.hpp"
#include "graph/util/environment.hpp"
#include "support/delay.hpp"
#include "support/systems.hpp"

#include <random>
#include <thread>

namespace halograph::test {
namespace {

using namespace std::chrono_literals;

HALOGRAPH_SUITE_ON_TARGETS(Halos);
HALOGRAPH_SUITE_ON_POLICIES(HalosByPolicy);
HALOGRAPH_SUITE_ON(HalosOnCpus, Target::cpu);
HALOGRAPH_SUITE_ON(HalosCaptured, Target::cuda_captured);

/// Four domains a rank, with odd extents among theirs.
Lattice halo_lattice(const Context& context) {
  return {context,
          {2, 6, 2, 2 * context.size()},
          {.grid = Extents{1, 2, 2, context.size()}, .self_halo = true}};
}

/// Nine applications in replays of three. `hold_up` may add delays before each.
Values chain(const Context& context, const CoarseOptions& options,
             const std::function<void(Program&, const Vector&)>& hold_up = {}) {
  const Twins m = random_twins(halo_lattice(context), options, 0.2);
  const auto v = random_vectors(m.ours.lattice(), m.ours.shape(), 3, 1);
  Program program(context);
  for (std::size_t i = 0; i < 3; ++i) {
    if (hold_up) {
      hold_up(program, v[i]);
    }
    m.ours.record(program, v[(i + 1) % 3], v[i]);
  }
  for (int replay = 0; replay < 3; ++replay) {
    program.launch();
  }
  return gathered(v[0]);
}

struct Solved {
  Values x;
  std::int64_t launches;
};

Solved solved(const Context& context, SolverOptions options = {}) {
  const Twins m = shifted_twins(halo_lattice(context), {.n = 4}, 2.5);
  const Vector b = random_vectors(m.ours.lattice(), m.ours.shape(), 1, 1)[0];
  const Vector x(b.lattice(), b.shape());
  options.tolerance = 1e-6;
  options.basis = 4;
  const Solver solver(m.ours, SchurOperator(m.ours), options);
  const std::int64_t before = context.counters().graph_launches;
  EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged);
  const std::int64_t launches = context.counters().graph_launches - before;
  const Extents walls = options.domain_local ? b.lattice().grid() : Extents{1, 1, 1, 1};
  EXPECT_LT(plain_residual(m.plain, x, b, {.walls = walls}), 1.001e-6);
  return {gathered(x), launches};
}

TEST_P(HalosByPolicy, IsUsedWhenForcedAndGivesTheSameBitsInEveryPrecision) {
  const Context context = forced();
  const Context other = baseline();
  for (int i = 0; i < 6; ++i) {
    const CoarseOptions options{.n = 6,
                                .precision = i % 4 == 0 ? Precision::f64 : Precision::f32,
                                .halo = static_cast<Precision>(i % 4),
                                .form = forms[i % 3]};
    const Twins m = random_twins(halo_lattice(context), options);
    EXPECT_EQ(m.ours.route().policy, policy());
    EXPECT_EQ(m.ours.route().form, options.form);
    EXPECT_LE(application_error(m, {.dagger = true}, Parity::odd), tolerance_of(options));
    EXPECT_EQ(chain(context, options), chain(other, options)) << i;
  }
}

TEST_P(HalosOnCpus, EveryFormGivesTheSameBits) {
  for (const Form form : forms) {
    EXPECT_EQ(chain(context(), {.n = 12, .form = form}), chain(context(), {.n = 12}));
  }
}

TEST_P(HalosByPolicy, SlowDomainsAndRanksChangeNoBit) {
  const Context context = forced();
  std::mt19937 random(static_cast<unsigned>(context.rank()));
  const auto at_random = [&](Program& program, const Vector& input) {
    for (const Buffer& domain : input.buffers()) {
      program.add(delay_codelet(domain, random() % 4 * 300us));
    }
  };
  const auto the_last = [&](Program& program, const Vector& input) {
    program.add(delay_codelet(input.buffers().back(), context.rank() == ranks() - 1 ? 3ms : 0ms));
  };
  for (const Form form : {Form::fused, Form::split_by_dimension}) {
    const Values calm = chain(context, {.n = 4, .form = form});
    EXPECT_EQ(chain(context, {.n = 4, .form = form}, at_random), calm);
    EXPECT_EQ(chain(context, {.n = 4, .form = form}, the_last), calm);
  }
}

TEST_P(Halos, TwoLatticesInTwoContextsAndPrecisionsInterleave) {
  const std::array contexts{context_with({.tuning = {.force = Policy::peer}}),
                            context_with({.tuning = {.force = Policy::peer}})};
  const std::array<CoarseOptions, 2> options{
      {{.n = 4}, {.n = 6, .precision = Precision::f32, .halo = Precision::i8}}};
  std::vector<CoarseOperator> operators;
  std::vector<std::vector<Vector>> vectors;
  for (std::size_t k = 0; k < 2; ++k) {
    operators.push_back(random_twins(halo_lattice(contexts[k]), options[k], 0.2).ours);
    vectors.push_back(random_vectors(operators[k].lattice(), operators[k].shape(), 3, 1));
  }
  for (std::size_t i = 0; i < 9; ++i) {
    for (std::size_t k = 0; k < 2; ++k) {
      operators[k].apply(vectors[k][(i + 1) % 3], vectors[k][i % 3]);
    }
  }
  for (std::size_t k = 0; k < 2; ++k) {
    EXPECT_EQ(gathered(vectors[k][0]), chain(context(), options[k]));
  }
}

TEST_P(HalosByPolicy, ThreadsSolveInAContextEachAtOnce) {
  if (ranks() > 1 && target() != Target::cpu && policy() == Policy::peer) {
    GTEST_SKIP() << "between GPUs, peer needs the ranks to call their contexts in the same order";
  }
  const std::array contexts{forced(), forced()};
  const auto solve_in = [](const Context& context, std::chrono::milliseconds late) {
    const CoarseOperator m = shifted_twins(halo_lattice(context), {.n = 4}, 2.5).ours;
    const auto v = random_vectors(m.lattice(), m.shape(), 3, 1);
    const Solver solver(m, {.tolerance = 1e-4});
    std::this_thread::sleep_for(late);
    m.apply(v[1], v[0]);
    EXPECT_EQ(solver.solve(v[2], v[1]).status, SolveStatus::converged);
    axpy(-1, v[0], v[2]);
    EXPECT_LE(norm(v[2]), 1e-3 * norm(v[0]));
  };
  // Neighbours begin with different ones.
  const int rank = contexts[0].rank();
  const std::jthread first(solve_in, contexts[0], rank % 2 * 50ms);
  solve_in(contexts[1], (1 - rank % 2) * 50ms);
}

TEST_P(HalosByPolicy, ASolveGivesTheSameBits) {
  const auto [x, launches] = solved(forced());
  EXPECT_EQ(x, solved(baseline()).x);
  EXPECT_EQ(launches == 1, target() == Target::cuda_captured && !detail::is_gdr(policy()))
      << launches;
}

TEST_P(Halos, PeerReachesItsOwnRankAndThenNeedsNoFallback) {
  const Context alone(MPI_COMM_SELF,
                      {.backend = context().backend(),
                       .executor = context().executor(),
                       .tuning = {.force = Policy::peer, .enable = {Policy::basic}}});
  EXPECT_TRUE(alone.reaches(0));
  EXPECT_EQ(CoarseOperator(halo_lattice(alone), {.n = 2}).route().fallback, std::nullopt);
}

TEST_P(Halos, PeerFallsBackOnMpiBetweenNodes) {
  if (ranks() == 1) {
    GTEST_SKIP() << "it takes two ranks";
  }
  const auto is_here = [](int rank) { return rank < ranks() / 2; };
  detail::EnvironmentDefaults environment;
  environment.force("HALOGRAPH_NODE", is_here(context().rank()) ? "here" : "there");
  for (const Policy fallback : {Policy::basic, Policy::zero_copy}) {
    const Context apart = context_with({.tuning = {.force = Policy::peer, .enable = {fallback}}});
    for (int rank = 0; rank < ranks(); ++rank) {
      EXPECT_EQ(apart.reaches(rank), is_here(rank) == is_here(apart.rank()));
    }
    EXPECT_EQ(CoarseOperator(halo_lattice(apart), {.n = 2}).route().fallback, fallback);
    for (const Form form : forms) {
      EXPECT_EQ(chain(apart, {.n = 4, .form = form}), chain(context(), {.n = 4, .form = form}));
    }
    const auto [x, launches] = solved(apart);
    EXPECT_EQ(x, solved(context()).x);
    EXPECT_EQ(launches, GetParam() == Target::cuda_captured ? 1 : 0);
  }
}

TEST_P(Halos, EachSubCommunicatorSolvesItsOwnSystem) {
  const int half = context().rank() % 2;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, half, 0, &comm);
  for (const Policy policy : {Policy::peer, Policy::basic}) {
    const Context own(comm, {.backend = context().backend(),
                             .executor = context().executor(),
                             .tuning = {.force = policy}});
    const Lattice lattice(own, {2, 2, 2 + 2 * half, 4}, {.self_halo = true});
    const CoarseOperator m = shifted_twins(lattice, {.n = 4 + 2 * half}, 2.5).ours;
    const auto v = random_vectors(lattice, m.shape(), 3, 1);
    m.apply(v[1], v[0]);
    EXPECT_EQ(Solver(m, {.tolerance = 1e-7}).solve(v[2], v[1]).status, SolveStatus::converged);
    axpy(-1, v[0], v[2]);
    EXPECT_LE(norm(v[2]), 1e-6 * norm(v[0]));
  }
  MPI_Comm_free(&comm);
}

TEST_P(Halos, RanksThatAreGivenDifferentArgumentsAreToldSo) {
  if (ranks() == 1) {
    GTEST_SKIP() << "it takes two ranks";
  }
  const int odd = context().rank() == ranks() - 1 ? 1 : 0;
  const Lattice lattice = halo_lattice(context());
  CoarseOperator m(lattice, {.n = 2});
  const auto expect_told = [](const std::string& words, const auto& action) {
    EXPECT_THAT(message_of(action), HasSubstr("the ranks were given different " + words));
  };
  expect_told("options", [&] { return context_with({.tuning = {.force = all_policies[odd]}}); });
  expect_told("lattices: rank 0 has '2,2,2,6, grid auto', and rank " + std::to_string(ranks() - 1) +
                  " has '4,2,2,6",
              [&] { return Lattice(context(), {2 + 2 * odd, 2, 2, 6}); });
  expect_told("vectors", [&] { return Vector(lattice, {.n = 2 + odd}); });
  expect_told("operators", [&] { return CoarseOperator(lattice, {.n = 2, .form = forms[odd]}); });
  expect_told("values of kappa", [&] { m.set_kappa(1 + odd * 1e-15); });
  expect_told("solvers", [&] { return Solver(m, {.basis = 4 + odd}); });
  expect_told("tolerances", [&] { return Solver(m, {.tolerance = 0.1 * odd}); });
}

TEST_P(HalosOnCpus, ASecondGpuIsRefused) {
  EXPECT_THAT(message_of([] { return context_with({.gpus = 2}); }), HasSubstr("takes no GPUs"));
}

TEST_P(HalosByPolicy, SeveralGpusOfARankGiveTheSameBits) {
  if (target() == Target::cpu) {
    GTEST_SKIP() << "the cpu backend takes no GPUs";
  }
  const auto slow = [](Program& program, const Vector& input) {
    program.add(delay_codelet(input.buffers().back(), 1ms));
  };
  const Context& one = context_for(target());
  const int count = policy() == Policy::peer ? 3 : 2;
  const Context several = forced({.gpu_ids = test_gpus(count)});
  EXPECT_EQ(volume(Lattice(several, {6, 6, 6, 6}).grid()), count * ranks());
  for (const Form form : forms) {
    EXPECT_EQ(chain(several, {.n = 4, .form = form}, slow), chain(one, {.n = 4, .form = form}));
  }
  EXPECT_EQ(solved(several).x, solved(one).x);
}

TEST_P(Halos, SeveralGpusOfARankGiveTheSameBitsWithEveryMethod) {
  if (GetParam() == Target::cpu) {
    GTEST_SKIP() << "the cpu backend takes no GPUs";
  }
  const Context two = context_with({.gpu_ids = test_gpus(2)});
  for (const Method method : general_methods) {
    const SolverOptions options{.method = method, .domain_local = method == Method::mr};
    EXPECT_EQ(solved(two, options).x, solved(context(), options).x) << name_of(method);
  }
}

TEST_P(HalosCaptured, SeveralGpusOfARankSolveInOneLaunchEach) {
  for (const Policy policy : {Policy::peer, Policy::basic}) {
    const Context two = context_with({.gpu_ids = test_gpus(2), .tuning = {.force = policy}});
    EXPECT_EQ(two.reaches((two.rank() + 1) % ranks()), policy == Policy::peer);
    EXPECT_EQ(solved(two).launches, 2);
  }
}

} // namespace
} // namespace halograph::test
