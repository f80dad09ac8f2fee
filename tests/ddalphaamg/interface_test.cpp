// The drop-in library, against DDalphaAMG's own results and against the reference.

#include "ddalphaamg/caller.hpp"
#include "fields/io/npy_file.hpp"

#include <cmath>

namespace halograph::test {
namespace {

using reference::relative_error;

Values joined(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Values exchanged(Values flavours) {
  std::ranges::rotate(flavours, flavours.begin() + std::ssize(flavours) / 2);
  return flavours;
}

reference::Field some_links(std::uint32_t seed = 1) {
  return reference::field_of(
      part_of(reference::random_gauge(seed, 0.4), {4, 4, 4, 8}, {.extents = {4, 4, 4, 8}}, 36));
}

class DropIn : public DropInCaller {
protected:
  using Solve = void (*)(double*, double*, double, DDalphaAMG_status*);

  Values solved(Solve solve, const Values& b, double tolerance) {
    Array in = local(b);
    Array out = local(Values(b.size(), std::nan(""))); // which is no guess
    solve(out.data(), in.data(), tolerance, &status);
    EXPECT_EQ(status.success, 1);
    EXPECT_LE(status.info, tolerance);
    EXPECT_EQ(whole(in), b);
    return whole(out);
  }

  /// In place.
  Values applied(const Values& x) {
    Array array = local(x);
    DDalphaAMG_apply_operator(array.data(), array.data(), &status);
    EXPECT_EQ(status.success, 1);
    return whole(array);
  }

  /// Solves, and checks the residual by the reference.
  int iterations_of_a_solve() {
    const Values x = solved(DDalphaAMG_solve, noise(1), 1e-10);
    EXPECT_NEAR(relative_error(plain_d(x), noise(1)), status.info, 1e-14);
    return status.iter_count;
  }
};

/// On the links of data/twisted.
class DropInVectors : public DropIn {
protected:
  void SetUp() override {
    DropIn::SetUp();
    if (!IsSkipped() && !std::filesystem::exists(shared_data("twisted"))) {
      GTEST_SKIP() << shared_data("twisted") << " is absent";
    }
  }

  static GaugeFile file() {
    return open_gauge(Context(MPI_COMM_SELF, {.backend = Backend::cpu}),
                      shared_data("gauge/milc_4x4x4x8_be.milc"));
  }

  static reference::Field links() {
    Values values(static_cast<std::size_t>(volume(extents) * 36));
    export_links(Lattice(Context(MPI_COMM_SELF, {.backend = Backend::cpu}), extents), file().links,
                 values.data());
    return reference::field_of(values);
  }

  static Values theirs(const std::string& name, std::optional<std::int64_t> flavour = {}) {
    Values values(static_cast<std::size_t>(volume(extents) * 12));
    detail::NpyReader(shared_data("twisted/ddalphaamg_" + name + ".npy"))
        .read({.extents = extents}, values, flavour);
    return values;
  }
};

TEST(DropInHeader, HasTheLayoutThatCallersWereBuiltWith) {
  if (sizeof(void*) != 8 || sizeof(MPI_Comm) != 8) {
    GTEST_SKIP() << "the layouts are those of Open MPI on 64-bit machines";
  }
  using Init = DDalphaAMG_init;
  using Parameters = DDalphaAMG_parameters;
  EXPECT_THAT((std::array{offsetof(DDalphaAMG_status, iter_count), sizeof(DDalphaAMG_status)}),
              testing::ElementsAre(32, 40));
  EXPECT_THAT((std::array{offsetof(Init, procs), offsetof(Init, bc), offsetof(Init, theta),
                          offsetof(Init, kappa), offsetof(Init, rnd_seeds), sizeof(Init)}),
              testing::ElementsAre(40, 72, 80, 120, 152, 160));
  EXPECT_THAT((std::array{offsetof(Parameters, smoother_iterations), offsetof(Parameters, kappa),
                          offsetof(Parameters, mu_odd_shift), offsetof(Parameters, epsbar),
                          offsetof(Parameters, epsbar_ig5_odd_shift),
                          offsetof(Parameters, vector_index_fct), sizeof(Parameters)}),
              testing::ElementsAre(104, 128, 144, 192, 200, 256, 272));
}

TEST_F(DropInVectors, OfOneFlavourAreReproduced) {
  start_with(links());
  const Values b = theirs("source");
  EXPECT_LT(relative_error(applied(b), theirs("apply")), 1e-14);
  EXPECT_LT(relative_error(solved(DDalphaAMG_solve, b, 1e-13), theirs("solve")), 2e-12);
  parameters.mu_odd_shift = 0.3;
  update();
  EXPECT_LT(
      relative_error(solved(DDalphaAMG_solve_squared_odd, b, 1e-12), theirs("solve_squared_odd")),
      1e-11);
}

TEST_F(DropInVectors, AreReproducedWithAPlainCommunicatorAndNoFunctions) {
  use_defaults();
  init.bc = 1;
  start();
  set_links(links());
  EXPECT_NEAR(status.info, file().plaquette, 1e-13);
  EXPECT_LT(relative_error(applied(theirs("source")), theirs("apply_antiperiodic")), 1e-14);
}

TEST_F(DropInVectors, OfTheDoubletAreReproduced) {
  init.Cart_coords = nullptr; // so that the other function places the ranks
  start();
  set_links(links());
  parameters.epsbar = 0.07;
  parameters.epsbar_ig5_odd_shift = 0.02;
  update();
  Values later = theirs("source");
  std::ranges::rotate(later, later.end() - std::ssize(later) / extents[3]);
  std::array arrays{local(theirs("source")), local(later)};
  DDalphaAMG_apply_operator_doublet(arrays[0].data(), arrays[0].data(), arrays[1].data(),
                                    arrays[1].data(), &status);
  EXPECT_EQ(status.success, 1);
  const Values expected = joined(theirs("apply_doublet", 0), theirs("apply_doublet", 1));
  EXPECT_LT(relative_error(joined(whole(arrays[0]), whole(arrays[1])), expected), 1e-14);
  EXPECT_LT(relative_error(plain_doublet(joined(theirs("source"), later), 0, 0.02), expected),
            1e-14);
}

TEST_F(DropIn, ParametersStartAsDocumentedAndHintsAreHandedBack) {
  init.block_lattice[1] = 3; // which fits nowhere
  init.number_of_levels = 4;
  DDalphaAMG_initialize(&init, &parameters, &status);
  EXPECT_EQ(status.success, 4);
  EXPECT_THAT(parameters.mg_basis_vectors, testing::ElementsAre(24, 28, 28));
  EXPECT_THAT(parameters.block_lattice[0], testing::ElementsAre(2, 3, 2, 2));
  EXPECT_EQ(std::tuple(parameters.kappa, parameters.mu, parameters.smoother_iterations),
            std::tuple(0.13, 0.05, 4));
  DDalphaAMG_finalize();

  start_with(some_links());
  parameters.smoother_iterations = 2;
  parameters.mu_factor[3] = 7;
  parameters.mu_odd_shift = 0.2;
  update();
  const Values x = solved(DDalphaAMG_solve_squared, noise(1), 1e-12);
  DDalphaAMG_get_parameters(&(parameters = {}));
  EXPECT_EQ(std::tuple(parameters.smoother_iterations, parameters.mu_factor[3], parameters.mu,
                       parameters.mu_odd_shift),
            std::tuple(2, 7.0, 0.05, 0.2));
  EXPECT_LT(relative_error(with_g5(plain_d(with_g5(plain_d(x, -1)))), noise(1)), 1e-10);

  MPI_Comm duplicate = DDalphaAMG_get_communicator();
  int likeness = MPI_UNEQUAL;
  MPI_Comm_compare(duplicate, init.comm_cart, &likeness);
  EXPECT_EQ(likeness, MPI_CONGRUENT);
  MPI_Comm_free(&duplicate);
}

TEST_F(DropIn, ASetUpLastsThroughTheCallsOfATrajectory) {
  start_with(some_links());
  const int passes = status.success;
  const int fresh = iterations_of_a_solve();
  EXPECT_GT(status.coarse_time, 0);
  EXPECT_LT(status.coarse_time, status.time);
  EXPECT_EQ(status.coarse_iter_count, fresh);

  parameters.mu = -0.05;
  update();
  EXPECT_LE(iterations_of_a_solve(), fresh + 1);
  parameters.kappa = 0.135;
  parameters.mu_even_shift = 0.02;
  update();
  iterations_of_a_solve();

  set_links(some_links(2));
  EXPECT_EQ(status.success, 2);
  const int stale = iterations_of_a_solve();
  DDalphaAMG_update_setup(3, &status);
  EXPECT_EQ(status.success, passes + 3);
  EXPECT_LT(iterations_of_a_solve(), stale);

  DDalphaAMG_free();
  EXPECT_LT(relative_error(applied(noise(2)), plain_d(noise(2))), 1e-14);
  DDalphaAMG_setup(&status);
  EXPECT_EQ(status.success, passes);
  EXPECT_LT(iterations_of_a_solve(), stale);
}

TEST_F(DropIn, DoubletsAreSolvedFromZeroOrFromAGuess) {
  start_with(some_links());
  parameters.epsbar = 0.04;
  parameters.epsbar_ig5_even_shift = -0.01;
  parameters.epsbar_ig5_odd_shift = 0.03;
  parameters.mu_odd_shift = 0.02;
  update();
  std::array in{local(noise(1)), local(noise(2))};
  std::array out{local(noise(3)), local(noise(4))};
  const auto iterations = [&](auto solve, double tolerance) {
    solve(out[0].data(), in[0].data(), out[1].data(), in[1].data(), tolerance, &status);
    EXPECT_EQ(status.success, 1);
    EXPECT_LE(status.info, tolerance);
    const Values image =
        plain_doublet(joined(whole(out[0]), whole(out[1])), parameters.epsbar_ig5_even_shift, 0.03);
    EXPECT_NEAR(relative_error(image, joined(noise(1), noise(2))), status.info, 1e-14);
    return status.iter_count;
  };
  const int from_zero = iterations(DDalphaAMG_solve_doublet, 1e-9);
  EXPECT_LT(from_zero, 30);
  EXPECT_LT(iterations(DDalphaAMG_solve_doublet_with_guess, 1e-11), from_zero / 2);

  parameters.epsbar = 1; // which puts one flavour far past the critical mass
  update();
  iterations(DDalphaAMG_solve_doublet, 1e-3);
}

TEST_F(DropIn, EachShiftOfADoubletIsSolvedToItsOwnTolerance) {
  start_with(some_links());
  parameters.epsbar = 0.06;
  update();
  std::array even{0.0, 0.1};
  std::array odd{0.02, -3.0};
  std::array tolerances{1e-11, 1e-6};
  const Values b = joined(noise(1), noise(2));
  std::array in{local(noise(1)), local(noise(2))};
  std::array<Array, 4> out{in[0], in[0], in[0], in[0]};
  std::array out1{out[0].data(), out[1].data()};
  std::array out2{out[2].data(), out[3].data()};
  const auto solution = [&](int i) { return joined(whole(out[i]), whole(out[2 + i])); };
  const auto solve_all = [&](auto solve) {
    solve(out1.data(), in[0].data(), out2.data(), in[1].data(), even.data(), odd.data(), 2,
          tolerances.data(), &status);
    EXPECT_EQ(status.success, 1);
    EXPECT_LT(status.iter_count, 100);
  };

  solve_all(DDalphaAMG_solve_ms_doublet);
  EXPECT_LE(relative_error(plain_doublet(solution(0), even[0], odd[0]), b), 1e-11);
  EXPECT_THAT(relative_error(plain_doublet(solution(1), even[1], odd[1]), b),
              testing::AllOf(testing::Le(1e-6), testing::Gt(1e-11)));

  // The first half of the squared form is a plain solve, which the second must undo.
  tolerances = {1e-12, 1e-12};
  solve_all(DDalphaAMG_solve_ms_doublet_squared_odd);
  const std::array squared{solution(0), solution(1)};
  in = {local(with_g5(noise(2), true)), local(with_g5(noise(1), true))};
  solve_all(DDalphaAMG_solve_ms_doublet);
  for (int i = 0; i < 2; ++i) {
    EXPECT_LE(relative_error(plain_doublet(squared[i], -even[i], -odd[i]),
                             exchanged(with_g5(solution(i), true))),
              1e-10);
  }

  parameters.epsbar_ig5_odd_shift = odd[0];
  update();
  in = {local(noise(1)), local(noise(2))};
  DDalphaAMG_solve_doublet_squared_odd(in[0].data(), in[0].data(), in[1].data(), in[1].data(),
                                       1e-12, &status);
  EXPECT_EQ(status.success, 1);
  EXPECT_LE(relative_error(joined(whole(in[0]), whole(in[1])), squared[0]), 1e-10);
}

TEST_F(DropIn, ABadStartIsRefusedAndAnotherMayFollow) {
  const DDalphaAMG_init good = init;
  const auto with = [&](const std::function<void()>& change) {
    init = good;
    change();
    return refusal([&] { DDalphaAMG_initialize(&init, &parameters, &status); });
  };
  EXPECT_THAT(with([&] { init.procs[2] = 3; }), HasSubstr("the product of procs must be"));
  EXPECT_THAT(with([&] { init.comm_cart = MPI_COMM_NULL; }), HasSubstr("comm_cart is null"));
  EXPECT_THAT(with([&] { init.bc = 3; }), HasSubstr("bc must be"));
  EXPECT_THAT(with([&] { init.number_of_levels = 5; }), HasSubstr("number_of_levels"));
  EXPECT_THAT(with([&] { init.kappa = 0; }), HasSubstr("kappa must be positive"));
  EXPECT_THAT(with([&] { init.global_lattice[0] = -8; }), HasSubstr("extent"));
  std::string name = "more.ini";
  EXPECT_THAT(with([&] { init.init_file = name.data(); }), HasSubstr("init_file is not read"));
  if (good.procs[3] > 1) {
    EXPECT_THAT(with([&] { init.Cart_coords = MPI_Cart_coords; }), HasSubstr("outside procs"));
  }
  init = good;
  start();
  EXPECT_THAT(with([] {}), HasSubstr("initialised already"));
}

TEST_F(DropIn, MisuseGivesZeroAndAMessageAndLosesNothing) {
  Array b = local(noise(1));
  Array x = b;
  const auto solve = [&](double* in, double tolerance) {
    return refusal([&] { DDalphaAMG_solve(x.data(), in, tolerance, &status); });
  };
  EXPECT_EQ(solve(b.data(), 1e-8),
            "halograph: DDalphaAMG_solve: call DDalphaAMG_initialize first\n");
  start();
  EXPECT_THAT(solve(b.data(), 1e-8), HasSubstr("there are no links"));
  EXPECT_THAT(refusal([&] { DDalphaAMG_setup(&status); }), HasSubstr("there are no links"));
  set_links(some_links());
  EXPECT_THAT(solve(b.data(), 1e-8), HasSubstr("there is no set-up"));
  EXPECT_THAT(refusal([&] { DDalphaAMG_update_setup(1, &status); }), HasSubstr("no set-up"));
  DDalphaAMG_setup(nullptr);

  const bool is_last = context_for(Target::cpu).rank() == context_for(Target::cpu).size() - 1;
  EXPECT_THAT(solve(is_last ? nullptr : b.data(), 1e-8), HasSubstr("a vector is null"));
  EXPECT_THAT(solve(b.data(), -1), HasSubstr("tolerance"));
  EXPECT_EQ(x.values, b.values);
  EXPECT_THAT(refusal([&] { DDalphaAMG_update_setup(-1, &status); }), HasSubstr("positive"));
  EXPECT_THAT(refusal([&] { DDalphaAMG_set_configuration(nullptr, &status); }), HasSubstr("null"));
  Array spoilt{Values(3 * b.values.size(), std::nan(""))};
  EXPECT_THAT(refusal([&] { DDalphaAMG_set_configuration(spoilt.data(), &status); }),
              HasSubstr("not finite"));
  EXPECT_THAT(solve(spoilt.data(), 1e-8), HasSubstr("not finite"));
  EXPECT_THAT(solve(b.data(), 1e-20), HasSubstr("stagnated"));
  EXPECT_THAT(status.info, testing::AllOf(testing::Gt(1e-20), testing::Lt(1e-14)));
  EXPECT_THAT(refusal([&] {
                DDalphaAMG_solve_ms_doublet(nullptr, b.data(), nullptr, b.data(), nullptr, nullptr,
                                            0, nullptr, &status);
              }),
              HasSubstr("n_shifts"));
  parameters.mu = is_last ? HUGE_VAL : 1;
  EXPECT_THAT(refusal([&] { DDalphaAMG_update_parameters(&parameters, &status); }),
              HasSubstr("mu is not finite"));
  EXPECT_EQ(parameters.mu, 0.05);
  iterations_of_a_solve();
}

} // namespace
} // namespace halograph::test
