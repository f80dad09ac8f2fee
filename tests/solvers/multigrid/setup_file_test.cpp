#include "support/systems.hpp"

#include <fstream>

namespace halograph::test {
namespace {

HALOGRAPH_SUITE_ON_TARGETS(SavedSetups);

namespace fs = std::filesystem;

int iterations_of(const Multigrid& multigrid) {
  const Solver solver = multigrid.solver();
  const Vector b = vector_of(solver.lattice(), solver.shape(), reference::random_field(b_seed));
  const SolveReport report = solver.solve(Vector(b.lattice(), b.shape()), b);
  EXPECT_EQ(report.status, SolveStatus::converged);
  return report.iterations;
}

/// Of the first level's P P^+ on noise, which is the same for any basis.
Values projection_of(const Multigrid& multigrid, const Lattice& lattice, int n = 12) {
  const Transfer& p = multigrid.coarse_levels()[0].transfer;
  const Vector fine = vector_of(lattice, {n, Precision::f32}, reference::random_field(a_seed));
  const Vector coarse(p.coarse_lattice(), p.coarse_shape());
  p.restrict_to(coarse, fine);
  p.prolong_to(fine, coarse);
  return gathered(fine);
}

std::string contents_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST_P(SavedSetups, ALoadedOneIsAsGoodOnAnyGridThatItsBlocksDivide) {
  const ScratchFolder folder(context());
  const fs::path path = folder.path() / "a set-up";
  const Extents extents{6, 4, 2, 4 * ranks()};
  const WilsonOptions quark{.mass = -0.2, .csw = 1, .twisted_mass = 0.01};
  const Lattice lattice(context(), extents, {.grid = Extents{1, 1, 1, ranks()}});
  const Multigrid made(wilson_twins(lattice, quark).ours,
                       {.coarsenings = {{{3, 1, 2, 2}, 8, 0, 2}, {{2, 2, 1, 1}, 4}},
                        .coarsest = Coarsest::deflated,
                        .deflate = 2});
  made.save(path);
  const int iterations = iterations_of(made);
  // The second has odd domains, and a last level that must be agglomerated.
  for (const Extents& grid : {lattice.grid(), Extents{2, 4, 1, ranks()}}) {
    const Lattice other(context(), extents, {.grid = grid});
    int passes = 0;
    const Multigrid loaded(wilson_twins(other, quark).ours,
                           {.coarsenings = {{.smoothing_steps = 2}},
                            .progress = [&](auto) { ++passes; },
                            .coarsest = Coarsest::deflated,
                            .deflate = 2,
                            .load = path});
    const MultigridReport report = loaded.report();
    EXPECT_EQ(passes, 0);
    EXPECT_FALSE(report.other_links);
    EXPECT_EQ(report.levels.at(1).coarsening.block, (Extents{2, 2, 1, 1}));
    EXPECT_NEAR(iterations_of(loaded), iterations, 1);
    EXPECT_LT(reference::relative_error(projection_of(loaded, other), projection_of(made, lattice)),
              3e-3);
  }
}

TEST_P(SavedSetups, ADriversLevelWithOddExtentsIsSavedWithItsLowModes) {
  const ScratchFolder folder(context());
  const auto level = [&](int along_x) {
    const Lattice lattice(context(), {9, 3, 1, 3 * ranks()},
                          {.grid = Extents{along_x, 1, 1, ranks()}});
    return laplacian_twins(lattice, {.n = 4, .kappa = 0.9}, 0.1).ours;
  };
  const std::array m{level(3), level(1)};
  const Multigrid made(m[0], {.coarsenings = {{{3, 3, 1, 1}, 2}}, .deflate = 3});
  made.save(folder.path() / "file");
  const Multigrid loaded(m[1], {.load = folder.path() / "file"});
  EXPECT_FALSE(loaded.report().other_links);
  EXPECT_GE(loaded.report().deflated, 3); // which it would not need
  EXPECT_LT(reference::relative_error(projection_of(loaded, m[1].lattice(), 4),
                                      projection_of(made, m[0].lattice(), 4)),
            3e-3);
}

TEST_P(SavedSetups, OtherLinksAreAWarningAndAllElseThatDoesNotFitIsRefused) {
  const ScratchFolder folder(context());
  const fs::path path = folder.path() / "file";
  const Lattice lattice(context(), {4, 2, 2, 2 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  WilsonTwins d = wilson_twins(lattice, {.mass = 0.1});
  const Multigrid made(d.ours, {.coarsenings = {{{4, 2, 2, 2}, 4}}});
  made.save(path);
  EXPECT_EQ(iterations_of(Multigrid(d.ours, {.load = path})), iterations_of(made));

  d.ours.set_mass(0.3);
  EXPECT_THAT(message_of([&] { made.save(path); }), HasSubstr("update the multigrid"));
  d.ours.set_twisted_mass(0.1);
  EXPECT_FALSE(Multigrid(d.ours, {.load = path}).report().other_links);
  d.ours.set_links(source_of([&](std::int64_t i) { return d.plain.links(i) * (i == 77 ? 1.1 : 1); },
                             lattice.extents()));
  Multigrid stale(d.ours, {.load = path});
  EXPECT_TRUE(stale.report().other_links);
  EXPECT_GT(iterations_of(stale), 0);
  stale.renew();
  EXPECT_FALSE(stale.report().other_links);

  const auto refusal_on = [&](const Extents& extents, int along_x, MultigridOptions options = {}) {
    options.load = path;
    const Lattice other(context(), extents, {.grid = Extents{along_x, 1, 1, ranks()}});
    return message_of([&] { Multigrid(wilson_twins(other, {}).ours, options); });
  };
  EXPECT_THAT(refusal_on({2, 4, 2, 2 * ranks()}, 1),
              HasSubstr("the set-up is for the lattice 4,2,2,"));
  EXPECT_THAT(refusal_on(lattice.extents(), 2), HasSubstr("needs another grid"));
  EXPECT_THAT(refusal_on(lattice.extents(), 1, {.levels = 3}), HasSubstr("has 2 levels"));
  EXPECT_THAT(refusal_on(lattice.extents(), 1, {.coarsenings = {{.vectors = 6}}}),
              HasSubstr("has 4 vectors"));

  std::string whole;
  context().collectively([&] { whole = contents_of(path); });
  const auto edited = [&](const std::string& from, const std::string& to) {
    return std::string(whole).replace(whole.find(from), from.size(), to);
  };
  for (const auto& [bytes, words] :
       {std::pair(whole.substr(0, whole.size() - 1), "its header promises"),
        {"", "not a saved set-up"},
        {edited("\"version\":1", "\"version\":2"), "version 2"},
        {edited("\"n\":8", "\"n\":6"), "header is damaged"},
        {std::string(whole).replace(5000, 400, 400, '\0'), "damaged, in the vector at byte 4"}}) {
    context().collectively([&, &written = bytes] {
      if (context().rank() == 0) {
        std::ofstream(path, std::ios::binary) << written;
      }
    });
    EXPECT_THAT(refusal_on(lattice.extents(), 1), HasSubstr(words));
  }
}

} // namespace
} // namespace halograph::test
