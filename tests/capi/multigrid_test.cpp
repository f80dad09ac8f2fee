// From a gauge file to a multigrid solve, in C.

#include "capi/driver.hpp"
#include "fields/io/gauge_writer.hpp"
#include "support/systems.hpp"

#include <fstream>

namespace halograph::test {
namespace {

using reference::field_of;
using reference::relative_error;

class CMultigrid : public CDriver {
protected:
  halograph_operator* wilson() {
    plain = {twin_lattice().extents(), reference::random_gauge(1, 0.3), 0.1, 1.2, 1};
    auto options = sized<halograph_wilson_options>();
    options.mass = plain.mass;
    options.csw = plain.csw;
    options.periodic_time = 1;
    halograph_operator* d = keep(halograph_operator_destroy,
                                 std::bind_front(halograph_wilson_create, lattice, &options));
    const Values links = in_order(Order::milc, plain.links, twin_lattice(), 4, 9);
    HALOGRAPH_EXPECT_OK(halograph_fine_set_links(d, links.data(), &milc));
    return d;
  }

  halograph_vector* make(const halograph_lattice* on, int numbers, int sources = 1) {
    return keep(halograph_vector_destroy,
                std::bind_front(halograph_vector_create, on, numbers, HALOGRAPH_F64,
                                HALOGRAPH_BOTH_PARITIES, sources));
  }

  halograph_vector* spinors(int sources, std::uint32_t seed) {
    halograph_vector* made = make(lattice, 12, sources);
    for (int i = 0; i < sources; ++i) {
      const Values values =
          in_order(Order::space_spin_colour, std::array{reference::random_field(seed++)},
                   twin_lattice(), {12});
      HALOGRAPH_EXPECT_OK(halograph_vector_import(made, i, values.data(), &spinor));
    }
    return made;
  }

  /// Of D x from the field of `seed`, by the reference.
  [[nodiscard]] double residual(const halograph_vector* x, std::uint32_t seed,
                                bool dagger = false) const {
    const Vector twin(twin_lattice(), {12});
    Values values(static_cast<std::size_t>(volume(twin_lattice().local_box().extents) * 12));
    HALOGRAPH_EXPECT_OK(halograph_vector_export(x, 0, values.data(), &spinor, nullptr));
    import_vector(twin, values.data(), {.order = Order::space_spin_colour});
    return relative_error(
        reference::apply(plain, field_of(gathered(twin)), {.dagger = dagger}),
        reference::values_of(reference::random_field(seed), volume(plain.lattice) * 12));
  }

  /// |a - b| / |b|; `a` is lost.
  static double distance(halograph_vector* a, const halograph_vector* b) {
    std::array<double, 2> sizes{};
    HALOGRAPH_EXPECT_OK(
        halograph_axpby(std::array{-1.0, 0.0}.data(), b, std::array{1.0, 0.0}.data(), a));
    HALOGRAPH_EXPECT_OK(halograph_norm(a, sizes.data()));
    HALOGRAPH_EXPECT_OK(halograph_norm(b, &sizes[1]));
    return sizes[0] / sizes[1];
  }

