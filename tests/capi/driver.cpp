#include "capi/driver.hpp"

namespace halograph::test {

halograph_context_options CDriver::target_options() {
  auto options = sized<halograph_context_options>();
  options.backend =
      context().backend() == Backend::cpu ? HALOGRAPH_BACKEND_CPU : HALOGRAPH_BACKEND_CUDA;
  options.executor = context().executor() == Executor::tasks ? HALOGRAPH_EXECUTOR_TASKS
                                                             : HALOGRAPH_EXECUTOR_CAPTURED;
  options.timeout = 120;
  return options;
}

void CDriver::SetUp() {
  OnTarget::SetUp();
  if (IsSkipped()) {
    return;
  }
  int count = ranks();
  const Extents extents{2, 2, 4, 2 * count};
  RankGrid reversed{{1, 1, 1, count}};
  for (int t = 0; t < count; ++t) {
    reversed.ranks.push_back(count - 1 - t);
  }
  const Extents grid{1, 1, 2, count};
  twins_.push_back(shifted_twins(Lattice(context(), extents, {.grid = grid, .rank_grid = reversed}),
                                 {.n = n}, 2));

  halograph_context_options options = target_options();
  std::ranges::copy(reversed.extents, std::data(options.rank_grid));
  options.rank_at = [](const int* position, void* data) {
    return *static_cast<int*>(data) - 1 - position[3];
  };
  options.rank_at_data = &count;
  options.policy = forced_policy;
  home = keep(halograph_context_destroy,
              std::bind_front(halograph_context_create, MPI_COMM_WORLD, &options));
  auto cut = sized<halograph_lattice_options>();
  std::ranges::copy(grid, std::data(cut.grid));
  lattice = keep(halograph_lattice_destroy,
                 std::bind_front(halograph_lattice_create, home, extents.data(), &cut));
  m = coarse(HALOGRAPH_F64);
}

void CDriver::TearDown() {
  for (std::shared_ptr<void>& handle : handles_) {
    handle.reset();
  }
}

halograph_operator* CDriver::coarse(int precision, int links) {
  auto options = sized<halograph_coarse_options>();
  options.n = n;
  options.precision = precision;
  options.links = links;
  halograph_operator* made =
      keep(halograph_operator_destroy, std::bind_front(halograph_coarse_create, lattice, &options));
  const Values y = in_order(Order::milc, twins().plain.links, twin_lattice(), 8, n * n);
  const Values x = in_order(Order::milc, twins().plain.clover, twin_lattice(), 1, n * n);
  HALOGRAPH_EXPECT_OK(halograph_coarse_set_links(made, y.data(), &milc, x.data(), &milc));
  return made;
}

halograph_operator* CDriver::schur_of(const halograph_operator* of,
                                      const halograph_schur_options* options) {
  return keep(halograph_operator_destroy, std::bind_front(halograph_schur_create, of, options));
}

halograph_solver* CDriver::solver_for(const halograph_operator* a, const halograph_operator* inner,
                                      const halograph_solver_options* options) {
  return keep(halograph_solver_destroy,
              std::bind_front(halograph_solver_create, a, inner, options));
}

halograph_vector* CDriver::zeros(int parity, int precision, int sources) {
  return keep(halograph_vector_destroy,
              std::bind_front(halograph_vector_create, lattice, n, precision, parity, sources));
}

halograph_vector* CDriver::random(std::uint32_t seed, int precision) {
  halograph_vector* vector = zeros(HALOGRAPH_BOTH_PARITIES, precision);
  const Values values =
      in_order(Order::space_spin_colour, reference::random_field(seed), twin_lattice(), 1, n);
  HALOGRAPH_EXPECT_OK(halograph_vector_import(vector, 0, values.data(), &spinor));
  return vector;
}

halograph_vector* CDriver::view(const halograph_vector* whole, int parity) {
  return keep(halograph_vector_destroy, std::bind_front(halograph_vector_view, whole, parity));
}

Values CDriver::whole(const halograph_vector* vector, int source) const {
  constexpr halograph_format plain{sizeof(plain), HALOGRAPH_LEXICOGRAPHIC, HALOGRAPH_F64, 0};
  Values local(static_cast<std::size_t>(volume(twin_lattice().local_box().extents) * n));
  HALOGRAPH_EXPECT_OK(halograph_vector_export(vector, source, local.data(), &plain, nullptr));
  const Vector twin(twin_lattice(), {.n = n});
  import_vector(twin, local.data(), {});
  return gathered(twin);
}

} // namespace halograph::test
