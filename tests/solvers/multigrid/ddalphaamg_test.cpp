// Against vectors that DDalphaAMG's library has computed.

#include "fields/io/npy_file.hpp"
#include "support/fields.hpp"

namespace halograph::test {
namespace {

using reference::relative_error;

class DDalphaAmgVectors : public OnTarget {
protected:
  void SetUp() override {
    OnTarget::SetUp();
    if (!IsSkipped() && !std::filesystem::exists(shared_data("twisted"))) {
      GTEST_SKIP() << shared_data("twisted") << " is absent";
    }
    if (!IsSkipped() && ranks() > 2) {
      GTEST_SKIP() << "its lattice is for one or two ranks";
    }
  }

  /// Its mu is minus ours, and it lists the directions from t down.
  static WilsonOperator twisted_clover(bool with_phases) {
    const GaugeFile file = open_gauge(context(), shared_data("gauge/milc_4x4x4x8_be.milc"));
    WilsonOperator d(
        Lattice(context(), file.extents),
        {.mass = 0.5 / 0.13 - 4,
         .csw = 1.2,
         .time_boundary = with_phases ? TimeBoundary::periodic : TimeBoundary::antiperiodic,
         .theta = with_phases ? BoundaryPhases{0.3, -0.2, 0.5, 1} : BoundaryPhases{},
         .twisted_mass = -0.05});
    d.set_links(file.links);
    return d;
  }

  /// Its spins (p0, p1, p2, p3) are our (p3, -p2, -p1, p0).
  static Vector vector(const Lattice& lattice, const std::string& name) {
    const std::string path = shared_data("twisted/ddalphaamg_" + name + ".npy");
    const detail::NpyReader file(path);
    Values theirs(static_cast<std::size_t>(volume(lattice.extents()) * 12));
    file.read({.extents = lattice.extents()}, theirs);
    return vector_of(lattice, {12}, [&](std::int64_t i) {
      const std::int64_t spin = i % 12 / 3;
      return (spin % 3 == 0 ? 1.0 : -1.0) * theirs[i + 3 * (3 - 2 * spin)];
    });
  }
};

INSTANTIATE_TEST_SUITE_P(, DDalphaAmgVectors, every_target(), testing::PrintToStringParamName());

TEST_P(DDalphaAmgVectors, AreReproducedByTheOperator) {
  for (const auto& [with_phases, name] :
       {std::pair(true, "apply"), {false, "apply_antiperiodic"}}) {
    const WilsonOperator d = twisted_clover(with_phases);
    const Vector out(d.lattice(), {12});
    d.apply(out, vector(d.lattice(), "source"));
    EXPECT_LT(relative_error(gathered(out), gathered(vector(d.lattice(), name))), 1e-14);
  }
}

TEST_P(DDalphaAmgVectors, AreReproducedByMultigrid) {
  WilsonOperator d = twisted_clover(true);
  const Vector b = vector(d.lattice(), "source");
  const Vector x(d.lattice(), {12});
  Multigrid multigrid(d, {.coarsenings = {{.vectors = 8}}});
  multigrid.solver({.tolerance = 1e-13}).solve(x, b);
  EXPECT_LT(relative_error(gathered(x), gathered(vector(d.lattice(), "solve"))), 2e-12);

  // With S(+) the odd Schur operator of its D(+), it solves g_5 S(+) g_5 S(-) x = b. That is
  // S^+ S for the opposite twist.
  d.set_twisted_mass(0.05, {0, 0.3});
  multigrid.update();
  const SchurOptions odd{.parity = Parity::odd, .symmetric = false};
  multigrid.solver({.tolerance = 1e-12}, {.schur = odd, .normal = true})
      .solve(x.view(Parity::odd), b.view(Parity::odd));
  zero(b.view(Parity::even));
  SchurOperator(d, odd).reconstruct(x, b);
  EXPECT_LT(relative_error(gathered(x), gathered(vector(d.lattice(), "solve_squared_odd"))), 1e-11);
}

} // namespace
} // namespace halograph::test