  reference::Wilson plain;
};
INSTANTIATE_TEST_SUITE_P(, CMultigrid, every_target(), testing::PrintToStringParamName());

TEST_P(CMultigrid, SolvesAndFollowsANewMass) {
  halograph_operator* d = wilson();
  int passes = 0;
  auto options = sized<halograph_multigrid_options>();
  std::ranges::copy(Extents{2, 1, 2, 2}, std::data(options.block[0]));
  options.vectors[0] = 4;
  options.vectors[1] = 2;
  options.setup_passes[0] = options.setup_passes[1] = 2;
  options.progress = [](int, int, int, void* data) { ++*static_cast<int*>(data); };
  options.progress_data = &passes;
  halograph_multigrid* multigrid =
      keep(halograph_multigrid_destroy, std::bind_front(halograph_multigrid_create, d, &options));
  const halograph_solver* solver =
      keep(halograph_solver_destroy,
           std::bind_front(halograph_multigrid_solver_create, multigrid, nullptr));
  EXPECT_EQ(passes, 4);

  halograph_vector* x = make(lattice, 12);
  for (const double mass : {0.1, 0.4}) {
    HALOGRAPH_EXPECT_OK(halograph_fine_set_mass(d, plain.mass = mass));
    HALOGRAPH_EXPECT_OK(halograph_multigrid_update(multigrid));
    HALOGRAPH_EXPECT_OK(halograph_solve(solver, x, spinors(1, 7), nullptr));
    EXPECT_LT(residual(x, 7), 1.01e-10);
  }

  auto info = sized<halograph_multigrid_info>();
  HALOGRAPH_EXPECT_OK(halograph_multigrid_get_info(multigrid, &info));
  EXPECT_EQ(std::tuple(info.levels, info.block[0][1], info.vectors[1], info.vectors[2]),
            std::tuple(3, 1, 2, 0));
  EXPECT_GT(info.seconds[1], 0);
  halograph_operator* last = nullptr;
  keep(halograph_transfer_destroy, [&](halograph_transfer** transfer) {
    EXPECT_EQ(refusal(halograph_multigrid_get_level(multigrid, 3, transfer, &last)),
              "level is 3, but must be from 1 to 2");
    return halograph_multigrid_get_level(multigrid, 2, transfer, &last);
  });
  auto about = sized<halograph_operator_info>();
  HALOGRAPH_EXPECT_OK(halograph_operator_get_info(last, &about));
  EXPECT_EQ(std::tuple(about.n, about.precision, about.symmetric_links),
            std::tuple(4, HALOGRAPH_F32, 1));
  halograph_operator_destroy(last);
}

TEST_P(CMultigrid, TheSmootherIsChosenByOptionsThatAreLargeEnoughToSay) {
  const halograph_operator* d = wilson();
  auto options = sized<halograph_multigrid_options>();
  std::ranges::copy(Extents{2, 1, 2, 2}, std::data(options.block[0]));
  options.vectors[0] = 2;
  options.setup_passes[0] = 1;
  const auto residual_with = [&](int smoother) {
    options.smoother = smoother;
    const halograph_multigrid* multigrid =
        keep(halograph_multigrid_destroy, std::bind_front(halograph_multigrid_create, d, &options));
    const halograph_solver* solver =
        keep(halograph_solver_destroy,
             std::bind_front(halograph_multigrid_solver_create, multigrid, nullptr));
    halograph_vector* x = make(lattice, 12);
    HALOGRAPH_EXPECT_OK(halograph_solve(solver, x, spinors(1, 7), nullptr));
    const double left = residual(x, 7);
    EXPECT_LT(left, 1.01e-10);
    return left;
  };
  const double half = residual_with(HALOGRAPH_SMOOTHER_HALF);
  const double single = residual_with(HALOGRAPH_SMOOTHER_F32);
  EXPECT_NE(half, single);

  options.smoother = 3;
  halograph_multigrid* refused = nullptr;
  EXPECT_EQ(refusal(halograph_multigrid_create(d, &options, &refused)),
            "options->smoother is 3, which is none of its constants");
  options.size = offsetof(halograph_multigrid_options, smoother);
  EXPECT_EQ(residual_with(3), GetParam() == Target::cpu ? single : half);
}

TEST_P(CMultigrid, ADriversCoarseLevelIsSolvedEachWay) {
  const halograph_vector* b = random(7);
  const Values exact = dense_solution(map_of(twins().plain), whole(b));
  const auto solve = [&](const halograph_solver* solver) {
    halograph_vector* x = zeros();
    auto report = sized<halograph_solve_report>();
    HALOGRAPH_EXPECT_OK(halograph_solve(solver, x, b, &report));
    EXPECT_LT(relative_error(whole(x), exact), 1e-9);
    EXPECT_EQ(report.fell_back, 0);
    return report.iterations;
  };
  auto how = sized<halograph_solver_options>();
  const int alone = solve(solver_for(m, schur_of(m), &how));
  how.deflate = 24;
  EXPECT_LT(solve(solver_for(m, schur_of(m), &how)), alone);
  how.deflate = 0;
  how.method = HALOGRAPH_DIRECT;
  EXPECT_EQ(solve(solver_for(m, schur_of(m), &how)), 1);

  auto options = sized<halograph_multigrid_options>();
  options.vectors[0] = 2;
  for (const auto& [coarsest, agglomerate, deflate] :
       {std::array<int, 3>{HALOGRAPH_COARSEST_DIRECT, HALOGRAPH_AGGLOMERATE_OFF,
                           HALOGRAPH_DEFLATE_NONE},
        {HALOGRAPH_COARSEST_DEFLATED, HALOGRAPH_AGGLOMERATE_ON, 2}}) {
    std::tie(options.coarsest, options.agglomerate, options.deflate) =
        std::tuple(coarsest, agglomerate, deflate);
    const halograph_multigrid* multigrid =
        keep(halograph_multigrid_destroy, std::bind_front(halograph_multigrid_create, m, &options));
    EXPECT_LT(solve(keep(halograph_solver_destroy,
                         std::bind_front(halograph_multigrid_solver_create, multigrid, nullptr))),
              alone);
    auto info = sized<halograph_multigrid_info>();
    HALOGRAPH_EXPECT_OK(halograph_multigrid_get_info(multigrid, &info));
    EXPECT_EQ(std::tuple(info.coarsest, info.agglomerated, info.all_levels, info.deflated),
              std::tuple(coarsest, agglomerate == HALOGRAPH_AGGLOMERATE_ON ? 1 : 0, 2,
                         std::max(deflate, 0)));
  }
}

TEST_P(CMultigrid, ADriverCoarsensWithItsOwnVectors) {
  const halograph_operator* d = wilson();
  halograph_transfer* p =
      keep(halograph_transfer_destroy, std::bind_front(halograph_transfer_create, spinors(2, 1),
                                                       std::array{2, 1, 2, 1}.data()));
  HALOGRAPH_EXPECT_OK(halograph_transfer_set_vectors(p, spinors(2, 3)));
  const halograph_lattice* small =
      keep(halograph_lattice_destroy, std::bind_front(halograph_transfer_get_lattice, p));
  auto options = sized<halograph_coarse_options>();
  options.n = 4;
  halograph_operator* coarsened =
      keep(halograph_operator_destroy, std::bind_front(halograph_coarse_create, small, &options));
  HALOGRAPH_EXPECT_OK(halograph_coarsen(p, coarsened, d));

  const std::array fine{spinors(1, 9), make(lattice, 12)};
  const std::array v{make(small, 4), make(small, 4), make(small, 4)};
  HALOGRAPH_EXPECT_OK(halograph_restrict(p, v[0], fine[0]));
  HALOGRAPH_EXPECT_OK(halograph_prolong(p, fine[0], v[0]));
  HALOGRAPH_EXPECT_OK(halograph_operator_apply(d, fine[1], fine[0], 1));
  HALOGRAPH_EXPECT_OK(halograph_restrict(p, v[1], fine[1]));
  HALOGRAPH_EXPECT_OK(halograph_operator_apply(coarsened, v[2], v[0], 1));
  EXPECT_LT(distance(v[2], v[1]), 1e-14);
}

TEST_P(CMultigrid, TheWilsonOperatorHasAllOfItsTerms) {
  plain = {.lattice = twin_lattice().extents(),
           .links = reference::random_gauge(1, 0.3),
           .csw = 1,
           .theta = {0.1, 0.2, 0.3, 0},
           .twisted_mass = 0.2,
           .twist_shifts = {0.1, -0.3},
           .space_hop = 0.8,
           .space_csw = 0,
           .is_open = twin_lattice().extents()[3] > 2};
  plain.cf = plain.is_open ? 1.2 : 1;
  auto options = sized<halograph_wilson_options>();
  std::ranges::copy(plain.theta, std::data(options.theta));
  std::ranges::copy(plain.twist_shifts, std::data(options.twist_shifts));
  std::tie(options.csw, options.twisted_mass, options.space_hop, options.cf) =
      std::tuple(1, 0.2, 0.8, plain.cf);
  options.has_space_csw = 1;
  options.open_time = plain.is_open ? 1 : 0;
  const auto create = [&] {
    return keep(halograph_operator_destroy,
                std::bind_front(halograph_wilson_create, lattice, &options));
  };
  const auto solved = [&](const halograph_operator* d) {
    halograph_vector* x = make(lattice, 12);
    HALOGRAPH_EXPECT_OK(halograph_solve(solver_for(d, nullptr), x, spinors(1, 7), nullptr));
    return residual(x, 7);
  };
  const Values links = in_order(Order::milc, plain.links, twin_lattice(), 4, 9);
  halograph_operator* d = create();
  HALOGRAPH_EXPECT_OK(halograph_fine_set_links(d, links.data(), &milc));
  EXPECT_LT(solved(d), 1.01e-10);

  options.csw = plain.csw = 0;
  options.cf = plain.cf = 1;
  options.own_clover = 1;
  plain.clover = [](std::int64_t i) {
    return i % 36 % 7 == 0 ? 0.1 * static_cast<double>(i % 5) : 0;
  };
  d = create();
  HALOGRAPH_EXPECT_OK(halograph_wilson_set_links(
      d, links.data(), &milc, in_order(Order::milc, plain.clover, twin_lattice(), 2, 36).data(),
      &milc));
  EXPECT_LT(solved(d), 1.01e-10);
}

TEST_P(CMultigrid, ASetUpIsKeptUpSavedAndLoadedAndSolvesOtherSystems) {
  halograph_operator* d = wilson();
  auto options = sized<halograph_multigrid_options>();
  options.vectors[0] = 4;
  const auto create = [&] {
    return keep(halograph_multigrid_destroy,
                std::bind_front(halograph_multigrid_create, d, &options));
  };
  halograph_multigrid* multigrid = create();
  const ScratchFolder scratch(context());
  const std::string path = scratch.path() / "set-up";
  HALOGRAPH_EXPECT_OK(halograph_multigrid_save(multigrid, path.c_str()));
  EXPECT_EQ(refusal(halograph_multigrid_save(multigrid, nullptr)), "path is null");

  plain.links = reference::random_gauge(2, 0.3);
  HALOGRAPH_EXPECT_OK(halograph_fine_set_links(
      d, in_order(Order::milc, plain.links, twin_lattice(), 4, 9).data(), &milc));
  HALOGRAPH_EXPECT_OK(halograph_wilson_set_twisted_mass(d, plain.twisted_mass = 0.1, 0,
                                                        plain.twist_shifts[1] = 0.2));
  auto of_d = sized<halograph_operator_info>();
  HALOGRAPH_EXPECT_OK(halograph_operator_get_info(d, &of_d));
  EXPECT_EQ(of_d.twisted_mass, 0.1);
  int done = -1;
  HALOGRAPH_EXPECT_OK(halograph_multigrid_maintain(multigrid, &done));
  auto info = sized<halograph_multigrid_info>();
  HALOGRAPH_EXPECT_OK(halograph_multigrid_get_info(multigrid, &info));
  EXPECT_EQ(std::tuple(done, info.updates, info.other_links),
            std::tuple(HALOGRAPH_UPKEEP_UPDATE, 1, 0));

  options.load = path.c_str();
  multigrid = create();
  HALOGRAPH_EXPECT_OK(halograph_multigrid_improve(multigrid, 1));
  HALOGRAPH_EXPECT_OK(halograph_multigrid_get_info(multigrid, &info));
  EXPECT_EQ(info.other_links, 1);
  EXPECT_GT(info.upkeep_seconds[HALOGRAPH_UPKEEP_IMPROVE], 0);
  HALOGRAPH_EXPECT_OK(halograph_multigrid_renew(multigrid));
  auto system = sized<halograph_multigrid_system>();
  system.dagger = 1;
  const auto solver = [&] {
    return keep(halograph_solver_destroy, std::bind_front(halograph_multigrid_solver_create_for,
                                                          multigrid, &system, nullptr));
  };
  halograph_vector* x = make(lattice, 12);
  const halograph_vector* b = spinors(1, 7);
  HALOGRAPH_EXPECT_OK(halograph_solve(solver(), x, b, nullptr));
  EXPECT_LT(residual(x, 7, true), 1.01e-10);

  auto odd = sized<halograph_schur_options>();
  odd.parity = HALOGRAPH_ODD;
  system = {sizeof system, &odd, 0, 1};
  halograph_vector* odd_x = view(x, HALOGRAPH_ODD);
  halograph_vector* between = view(make(lattice, 12), HALOGRAPH_ODD);
  HALOGRAPH_EXPECT_OK(halograph_solve(solver(), odd_x, view(b, HALOGRAPH_ODD), nullptr));
  HALOGRAPH_EXPECT_OK(halograph_operator_apply(schur_of(d, &odd), between, odd_x, 0));
  HALOGRAPH_EXPECT_OK(halograph_operator_apply(schur_of(d, &odd), odd_x, between, 1));
  EXPECT_LT(distance(odd_x, view(b, HALOGRAPH_ODD)), 1e-9);
}

TEST_P(CMultigrid, AFilesLinksAreSolvedForWithEvenOddInF32) {
  const Gauge gauge(twin_lattice().extents());
  const ScratchFolder scratch(context());
  const std::string path = scratch.path() / "links";
  context().collectively([&] {
    if (context().rank() == 0) {
      std::ofstream(path, std::ios::binary) << Nersc(gauge).with("CHECKSUM", "1").bytes();
    }
  });
  halograph_gauge_file* none = nullptr;
  EXPECT_THAT(refusal(halograph_gauge_open(home, path.c_str(), 0, &none)), HasSubstr("checksum"));
  const halograph_gauge_file* file =
      keep(halograph_gauge_destroy, std::bind_front(halograph_gauge_open, home, path.c_str(), 1));
  auto info = sized<halograph_gauge_info>();
  HALOGRAPH_EXPECT_OK(halograph_gauge_get_info(file, &info));
  EXPECT_EQ(
      std::tuple(info.format, info.precision, info.extents[2], info.verified, info.mismatches),
      std::tuple(HALOGRAPH_FILE_NERSC, HALOGRAPH_F64, 4, 2, 1));
  EXPECT_NEAR(info.plaquette, gauge.plaquette(), 1e-14);

  halograph_operator* d = wilson();
  HALOGRAPH_EXPECT_OK(halograph_fine_read_links(d, file));
  plain.links = [&](std::int64_t i) {
    return gauge.link(reference::site_coordinates(gauge.extents(), i / 36),
                      static_cast<int>(i / 9 % 4))[i % 9];
  };
  const Values expected = in_order(Order::milc, plain.links, twin_lattice(), 4, 9);
  Values exported(expected.size());
  HALOGRAPH_EXPECT_OK(halograph_gauge_export_links(file, lattice, exported.data(), &milc, nullptr));
  EXPECT_EQ(exported, expected);
  const halograph_operator* single =
      keep(halograph_operator_destroy, std::bind_front(halograph_fine_in_f32, d));
  halograph_vector* x = make(lattice, 12);
  HALOGRAPH_EXPECT_OK(halograph_solve(solver_for(d, schur_of(single)), x, spinors(1, 7), nullptr));
  EXPECT_LT(residual(x, 7), 1.01e-10);
}

TEST_P(CMultigrid, AFileWithoutExtentsIsGivenThemAndItsWarningsAreRead) {
  Gauge gauge({1, 2, 1, 3});
  gauge.link({}, 0) = {};
  const ScratchFolder scratch(context());
  const std::string path = scratch.path() / "links";
  context().collectively([&] {
    if (context().rank() == 0) {
      std::ofstream(path, std::ios::binary) << Lime::ildg(gauge, 64).without("ildg-format").bytes();
    }
  });
  auto options = sized<halograph_gauge_options>();
  std::ranges::copy(gauge.extents(), std::data(options.extents));
  const halograph_gauge_file* file =
      keep(halograph_gauge_destroy,
           std::bind_front(halograph_gauge_open_with, home, path.c_str(), &options));
  auto info = sized<halograph_gauge_info>();
  HALOGRAPH_EXPECT_OK(halograph_gauge_get_info(file, &info));
  EXPECT_EQ(std::tuple(info.extents[3], info.boundary, info.warnings),
            std::tuple(3, HALOGRAPH_BOUNDARY_PERIODIC, 1));
  const char* text = "";
  HALOGRAPH_EXPECT_OK(halograph_gauge_get_warning(file, 0, &text));
  EXPECT_STREQ(text, "1 of 24 links are zero");
  EXPECT_THAT(refusal(halograph_gauge_get_warning(file, 1, &text)), HasSubstr("index is 1"));
}

TEST_P(CMultigrid, TheWrongKindOfOperatorAndNullPointersAreNamed) {
  halograph_operator* d = wilson();
  halograph_multigrid* none = nullptr;
  EXPECT_EQ(refusal(halograph_multigrid_create(schur_of(m), nullptr, &none)),
            "d is a Schur operator, and not a coarse or Wilson one");
  EXPECT_EQ(refusal(halograph_fine_set_mass(schur_of(d), 0)),
            "d is a Schur operator, and not a fine one");
  EXPECT_EQ(refusal(halograph_coarse_set_kappa(d, 1)),
            "m is a Wilson operator, and not the coarse one");
  EXPECT_EQ(refusal(halograph_multigrid_create(d, nullptr, nullptr)), "multigrid is null");
  EXPECT_EQ(refusal(halograph_multigrid_update(nullptr)), "multigrid is null");
  EXPECT_EQ(refusal(halograph_fine_read_links(d, nullptr)), "file is null");
  EXPECT_EQ(refusal(halograph_fine_set_links(d, nullptr, &milc)), "links is null");
  EXPECT_EQ(refusal(halograph_gauge_open(home, nullptr, 0, nullptr)), "file is null");
  EXPECT_EQ(refusal(halograph_transfer_create(zeros(), nullptr, nullptr)), "transfer is null");
  EXPECT_EQ(refusal(halograph_restrict(nullptr, zeros(), zeros())), "transfer is null");
  EXPECT_EQ(refusal(halograph_coarsen(nullptr, m, nullptr)), "fine is null");
}

} // namespace
} // namespace halograph::test
