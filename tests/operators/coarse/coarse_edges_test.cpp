// The shapes and values at which similar libraries have failed.

#include "support/fields.hpp"

#include <unistd.h>

#include <cmath>

namespace halograph::test {
namespace {

/// The operator as a dense matrix, from its formula, link by link. Rows are outputs.
std::vector<Values> dense_matrix(const reference::Operator& m) {
  const std::int64_t n = m.n;
  const std::int64_t size = reference::volume(m.lattice) * n;
  std::vector<Values> matrix(size, Values(size));
  for (std::int64_t row = 0; row < size; ++row) {
    const std::int64_t site = row / n;
    for (std::int64_t j = 0; j < n; ++j) {
      matrix[row][site * n + j] += m.clover(row * n + j);
      for (int mu = 0; mu < 4; ++mu) {
        Extents ahead = reference::site_coordinates(m.lattice, site);
        ahead[mu] = (ahead[mu] + 1) % m.lattice[mu];
        const std::int64_t column = reference::site_index(m.lattice, ahead) * n + j;
        const auto link = [&](int d) { return m.links(((site * 8 + d) * n + row % n) * n + j); };
        matrix[row][column] -= m.kappa * link(4 + mu);
        matrix[column][row] -= m.kappa * std::conj(link(mu));
      }
    }
  }
  return matrix;
}

HALOGRAPH_SUITE_ON_TARGETS(CoarseEdges);

TEST_P(CoarseEdges, LocalExtentsOf1And3And5AgreeWithADenseMatrix) {
  for (const Extents grid : {Extents{ranks(), 1, 1, 1}, Extents{2, 1, ranks(), 1}}) {
    const Lattice lattice(context(), {grid[0], 3, 5 * grid[2], 1}, {.grid = grid});
    const Twins m = random_twins(lattice, {.n = 4, .form = Form::split, .kappa = 0.3});
    const auto matrix = dense_matrix(m.plain);
    const auto field = reference::random_field(a_seed);
    const Vector in = vector_of(lattice, m.ours.shape(), field);
    const Vector out(lattice, m.ours.shape());
    for (const bool dagger : {false, true}) {
      Values expected(matrix.size());
      for (std::int64_t i = 0; i < std::ssize(matrix); ++i) {
        for (std::int64_t j = 0; j < std::ssize(matrix); ++j) {
          expected[i] += (dagger ? std::conj(matrix[j][i]) : matrix[i][j]) * field(j);
        }
      }
      m.ours.apply(out, in, {.dagger = dagger});
      EXPECT_LE(reference::relative_error(gathered(out), expected), 1e-14);
    }
  }
}

TEST_P(CoarseEdges, ThreeDomainsAlongOneDimensionWithTwoSitesEach) {
  const int parts = ranks() == 2 ? 6 : 3; // three ranks, where there are three
  for (int mu = 0; mu < 4; ++mu) {
    Extents grid{1, 1, 1, 1};
    Extents extents{1, 1, 1, 2};
    grid[mu] = parts;
    extents[mu] *= parts;
    for (const Form form : forms) {
      const Twins m =
          random_twins(Lattice(context(), extents, {.grid = grid}), {.n = 6, .form = form});
      EXPECT_LE(application_error(m), 1e-14) << mu;
      EXPECT_LE(application_error(m, {.dagger = true}), 1e-14) << mu;
    }
  }
}

TEST_P(CoarseEdges, AnEmptyInteriorAndAnEmptyExterior) {
  const Extents extents{2, 2, 2, ranks() == 3 ? 6 : 2};
  const Lattice single_sites(context(), extents, {.grid = extents});
  for (const Form form : forms) {
    const Twins m = random_twins(single_sites, {.n = 12, .form = form});
    for (const Parity parity : {Parity::both, Parity::even, Parity::odd}) {
      EXPECT_LE(application_error(m, {.terms = Terms::hop}, parity), 1e-14);
      EXPECT_LE(application_error(m, {.comm_dim = {}}, parity), 1e-14);
      EXPECT_EQ(application_error(m, {.terms = Terms::hop, .comm_dim = {}}, parity), 0);
    }
  }
}

TEST_P(CoarseEdges, SelfHaloStillWrapsWithCommDimOff) {
  const Lattice lattice(context(), {2, 3, 2, 2 * ranks()},
                        {.grid = Extents{1, 1, 1, ranks()}, .self_halo = true});
  EXPECT_LE(application_error(random_twins(lattice, {.n = 4}), {.comm_dim = {}}), 1e-14);
}

TEST_P(CoarseEdges, OneHugeLinkSetsTheScaleOnEveryRank) {
  const Lattice lattice(context(), {2, 1, 1, 2 * ranks()}, {.grid = Extents{1, 1, 1, 2 * ranks()}});
  constexpr int n = 4;
  constexpr double huge = 1000;
  const std::int64_t last = volume(lattice.extents()) * 8 * n * n - 1;
  const auto noise = reference::random_field(links_seed, 50);
  const reference::Field links = [=](std::int64_t i) {
    return i == last ? reference::Complex(0, -huge) : noise(i);
  };
  const reference::Field zero = [](std::int64_t) { return 0.0; };
  for (const auto& [precision, full] :
       {std::pair{Precision::i16, 32767.0}, {Precision::i8, 127.0}}) {
    Twins m =
        twins_of(lattice, {.n = n, .precision = Precision::f32, .links = precision}, links, zero);
    m.plain.links = [&, step = huge / full](std::int64_t i) {
      return step * reference::Complex(std::round(links(i).real() / step),
                                       std::round(links(i).imag() / step));
    };
    EXPECT_LE(application_error(m), 1e-6) << to_string(precision);
    EXPECT_LE(application_error(m, {.dagger = true}), 1e-6) << to_string(precision);
  }
}

TEST_P(CoarseEdges, AllZeroFieldsGiveZeroInEveryPrecision) {
  const Lattice lattice(context(), {2, 2, 1, ranks()}, {.self_halo = true});
  for (const CoarseOptions& options : offered_precisions(4)) {
    EXPECT_EQ(application_error(random_twins(lattice, options, 0)), 0);
    const CoarseOperator m = random_twins(lattice, options).ours;
    const Vector out = vector_of(lattice, m.shape(), reference::random_field(1));
    m.apply(out, Vector(lattice, m.shape()));
    EXPECT_THAT(gathered(out), testing::Each(0.0));
  }
}

TEST_P(CoarseEdges, FixedPointHalosHaveAScaleForEachSite) {
  const Lattice lattice(context(), {1, 1, 4, 2 * ranks()}, {.grid = Extents{1, 1, 1, 2 * ranks()}});
  constexpr int n = 8;
  const auto noise = reference::random_field(a_seed);
  // The rows z = 0 and 2 are 1e20 times smaller than the others, and hop only along t.
  const reference::Field in = [=](std::int64_t i) {
    return noise(i) * (i / n % 2 == 0 ? 1e-20 : 1);
  };
  const reference::Field links = [=](std::int64_t i) {
    return i / n / n % 4 == 3 ? noise(i) : 0.0;
  };
  const Twins m = twins_of(lattice, {.n = n, .precision = Precision::f32, .halo = Precision::i16},
                           links, noise);
  const Vector out(lattice, m.ours.shape());
  m.ours.apply(out, vector_of(lattice, m.ours.shape(), in));
  Values found = gathered(out);
  Values expected = reference::apply(m.plain, in, in);
  found.resize(n);
  expected.resize(n);
  EXPECT_LE(reference::relative_error(found, expected), 1e-4);
}

TEST_P(CoarseEdges, ReplaysInARowRepeatTheirBitsInEveryPrecision) {
  const Lattice lattice(context(), {2, 2, 2, 2 * ranks()}, {.self_halo = true});
  for (CoarseOptions options : offered_precisions(12)) {
    options.form = Form::split;
    const Twins m = random_twins(lattice, options);
    const auto field = reference::random_field(a_seed);
    const Vector in = vector_of(lattice, m.ours.shape(), field);
    const Vector out(lattice, m.ours.shape());
    m.ours.apply(out, in);
    const Values first = gathered(out);
    m.ours.apply(out, in);
    m.ours.apply(out, in);
    EXPECT_TRUE(gathered(out) == first);
    EXPECT_LE(reference::relative_error(first, reference::apply(m.plain, field, field)),
              tolerance_of(options));
  }
}

TEST_P(CoarseEdges, ARecordedChainEqualsSingleCalls) {
  for (const bool self_halo : {false, true}) {
    const Lattice lattice(context(), {4, 4, 2, 2 * ranks()}, {.self_halo = self_halo});
    const CoarseOperator m =
        random_twins(lattice, {.n = 48, .precision = Precision::f32}, 0.06).ours;
    const std::array ends{Vector(lattice, m.shape()), Vector(lattice, m.shape())};
    Program chain(context());
    fill(ends[0], Source::random(a_seed));
    for (int i = 0; i < 20; ++i) {
      m.record(chain, ends[1 - i % 2], ends[i % 2], ends[i % 2], {.dagger = i % 3 == 0});
      m.apply(ends[1 - i % 2], ends[i % 2], {.dagger = i % 3 == 0});
      context().wait();
    }
    const Values expected = gathered(ends[0]);
    EXPECT_GT(norm(ends[0]), 1);
    fill(ends[0], Source::random(a_seed));
    chain.launch();
    EXPECT_TRUE(gathered(ends[0]) == expected);
  }
}

HALOGRAPH_SUITE_ON_TARGETS(Large);

TEST_P(Large, IndicesHoldPast2To31Elements) {
  constexpr int n = 256;
  const Extents extents{8, 8, 8, 8};
  static_assert(std::int64_t{4096} * 9 * n * n > std::int64_t{1} << 31);
  if (GetParam() == Target::cpu && ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE) < 8L << 30) {
    GTEST_SKIP() << "this needs 5 GB of memory";
  }
  const Lattice lattice(context(), extents, {.grid = Extents{1, 1, 1, 1}, .self_halo = true});
  const CoarseOptions options{.n = n, .precision = Precision::f32, .links = Precision::i8};
  const Twins m = random_twins(lattice, options);
  const auto field = reference::random_field(a_seed);
  const Vector in = vector_of(lattice, m.ours.shape(), field);
  const Vector out(lattice, m.ours.shape());
  for (const bool dagger : {false, true}) {
    m.ours.apply(out, in, {.dagger = dagger});
    const Values found = gathered(out);
    for (const Extents site : {Extents{0, 0, 0, 0}, Extents{3, 4, 5, 7}, Extents{7, 7, 7, 7}}) {
      const auto first = found.begin() + reference::site_index(extents, site) * n;
      const Values expected = reference::apply_at(m.plain, field, field, {.dagger = dagger}, site);
      EXPECT_LE(reference::relative_error({first, first + n}, expected), tolerance_of(options));
    }
  }
}

} // namespace
} // namespace halograph::test
