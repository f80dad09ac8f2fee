// What the C interface refuses, and how it may change.

#include "capi/driver.hpp"

#include <thread>

namespace halograph::test {
namespace {

using CMisuse = CDriver;
INSTANTIATE_TEST_SUITE_P(, CMisuse, every_target(), testing::PrintToStringParamName());

/// Calls `function` with each argument that has a name in turn made null.
template <class... Parameters>
void expect_nulls_named(halograph_status (*function)(Parameters...),
                        const std::array<const char*, sizeof...(Parameters)>& names,
                        std::type_identity_t<Parameters>... arguments) {
  for (std::size_t which = 0; which < names.size(); ++which) {
    if (names[which] == nullptr) {
      continue;
    }
    const auto call = [&]<std::size_t... I>(std::index_sequence<I...>) {
      return function((I == which ? Parameters{} : arguments)...);
    };
    EXPECT_EQ(refusal(call(std::index_sequence_for<Parameters...>())),
              std::string(names[which]) + " is null");
  }
}

TEST_P(CMisuse, EveryNullPointerIsNamedAndNothingChanges) {
  constexpr const char* _ = nullptr; // not a pointer, or one that may be null
  halograph_vector* v = random(1);
  halograph_vector* w = random(2);
  halograph_vector* half = view(v, HALOGRAPH_EVEN);
  halograph_operator* schur = schur_of(m);
  halograph_solver* solver = solver_for(m, schur);
  const Values before = whole(v);
  Values room(1 << 14);
  auto* numbers = reinterpret_cast<double*>(room.data());
  std::array four{2, 2, 2, 2 * ranks()};
  const std::array<void*, 8> ghosts{};
  auto coarse_options = sized<halograph_coarse_options>();
  coarse_options.n = n;
  auto context_info = sized<halograph_context_info>();
  auto operator_info = sized<halograph_operator_info>();
  auto report = sized<halograph_solve_report>();
  int count = 0;
  halograph_lattice* no_lattice = nullptr;
  halograph_vector* no_vector = nullptr;
  halograph_operator* no_operator = nullptr;
  halograph_solver* no_solver = nullptr;
  constexpr int both = HALOGRAPH_BOTH_PARITIES;

  expect_nulls_named(halograph_context_create, {_, _, "context"}, MPI_COMM_WORLD, nullptr, nullptr);
  expect_nulls_named(halograph_context_get_info, {"context", "info"}, home, &context_info);
  expect_nulls_named(halograph_context_set_stream, {"context"}, home, nullptr);
  expect_nulls_named(halograph_context_wait, {"context"}, home);
  expect_nulls_named(halograph_lattice_create, {"context", "extents", _, "lattice"}, home,
                     four.data(), nullptr, &no_lattice);
  expect_nulls_named(halograph_lattice_get_local_box, {"lattice", "origin", "extents"}, lattice,
                     four.data(), four.data());
  expect_nulls_named(halograph_exchange_link_ghosts, {"lattice", _, "links", "format", "ghosts"},
                     lattice, n, numbers, &milc, ghosts.data());
  expect_nulls_named(halograph_vector_create, {"lattice", _, _, _, _, "vector"}, lattice, n,
                     HALOGRAPH_F64, both, 1, &no_vector);
  expect_nulls_named(halograph_vector_wrap, {"lattice", _, _, _, _, _, "vector"}, lattice, n,
                     HALOGRAPH_F64, both, 1, numbers, &no_vector);
  expect_nulls_named(halograph_vector_view, {"vector", _, "view"}, v, HALOGRAPH_ODD, &no_vector);
  expect_nulls_named(halograph_vector_import, {"vector", _, "data", "format"}, v, 0, numbers,
                     &spinor);
  expect_nulls_named(halograph_vector_export, {"vector", _, "data", "format"}, v, 0, numbers,
                     &spinor, nullptr);
  expect_nulls_named(halograph_zero, {"y"}, v);
  expect_nulls_named(halograph_copy, {"y", "x"}, v, w);
  expect_nulls_named(halograph_axpby, {"a", "x", "b", "y"}, numbers, w, numbers, v);
  expect_nulls_named(halograph_block_axpy, {"a", _, "x", _, "y"}, numbers, 1, &w, 1, &v);
  expect_nulls_named(halograph_block_dot, {_, "x", _, "y", _, "results"}, 1, &w, 1, &v, nullptr,
                     numbers);
  expect_nulls_named(halograph_norm, {"x", "results"}, v, numbers);
  expect_nulls_named(halograph_coarse_create, {"lattice", "options", "m"}, lattice, &coarse_options,
                     &no_operator);
  expect_nulls_named(halograph_coarse_set_links,
                     {"m", "links", "links_format", "clover", "clover_format"}, m, numbers, &milc,
                     numbers, &milc);
  expect_nulls_named(halograph_coarse_set_kappa, {"m"}, m, 1);
  expect_nulls_named(halograph_coarse_set_twisted_mass, {"m"}, m, 1);
  expect_nulls_named(halograph_coarse_export_links, {"m", "data", "format"}, m, numbers, &milc,
                     nullptr);
  expect_nulls_named(halograph_coarse_export_clover, {"m", "data", "format"}, m, numbers, &milc,
                     nullptr);
  expect_nulls_named(halograph_apply_coarse, {"out", "in_a", "in_b", "m"}, v, w, w, m, 1, both, 1,
                     1, 0, nullptr, 0);
  expect_nulls_named(halograph_schur_create, {"m", _, "schur"}, m, nullptr, &no_operator);
  expect_nulls_named(halograph_schur_prepare, {"schur", "reduced", "b"}, schur, half, w);
  expect_nulls_named(halograph_schur_reconstruct, {"schur", "x", "b"}, schur, v, w);
  expect_nulls_named(halograph_operator_apply, {"a", "out", "in"}, m, v, w, 0);
  expect_nulls_named(halograph_operator_get_info, {"a", "info"}, m, &operator_info);
  expect_nulls_named(halograph_solver_create, {"a", _, _, "solver"}, m, nullptr, nullptr,
                     &no_solver);
  expect_nulls_named(halograph_solver_set_tolerance, {"solver"}, solver, 1);
  expect_nulls_named(halograph_solve, {"solver", "x", "b"}, solver, v, w, nullptr);
  expect_nulls_named(halograph_solver_get_report, {"solver", _, "report"}, solver, 0, &report);
  expect_nulls_named(halograph_solver_get_history, {"solver", _, _, "residuals", "count"}, solver,
                     0, 1, numbers, &count);
  EXPECT_EQ(
      refusal(halograph_block_dot(2, std::array{v, no_vector}.data(), 1, &v, nullptr, numbers)),
      "x[1] is null");

  halograph_context_destroy(nullptr);
  halograph_lattice_destroy(no_lattice);
  halograph_vector_destroy(no_vector);
  halograph_operator_destroy(no_operator);
  halograph_solver_destroy(no_solver);
  EXPECT_EQ(std::tuple(no_lattice, no_vector, no_operator, no_solver),
            std::tuple(nullptr, nullptr, nullptr, nullptr));
  EXPECT_EQ(four, (Extents{2, 2, 2, 2 * ranks()}));
  EXPECT_TRUE(room == Values(room.size()));
  EXPECT_TRUE(whole(v) == before);
  HALOGRAPH_EXPECT_OK(halograph_operator_apply(m, w, v, 0));
  const auto in = reference::random_field(1);
  EXPECT_LE(reference::relative_error(whole(w), reference::apply(twins().plain, in, in)), 1e-14);
}

TEST_P(CMisuse, WrongFieldsAndPrecisionsAreNamedAndNothingChanges) {
  halograph_vector* out = random(1);
  halograph_vector* in = random(2);
  halograph_vector* narrow = random(3, HALOGRAPH_F32);
  halograph_vector* odd = view(out, HALOGRAPH_ODD);
  halograph_operator* schur = schur_of(m);
  const Values before = whole(out);
  constexpr int both = HALOGRAPH_BOTH_PARITIES;
  halograph_lattice* other =
      keep(halograph_lattice_destroy, std::bind_front(halograph_lattice_create, home,
                                                      twin_lattice().extents().data(), nullptr));
  halograph_vector* foreign =
      keep(halograph_vector_destroy,
           std::bind_front(halograph_vector_create, other, n, HALOGRAPH_F64, both, 1));

  const auto apply = [&](halograph_vector* to, halograph_vector* a, halograph_vector* b,
                         int parity = HALOGRAPH_BOTH_PARITIES, int halo = 0, double kappa = 1) {
    return refusal(halograph_apply_coarse(to, a, b, m, kappa, parity, 1, 1, 0, nullptr, halo));
  };
  EXPECT_EQ(apply(out, out, in), "out shares its values with in_a");
  EXPECT_EQ(apply(out, in, odd, HALOGRAPH_ODD), "out shares its values with in_b");
  EXPECT_EQ(apply(out, foreign, in), "in_a is on another lattice");
  EXPECT_EQ(apply(out, in, narrow), "in_b is f32, not f64");
  EXPECT_EQ(apply(odd, in, in), "out does not hold the sites that parity asks for");
  EXPECT_EQ(apply(out, in, in, 3), "parity is 3, which is none of its constants");
  EXPECT_EQ(apply(out, in, in, both, HALOGRAPH_I16),
            "i16 halos need the precision f32 for vectors, not f64");
  EXPECT_EQ(apply(out, in, in, both, 16), "halo is 16, which is none of its constants");
  EXPECT_EQ(apply(out, in, in, both, 0, HUGE_VAL), "kappa is not finite");
  EXPECT_EQ(refusal(halograph_apply_coarse(out, in, in, m, 1, both, 0, 0, 0, nullptr, 0)),
            "dslash and clover are both 0");
  EXPECT_EQ(refusal(halograph_operator_apply(m, out, out, 0)), "out shares its values with in");
  EXPECT_EQ(refusal(halograph_operator_apply(m, out, foreign, 0)), "in is on another lattice");
  EXPECT_EQ(refusal(halograph_solve(solver_for(m, schur), out, foreign, nullptr)),
            "b is on another lattice");
  EXPECT_EQ(refusal(halograph_copy(out, foreign)), "x is on another lattice");
  EXPECT_THAT(refusal(halograph_coarse_set_kappa(schur, 1)), HasSubstr("m is a Schur operator"));
  EXPECT_THAT(refusal(halograph_schur_prepare(m, odd, in)),
              HasSubstr("schur is a coarse operator"));
  auto report = sized<halograph_solve_report>();
  report.size = 0;
  EXPECT_THAT(refusal(halograph_solve(solver_for(m, schur), out, in, &report)),
              HasSubstr("report->size is 0"));
  EXPECT_THAT(refusal(halograph_vector_import(out, 0, before.data(), &milc)),
              HasSubstr("data: the order"));
  const auto open = sized<halograph_format>();
  EXPECT_THAT(refusal(halograph_vector_import(out, 0, before.data(), &open)),
              HasSubstr("format->order is 0"));
  EXPECT_TRUE(whole(out) == before);

  halograph_vector* no_vector = nullptr;
  EXPECT_EQ(refusal(halograph_vector_create(lattice, n, HALOGRAPH_I16, both, 1, &no_vector)),
            "the precision of vectors is f64 or f32, not i16");
  halograph_operator* no_operator = nullptr;
  const halograph_coarse_options options{sizeof(options), n, HALOGRAPH_F64, HALOGRAPH_I8, 0, 0, 0};
  EXPECT_EQ(refusal(halograph_coarse_create(lattice, &options, &no_operator)),
            "i8 links need the precision f32 for vectors, not f64");
}

TEST_P(CMisuse, TheLastRanksBadOptionsAreRefused) {
  const bool last = context().rank() == ranks() - 1;
  const auto with = [&](void (*change)(halograph_context_options&)) {
    halograph_context_options options = target_options();
    if (last) {
      change(options);
    }
    halograph_context* none = nullptr;
    return refusal(halograph_context_create(MPI_COMM_WORLD, &options, &none));
  };
  EXPECT_THAT(with([](auto& o) { o.size = 8; }), HasSubstr("options->size is 8"));
  EXPECT_THAT(with([](auto& o) { o.backend = -1; }), HasSubstr("options->backend is -1"));
  EXPECT_THAT(with([](auto& o) { o.gpus = 9; }), HasSubstr("options->gpus is 9"));
  EXPECT_THAT(with([](auto& o) { o.timeout = std::nan(""); }), HasSubstr("options->timeout"));
  EXPECT_THAT(with([](auto& o) { o.disable_policies = "pigeon"; }),
              HasSubstr("options->disable_policies: 'pigeon'"));
  EXPECT_THAT(with([](auto& o) { o.rank_at = [](const int*, void*) { return 0; }; }),
              HasSubstr("needs rank_grid"));
  EXPECT_THAT(with([](auto& o) { o.rank_grid[1] = 7; }), HasSubstr("rank_grid is 0,7,0,0"));
  EXPECT_THAT(with([](auto& o) {
                std::ranges::copy(Extents{1, 1, ranks(), 1}, std::data(o.rank_grid));
                o.rank_at = [](const int*, void*) { return -5; };
              }),
              HasSubstr("rank_grid has the rank -5"));

  halograph_context* none = nullptr;
  EXPECT_THAT(refusal(halograph_context_create(MPI_COMM_NULL, nullptr, &none)),
              HasSubstr("comm is"));
  EXPECT_THAT(
      refusal(halograph_context_create_fortran(MPI_Comm_c2f(MPI_COMM_NULL), nullptr, &none)),
      HasSubstr("comm is"));
  halograph_solver* no_solver = nullptr;
  EXPECT_EQ(refusal(halograph_solver_create(m, nullptr, nullptr, last ? nullptr : &no_solver)),
            "solver is null");
}

TEST_P(CMisuse, ANewerCallersStructsAreTakenAsFarAsTheyAreKnown) {
  struct {
    halograph_schur_options known;
    double later;
  } options{{sizeof(options), HALOGRAPH_ODD, 0, {}}, 0};
  struct {
    halograph_operator_info known;
    double later;
  } info{{sizeof(info), 0, 0, 0, 0, 0, 0, 0}, 42};
  HALOGRAPH_EXPECT_OK(halograph_operator_get_info(schur_of(m, &options.known), &info.known));
  EXPECT_EQ(std::tuple(info.known.size, info.known.parity, info.later),
            std::tuple(sizeof(info), HALOGRAPH_ODD, 42));

  options.later = 1;
  halograph_operator* none = nullptr;
  EXPECT_THAT(refusal(halograph_schur_create(m, &options.known, &none)),
              HasSubstr("options sets members that"));
}

TEST_P(CMisuse, EachThreadHasItsOwnMessage) {
  halograph_vector* none = nullptr;
  const Extents huge{64, 64, 64, 64 * ranks()};
  halograph_lattice* large =
      keep(halograph_lattice_destroy,
           std::bind_front(halograph_lattice_create, home, huge.data(), nullptr));
  EXPECT_THAT(refusal(halograph_vector_create(large, 256, HALOGRAPH_F64, HALOGRAPH_EVEN, 5, &none)),
              HasSubstr("too large"));
  std::thread([] {
    EXPECT_STREQ(halograph_last_error(), "");
    EXPECT_EQ(refusal(halograph_zero(nullptr)), "y is null");
  }).join();
  EXPECT_THAT(halograph_last_error(), HasSubstr("halograph_vector_create: too large"));
}

} // namespace
} // namespace halograph::test
