// Reductions past `few_domains`, which ranks merge along a tree.

#include "support/mpi_spy.hpp"
#include "support/systems.hpp"

#include <bit>

namespace halograph::test {
namespace {

HALOGRAPH_SUITE_ON_TARGETS(ManyDomains);

/// 1024 domains, or about as many that the ranks can share.
Extents thousand_domains(int ranks) {
  const int t = 16 % ranks == 0 ? 16 : 16 / ranks * ranks;
  return {4, 4, 4, t};
}

Context alone_like(const Context& context) {
  return Context(MPI_COMM_SELF, {.backend = context.backend(), .executor = context.executor()});
}

/// Two dots, the same reproducibly, and a maximum; by single calls and then by a program.
Values reductions_in(const Context& context, const Extents& grid) {
  const Lattice lattice(context, {2 * grid[0], grid[1], grid[2], grid[3]}, {.grid = grid});
  const auto v = random_vectors(lattice, {.n = 2}, 2, 1);
  const std::span x(v.data(), 1);
  Values all = block_dot(x, v);
  std::ranges::copy(block_dot(x, v, {.reproducible = true}), std::back_inserter(all));
  all.emplace_back(maximum(v[0]));
  EXPECT_LE(reference::relative_error({all[0], all[1]}, {all[2], all[3]}), 1e-15);

  Values recorded(all.size());
  const Buffer results(context, std::span(recorded).size_bytes());
  Program program(context);
  record_block_dot(program, results.slice(0, 32), x, v);
  record_block_dot(program, results.slice(32, 32), x, v, {.reproducible = true});
  record_maximum(program, results.slice(64, 16), v[0]);
  program.launch();
  results.read(std::span(recorded));
  EXPECT_EQ(recorded, all);
  return all;
}

TEST_P(ManyDomains, AThousandSumToTheSameBitsOnAnyNumberOfRanks) {
  const Extents grid = thousand_domains(ranks());
  const Values expected = reductions_in(alone_like(context()), grid);
  for (const Policy policy : {Policy::basic, Policy::peer}) {
    if (policy == Policy::basic || ranks() > 1) {
      EXPECT_EQ(reductions_in(context_with({.tuning = {.force = policy}}), grid), expected);
    }
  }
}

TEST_P(ManyDomains, ARanksMessagesGrowWithTheLogarithmOfTheRanksAndNotWithTheDomains) {
  const Extents grid = thousand_domains(ranks());
  const Lattice lattice(context_with({.tuning = {.force = Policy::basic}}), grid, {.grid = grid});
  const Vector x = random_vectors(lattice, {.n = 2}, 1, 1)[0];
  const MpiSpy spy;
  EXPECT_GT(dot(x, x).real(), 0);
  const std::vector<MpiCall> calls = MpiSpy::calls();
  EXPECT_EQ(calls.empty(), ranks() == 1);
  EXPECT_LE(calls.size(), 2U * std::bit_width(static_cast<unsigned>(ranks())));
  for (const MpiCall& call : calls) {
    EXPECT_EQ(call.bytes.size(), 64U);
  }
}

TEST_P(ManyDomains, ASolveGivesTheSameBitsOnAnyNumberOfRanks) {
  const Extents grid{1, 2, (16 + ranks()) / ranks(), ranks()}; // just past the few
  const auto solution_in = [&](const Context& context) {
    const Lattice lattice(context, {2, 2, grid[2], grid[3]}, {.grid = grid});
    const Twins m = shifted_twins(lattice, {.n = 2}, 8);
    const auto v = random_vectors(lattice, m.ours.shape(), 2, 1);
    EXPECT_EQ(Solver(m.ours, {.tolerance = 1e-3}).solve(v[0], v[1]).status, SolveStatus::converged);
    EXPECT_LE(plain_residual(m.plain, v[0], v[1]), 1e-3);
    return gathered(v[0]);
  };
  EXPECT_EQ(solution_in(context_with({.tuning = {.force = Policy::zero_copy}})),
            solution_in(alone_like(context())));
}

} // namespace
} // namespace halograph::test
