// Seeded random cases, over shapes, flags, precisions and grids. A failure prints its case.

#include "support/fields.hpp"

#include <random>
#include <sstream>

namespace halograph::test {
namespace {

struct RandomCase {
  Extents extents{};
  LatticeOptions lattice;
  CoarseOptions options;
  ApplyOptions apply;
  Parity parity = Parity::both;
  std::string text;
};

RandomCase random_case(unsigned seed, int ranks) {
  std::mt19937 random(seed);
  const auto pick = [&](const auto& choices) { return choices[random() % std::size(choices)]; };
  RandomCase c;
  c.parity = pick(std::array{Parity::both, Parity::both, Parity::even, Parity::odd});
  Extents grid{};
  do {
    for (int mu = 0; mu < 4; ++mu) {
      grid[mu] = pick(std::array{1, 1, 1, 2, 2, 3});
      c.extents[mu] = grid[mu] * pick(std::array{1, 1, 2, 2, 3, 4, 5});
      c.extents[mu] *= c.parity != Parity::both && c.extents[mu] % 2 == 1 ? 2 : 1;
      c.apply.comm_dim[mu] = random() % 4 != 0;
    }
  } while (volume(grid) % ranks != 0 || volume(grid) > 12 || volume(c.extents) > 300);
  c.lattice = {.grid = grid, .self_halo = random() % 3 == 0};
  c.options = pick(offered_precisions(pick(std::array{2, 4, 6, 8, 10, 12, 12, 18})));
  if (random() % 3 == 0) {
    c.options = {.n = c.options.n};
  }
  c.options.form = pick(forms);
  c.options.kappa = pick(std::array{1.0, 0.375, -0.13});
  c.apply.terms = pick(std::array{Terms::all, Terms::all, Terms::hop, Terms::clover});
  c.apply.dagger = random() % 2 == 0;

  std::ostringstream text;
  text << "seed " << seed << ": lattice " << testing::PrintToString(c.extents) << ", grid "
       << testing::PrintToString(grid) << ", n " << c.options.n << ", links "
       << to_string(c.options.links.value_or(Precision::f64)) << ", form "
       << static_cast<int>(c.options.form);
  c.text = text.str();
  return c;
}

HALOGRAPH_SUITE_ON_TARGETS(CoarseProperties);

TEST_P(CoarseProperties, AgreesWithTheReference) {
  for (unsigned seed = 0; seed < (ranks() == 1 ? 200U : 60U); ++seed) {
    const RandomCase c = random_case(seed, ranks());
    const Twins m = random_twins(Lattice(context(), c.extents, c.lattice), c.options);
    EXPECT_LE(application_error(m, c.apply, c.parity), tolerance_of(c.options)) << c.text;
  }
}

TEST_P(CoarseProperties, DaggerIsTheExactAdjoint) {
  for (unsigned seed = 1000; seed < (ranks() == 1 ? 1060U : 1020U); ++seed) {
    RandomCase c = random_case(seed, ranks());
    c.options.halo = c.options.precision; // rounded links are still a matrix; rounded halos are not
    const Lattice lattice(context(), c.extents, c.lattice);
    const CoarseOperator m = random_twins(lattice, c.options).ours;

    // Between single parities, the hop term maps each to the other.
    Parity other = c.parity;
    if (c.parity != Parity::both && c.apply.terms != Terms::clover) {
      c.apply.terms = Terms::hop;
      other = c.parity == Parity::even ? Parity::odd : Parity::even;
    }
    const auto vector = [&](Parity parity, std::uint32_t values) {
      return vector_of(lattice, {c.options.n, c.options.precision, parity},
                       reference::random_field(values));
    };
    const Vector u = vector(c.parity, 5);
    const Vector v = vector(other, 6);
    const Vector m_v = vector(c.parity, 7);
    const Vector adjoint_u = vector(other, 8);
    m.apply(m_v, v, c.apply);
    c.apply.dagger = !c.apply.dagger;
    m.apply(adjoint_u, u, c.apply);
    const double rounding = c.options.precision == Precision::f64 ? 1e-15 : 5e-7;
    EXPECT_LE(std::abs(dot(u, m_v) - dot(adjoint_u, v)), rounding * norm(u) * norm(m_v)) << c.text;
  }
}

TEST_P(CoarseProperties, EveryTunedAndSomeGeneralSizesAgreeInEveryPrecision) {
  const Lattice lattice(context(), {1, 2, 1, ranks()}, {.self_halo = true});
  for (const int n : {12, 48, 56, 64, 128, 192, 2, 22, 94, 100, 254, 256}) {
    for (const Precision links : {Precision::f64, Precision::f32, Precision::i16, Precision::i8}) {
      const CoarseOptions options{.n = n,
                                  .precision = links == Precision::f64 ? links : Precision::f32,
                                  .links = links,
                                  .halo = links,
                                  .form = n % 4 == 0 ? Form::fused : Form::split};
      const Twins m = random_twins(lattice, options);
      for (const bool dagger : {false, true}) {
        EXPECT_LE(application_error(m, {.dagger = dagger}), tolerance_of(options))
            << "n " << n << ", " << to_string(links) << ", dagger " << dagger;
      }
    }
  }
}

using CoarseAcrossTargets = OnAllTargets;

TEST_F(CoarseAcrossTargets, CudaExecutorsGiveTheSameBitsAndAgreeWithTheCpuOnParityViews) {
  for (unsigned seed = 2000; seed < 2040; ++seed) {
    const RandomCase c = random_case(seed, context_for(Target::cpu).size());
    const auto result_on = [&](Target target) {
      const Lattice lattice(context_for(target), c.extents, c.lattice);
      const CoarseOperator m = random_twins(lattice, c.options).ours;
      const Vector in = vector_of(lattice, m.shape(), reference::random_field(a_seed));
      const Vector out = vector_of(lattice, m.shape(), reference::random_field(b_seed));
      m.apply(out.view(c.parity), in, c.apply);
      return gathered(out);
    };
    const Values captured = result_on(Target::cuda_captured);
    EXPECT_TRUE(result_on(Target::cuda_tasks) == captured) << c.text;
    EXPECT_LE(reference::relative_error(result_on(Target::cpu), captured), tolerance_of(c.options))
        << c.text;
  }
}

} // namespace
} // namespace halograph::test
