// What the C interface has for a driver that keeps its own fine level.

#include "capi/driver.hpp"

namespace halograph::test {
namespace {

class COwnOperators : public CDriver {
protected:
  halograph_operator* callback(halograph_callback plain, halograph_callback adjoint, void* data) {
    return keep(halograph_operator_destroy,
                std::bind_front(halograph_callback_create, zeros(), plain, adjoint, data));
  }

  template <int Dagger>
  static int apply(halograph_vector* out, const halograph_vector* in, void* a) {
    return halograph_operator_apply(static_cast<halograph_operator*>(a), out, in, Dagger);
  }

  /// `count` numbers where the context computes.
  static Values values_at(const void* data, std::size_t count, halograph_vector* room) {
    Values values(count);
    HALOGRAPH_EXPECT_OK(halograph_vector_import(room, 0, data, &spinor));
    HALOGRAPH_EXPECT_OK(halograph_vector_export(room, 0, values.data(), &spinor, nullptr));
    return values;
  }
};

INSTANTIATE_TEST_SUITE_P(, COwnOperators, every_target(), testing::PrintToStringParamName());

TEST_P(COwnOperators, CallbacksAreAnOperatorAndAPreconditioner) {
  halograph_operator* a = callback(apply<0>, apply<1>, m);
  halograph_vector* b = random(1);
  halograph_vector* x = zeros();
  HALOGRAPH_EXPECT_OK(halograph_operator_apply(a, x, b, 1));
  const auto source = reference::random_field(1);
  EXPECT_LE(reference::relative_error(
                whole(x), reference::apply(twins().plain, source, source, {.dagger = true})),
            1e-14);

  auto options = sized<halograph_solver_options>();
  options.tolerance = 1e-6;
  halograph_solver* inner = solver_for(m, nullptr, &options);
  const auto solve = [](halograph_vector* out, const halograph_vector* in, void* solver) {
    return halograph_solve(static_cast<halograph_solver*>(solver), out, in, nullptr);
  };
  options.tolerance = 1e-11;
  options.preconditioner_operator = callback(solve, nullptr, inner);
  auto report = sized<halograph_solve_report>();
  HALOGRAPH_EXPECT_OK(halograph_solve(solver_for(a, nullptr, &options), x, b, &report));
  EXPECT_EQ(report.iterations, 2);
  const auto solution = reference::field_of(whole(x));
  EXPECT_LE(
      reference::relative_error(reference::apply(twins().plain, solution, solution), whole(b)),
      1e-11);

  options.preconditioner = inner;
  EXPECT_THAT(refusal(halograph_solver_create(a, nullptr, &options, &inner)), HasSubstr("both"));
  EXPECT_EQ(refusal(halograph_schur_create(a, nullptr, &a)),
            "m is a callback operator, and not a coarse or fine one");
  EXPECT_EQ(refusal(halograph_callback_create(b, nullptr, nullptr, nullptr, &a)), "apply is null");
}

TEST_P(COwnOperators, ACallbackThatDoesNotReturnZeroFailsTheSolve) {
  const auto fail = [](halograph_vector*, const halograph_vector*, void*) { return 42; };
  EXPECT_EQ(halograph_solve(solver_for(callback(fail, nullptr, nullptr), nullptr), zeros(),
                            random(1), nullptr),
            HALOGRAPH_FAILURE);
  EXPECT_THAT(halograph_last_error(), HasSubstr("the callback apply returned 42"));
}

TEST_P(COwnOperators, AnExtendedFormatIsReadWhole) {
  const halograph_extended_format native{
      {sizeof native, HALOGRAPH_NATIVE, HALOGRAPH_F64, 0}, 20, 100, 0, 0};
  halograph_vector* x = random(1);
  Values spread(200);
  Values dense(32 * std::size_t{n});
  HALOGRAPH_EXPECT_OK(halograph_vector_export(x, 0, spread.data(), &native.format, nullptr));
  HALOGRAPH_EXPECT_OK(halograph_vector_export(x, 0, dense.data(), &spinor, nullptr));
  EXPECT_EQ(spread[100 + 3 * 20 + 5], dense[(16 + 5) * n + 3]);
  for (const bool forward : {false, true}) {
    const halograph_extended_format other{native.format, 0, 0, forward ? 0 : 1, forward ? 1 : 0};
    EXPECT_THAT(refusal(halograph_vector_import(x, 0, spread.data(), &other.format)),
                HasSubstr(forward ? "forward_only" : "column_major"));
  }
}

TEST_P(COwnOperators, GhostsAndValuesAreAtTheAddressesThatAreGiven) {
  void* data = nullptr;
  EXPECT_THAT(refusal(halograph_vector_get_data(zeros(), &data)), HasSubstr("one domain a rank"));
  auto cut = sized<halograph_lattice_options>();
  cut.self_halo = 1;
  const std::array extents{2, 2, 2, 2 * ranks()};
  lattice = keep(halograph_lattice_destroy,
                 std::bind_front(halograph_lattice_create, home, extents.data(), &cut));
  const Values given = part_of(reference::random_field(1), {2, 2, 2, 2}, {{}, {2, 2, 2, 2}}, n);
  constexpr halograph_format plain{sizeof plain, HALOGRAPH_LEXICOGRAPHIC, HALOGRAPH_F64, 0};
  halograph_vector* x = zeros();
  HALOGRAPH_EXPECT_OK(halograph_vector_import(x, 0, given.data(), &plain)); // on all ranks alike
  HALOGRAPH_EXPECT_OK(halograph_vector_get_data(x, &data));
  EXPECT_EQ(values_at(data, given.size(), zeros())[8 * n + 1], given[n + 1]);

  halograph_halo* halo = keep(halograph_halo_destroy, std::bind_front(halograph_halo_create, x, 1));
  std::array<void*, 8> ghosts{};
  HALOGRAPH_EXPECT_OK(halograph_halo_get_ghosts(halo, ghosts.data()));
  HALOGRAPH_EXPECT_OK(halograph_halo_exchange(halo, x));
  const auto middle = given.begin() + 8 * std::ptrdiff_t{n};
  EXPECT_EQ(values_at(ghosts[3], given.size() / 2, zeros(HALOGRAPH_EVEN)),
            Values(middle, given.end()));
  EXPECT_EQ(values_at(ghosts[7], given.size() / 2, zeros(HALOGRAPH_EVEN)),
            Values(given.begin(), middle));
}

} // namespace
} // namespace halograph::test
