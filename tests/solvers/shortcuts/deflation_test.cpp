#include "solvers/shortcuts/low_modes.hpp"
#include "support/systems.hpp"

namespace halograph::test {
namespace {

class Deflations : public SolverTest {
protected:
  static constexpr int modes = 4;

  /// It is not symmetric, and has so many eigenvalues near zero.
  static Twins light(double kappa) {
    const Lattice lattice(context(), {4, 2, 2, 6}, {.grid = Extents{2, 1, 1, ranks()}});
    return laplacian_twins(lattice, {.n = modes, .kappa = kappa}, 0.05);
  }

  void SetUp() override {
    SolverTest::SetUp();
    if (!IsSkipped() && 6 % ranks() != 0) {
      GTEST_SKIP() << "its lattice has six time slices";
    }
  }

  static int steps(const Solver& solver, const Twins& m) {
    const Vector b =
        stack_of(solver.lattice(), solver.shape(), uneven_fields(solver.shape().sources, 1));
    const Vector x(b.lattice(), b.shape());
    EXPECT_EQ(solver.solve(x, b).status, SolveStatus::converged);
    EXPECT_LT(plain_residual(m.plain, source_in(x, 0), source_in(b, 0)), 1.01e-10);
    return solver.reports()[0].iterations;
  }
};
INSTANTIATE_TEST_SUITE_P(, Deflations, every_target(), testing::PrintToStringParamName());

TEST_P(Deflations, EveryMethodTakesFewerSteps) {
  const Twins m = light(0.985);
  const SchurOperator schur(m.ours);
  for (const Method method : general_methods) {
    SCOPED_TRACE(name_of(method));
    const auto with = [&](int deflate) {
      return steps(Solver(m.ours, schur, {.method = method, .basis = 4, .deflate = deflate}), m);
    };
    EXPECT_LT(with(modes), 0.7 * with(0));
  }
}

TEST_P(Deflations, ModesAcrossZeroAreSolvedForAsADenseSolveDoes) {
  const Twins m = light(1);
  const Vector b = stack_of(m.ours.lattice(), m.ours.shape(), uneven_fields(3, 1));
  const Vector x(b.lattice(), b.shape());
  SolverOptions options{.tolerance = 1e-12, .max_iterations = 200, .basis = 4, .sources = 3};
  EXPECT_NE(Solver(m.ours, options).solve(x, b).status, SolveStatus::converged);
  options.deflate = modes;
  EXPECT_EQ(Solver(m.ours, options).solve(x, b).status, SolveStatus::converged);
  EXPECT_LT(dense_error(m.plain, x, b), 1e-8);
}

TEST_P(Deflations, TheModesOutliveAChangeOfMassOrTwistAndFollowNewLinks) {
  Twins m = light(0.99);
  const Solver solver(m.ours, SchurOperator(m.ours), {.basis = 4, .sources = 2, .deflate = modes});
  const auto allocations_for = [&](const std::function<void()>& change) {
    change();
    const Counters before = context().counters();
    EXPECT_LT(steps(solver, m), 45);
    const Counters after = context().counters();
    return after.allocations - before.allocations;
  };
  std::ignore = allocations_for([] {});
  const std::int64_t for_nothing = allocations_for([] {});
  const std::int64_t for_kappa = allocations_for([&] { m.ours.set_kappa(m.plain.kappa = 1.02); });
  EXPECT_GT(for_kappa, for_nothing);
  EXPECT_EQ(allocations_for([&] { m.ours.set_twisted_mass(m.plain.twisted_mass = 0.01); }),
            for_kappa);
  EXPECT_EQ(allocations_for([] {}), for_nothing);

  // This turns the sign of the modes on every other slice in x.
  m.plain.links = [links = m.plain.links](std::int64_t i) {
    return (i / (modes * modes) % 4 == 0 ? -1.0 : 1.0) * links(i);
  };
  const Extents& extents = m.ours.lattice().extents();
  EXPECT_GT(allocations_for([&] {
              m.ours.set_links(source_of(m.plain.links, extents),
                               source_of(m.plain.clover, extents));
            }),
            for_kappa);
}

TEST_P(Deflations, AZeroModeAndAMixtureOfModesAreLeftAlone) {
  // A multiplies the two numbers of a site by i and -i, and on the first site by 0 and 1.
  const Twins m = twins_of(
      whole(), {.n = 2}, [](std::int64_t) { return 0.0; },
      [](std::int64_t i) {
        using reference::Complex;
        return (i < 4 ? std::array<Complex, 4>{0, 0, 0, 1}
                      : std::array<Complex, 4>{Complex(0, 2), 0, 0, Complex(0, -2)})[i % 4];
      });
  const auto unit = [&](const std::vector<std::int64_t>& places) {
    return vector_of(m.ours.lattice(), m.ours.shape(), [places](std::int64_t i) {
      return 1.0 * static_cast<double>(std::ranges::count(places, i));
    });
  };
  const std::vector u{unit({0}), unit({2, 3}), unit({1})};
  const std::vector c{unit({}), unit({}), unit({})};
  const auto kept = [&] {
    return std::ranges::count_if(c, [](const Vector& each) { return norm(each) > 1e-6; });
  };
  detail::orthonormalise_images(m.ours, u, c);
  EXPECT_EQ(kept(), 2);
  detail::drop_mixtures(u, c);
  EXPECT_EQ(kept(), 1);
  EXPECT_NEAR(std::abs(dot(c[0], unit({1}))), 1, 1e-12);
  EXPECT_NEAR(std::abs(dot(u[0], c[0]) - 1.0), 0, 1e-12);
}

TEST_P(Deflations, BadOptionsAreRefused) {
  const CoarseOperator m(whole(), {.n = 2});
  const auto refusal = [&](const SolverOptions& options) {
    return message_of([&] { Solver(m, options); });
  };
  EXPECT_THAT(refusal({.deflate = -1}), HasSubstr("deflate is -1"));
  EXPECT_THAT(refusal({.deflate = 16 * ranks() + 1}), HasSubstr("must be from 0 to"));
  EXPECT_THAT(refusal({.method = Method::cg, .deflate = 1}), HasSubstr("neither CG"));
  EXPECT_THAT(refusal({.domain_local = true, .deflate = 1}), HasSubstr("domain_local"));
  const Vector b = source(m); // for an operator of zeros
  EXPECT_EQ(Solver(m, {.deflate = 2}).solve(Vector(b.lattice(), b.shape()), b).status,
            SolveStatus::breakdown);
}

} // namespace
} // namespace halograph::test
