#include "ddalphaamg/caller.hpp"

namespace halograph::test {
namespace {

/// The rank's extents. Index functions take no argument for them.
Extents& own_extents() {
  static Extents extents{};
  return extents;
}

// Its grid of ranks and its links go T, X, Y, Z, and its sites have z fastest.

int rank_in_txyz(MPI_Comm grid, const int* tzyx, int* rank) {
  return MPI_Cart_rank(grid, std::array{tzyx[0], tzyx[3], tzyx[2], tzyx[1]}.data(), rank);
}

int coords_in_txyz(MPI_Comm grid, int rank, int count, int* tzyx) {
  const int result = MPI_Cart_coords(grid, rank, count, tzyx);
  std::swap(tzyx[1], tzyx[3]);
  return result;
}

int spinor_with_z_fastest(int t, int z, int y, int x) {
  const Extents& n = own_extents();
  return 24 * (((t * n[0] + x) * n[1] + y) * n[2] + z);
}

int link_in_txyz(int t, int z, int y, int x, int mu) {
  return 3 * spinor_with_z_fastest(t, z, y, x) + 18 * ((4 - mu) % 4);
}

bool is_odd(std::int64_t number, const Extents& extents) {
  const Extents x = reference::site_coordinates(extents, number / 12 % volume(extents));
  return (x[0] + x[1] + x[2] + x[3]) % 2 != 0;
}

/// Between the caller's basis and the reference's.
Values in_other_basis(const Values& x) {
  Values y(x.size());
  for (std::int64_t i = 0; i < std::ssize(x); ++i) {
    const std::int64_t spin = i % 12 / 3;
    y[i] = (spin % 3 == 0 ? 1.0 : -1.0) * x[i + 3 * (3 - 2 * spin)];
  }
  return y;
}

} // namespace

void DropInCaller::SetUp() {
  const Context& context = context_for(Target::cpu); // which starts MPI, and StarPU with any GPU
  if (4 % context.size() != 0) {
    GTEST_SKIP() << "its lattice is for one, two or four ranks";
  }
  const std::array txyz{context.size() > 2 ? 2 : 1, context.size() > 1 ? 2 : 1, 1, 1};
  MPI_Cart_create(MPI_COMM_WORLD, 4, txyz.data(), std::array{1, 1, 1, 1}.data(), 0, &grid_);
  std::array<int, 4> place{};
  MPI_Cart_coords(grid_, context.rank(), 4, place.data());
  own_extents() = {4 / txyz[1], 4, 4, 8 / txyz[0]};
  origin_ = {place[1] * own_extents()[0], 0, 0, place[0] * own_extents()[3]};
  init = {.comm_cart = grid_,
          .Cart_rank = rank_in_txyz,
          .Cart_coords = coords_in_txyz,
          .global_lattice = {8, 4, 4, 4},
          .procs = {txyz[0], 1, 1, txyz[1]},
          .block_lattice = {2, 2, 2, 2},
          .bc = 2,
          .theta = {1, 0.5, -0.2, 0.3},
          .number_of_levels = 2,
          .number_openmp_threads = 1,
          .kappa = 0.13,
          .mu = 0.05,
          .csw = 1.2,
          .init_file = nullptr,
          .rnd_seeds = nullptr};
}

void DropInCaller::TearDown() {
  DDalphaAMG_finalize();
  if (grid_ != MPI_COMM_NULL) {
    MPI_Comm_free(&grid_);
  }
}

void DropInCaller::use_defaults() {
  init.comm_cart = MPI_COMM_WORLD; // whose grid has x fastest, as that of `SetUp` happens to
  init.Cart_rank = nullptr;
  init.Cart_coords = nullptr;
  is_as_tmlqcd_ = false;
}

void DropInCaller::start() {
  DDalphaAMG_initialize(&init, &parameters, &status);
  ASSERT_EQ(status.success, init.number_of_levels);
  parameters.conf_index_fct = is_as_tmlqcd_ ? link_in_txyz : nullptr;
  parameters.vector_index_fct = is_as_tmlqcd_ ? spinor_with_z_fastest : nullptr;
  parameters.mg_basis_vectors[0] = 7;
  update();
}

void DropInCaller::start_with(const reference::Field& links) {
  start();
  set_links(links);
  ASSERT_EQ(status.success, 1);
  DDalphaAMG_setup(&status);
  ASSERT_GE(status.success, 1);
}

void DropInCaller::update() {
  DDalphaAMG_update_parameters(&parameters, &status);
  EXPECT_EQ(status.success, 1);
}

void DropInCaller::for_each_site(
    const std::function<void(const Extents&, std::int64_t)>& visit) const {
  for (std::int64_t site = 0; site < volume(own_extents()); ++site) {
    const Extents x = reference::site_coordinates(own_extents(), site);
    visit(x, reference::site_index(extents, {x[0] + origin_[0], x[1], x[2], x[3] + origin_[3]}));
  }
}

void DropInCaller::set_links(const reference::Field& links) {
  links_ = links;
  Array array{Values(static_cast<std::size_t>(volume(own_extents()) * 36))};
  for_each_site([&](const Extents& x, std::int64_t global) {
    for (int mu = 0; mu < 4; ++mu) {
      const std::int64_t at = is_as_tmlqcd_ ? link_in_txyz(x[3], x[2], x[1], x[0], mu) / 2
                                            : 36 * reference::site_index(own_extents(), x) + 9 * mu;
      for (int i = 0; i < 9; ++i) {
        array.values[at + i] = links((global * 4 + 3 - mu) * 9 + i);
      }
    }
  });
  DDalphaAMG_set_configuration(array.data(), &status);
}

DropInCaller::Array DropInCaller::local(const Values& field) const {
  Array array{Values(static_cast<std::size_t>(volume(own_extents()) * 12))};
  for_each_site([&](const Extents& x, std::int64_t global) {
    std::copy_n(&field[global * 12], 12, &array.values[place_of(x)]);
  });
  return array;
}

Values DropInCaller::whole(const Array& array) const {
  Values field(static_cast<std::size_t>(volume(extents) * 12));
  for_each_site([&](const Extents& x, std::int64_t global) {
    std::copy_n(&array.values[place_of(x)], 12, &field[global * 12]);
  });
  MPI_Allreduce(MPI_IN_PLACE, field.data(), 2 * static_cast<int>(field.size()), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
  return field;
}

std::int64_t DropInCaller::place_of(const Extents& x) const {
  return is_as_tmlqcd_ ? spinor_with_z_fastest(x[3], x[2], x[1], x[0]) / 2
                       : 12 * reference::site_index(own_extents(), x);
}

Values DropInCaller::noise(std::uint32_t seed) {
  return part_of(reference::random_field(seed), extents, {.extents = extents}, 12);
}

Values DropInCaller::plain_d(const Values& x, double sign) const {
  const reference::Wilson d{
      .lattice = extents,
      .links = links_,
      .mass = 0.5 / parameters.kappa - 4,
      .csw = init.csw,
      .time_sign = 1,
      .theta = {init.theta[3], init.theta[2], init.theta[1], init.theta[0]},
      .twisted_mass = -sign * parameters.mu,
      .twist_shifts = {-sign * parameters.mu_even_shift, -sign * parameters.mu_odd_shift}};
  return in_other_basis(reference::apply(d, reference::field_of(in_other_basis(x))));
}

Values DropInCaller::plain_doublet(const Values& x, double even_shift, double odd_shift) const {
  const std::int64_t half = std::ssize(x) / 2;
  Values y = plain_d({x.begin(), x.begin() + half});
  std::ranges::copy(plain_d({x.begin() + half, x.end()}, -1), std::back_inserter(y));
  const Values turned = with_g5(x);
  for (std::int64_t i = 0; i < 2 * half; ++i) {
    const std::int64_t other = (i + half) % (2 * half);
    y[i] += -parameters.epsbar * x[other] +
            reference::Complex(0, is_odd(i, extents) ? odd_shift : even_shift) * turned[other];
  }
  return y;
}

Values DropInCaller::with_g5(Values x, bool odd_only) {
  for (std::int64_t i = 0; i < std::ssize(x); ++i) {
    const double sign = i % 12 < 6 ? 1 : -1;
    x[i] *= odd_only && !is_odd(i, extents) ? 0 : sign;
  }
  return x;
}

std::string DropInCaller::refusal(const std::function<void()>& call) {
  status.success = 1;
  testing::internal::CaptureStderr();
  call();
  std::string text = testing::internal::GetCapturedStderr();
  EXPECT_EQ(status.success, 0) << text;
  text.resize(512);
  MPI_Bcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  return text.substr(0, text.find('\0'));
}

} // namespace halograph::test
