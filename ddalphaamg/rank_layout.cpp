#include "rank_layout.hpp"

#include "require.hpp"

#include <algorithm>

namespace halograph::ddalphaamg {

RankLayout::RankLayout(const DDalphaAMG_init& init) {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  require(has_started != 0 && has_ended == 0, "MPI is not running");
  require(init.comm_cart != MPI_COMM_NULL && init.comm_cart != MPI_Comm{}, "comm_cart is null");
  int ranks = 0;
  MPI_Comm_size(init.comm_cart, &ranks);
  double places = 1;
  for (const int along : init.procs) {
    places *= std::max(along, 0);
  }
  int fits = places == ranks ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_MIN, init.comm_cart);
  require(fits != 0,
          "the product of procs must be the " + std::to_string(ranks) + " ranks of comm_cart");

  int topology = MPI_UNDEFINED;
  MPI_Topo_test(init.comm_cart, &topology);
  if (topology != MPI_CART) {
    constexpr std::array periodic{1, 1, 1, 1};
    MPI_Cart_create(init.comm_cart, 4, std::data(init.procs), periodic.data(), 0, &grid_);
    return;
  }
  int dimensions = 0;
  MPI_Cartdim_get(init.comm_cart, &dimensions);
  require(dimensions == 4, "comm_cart has " + std::to_string(dimensions) + " dimensions, not 4");
  MPI_Comm_dup(init.comm_cart, &grid_);
}

RankLayout::~RankLayout() {
  MPI_Comm_free(&grid_);
}

RankGrid RankLayout::rank_grid(const DDalphaAMG_init& init) const {
  RankGrid grid{.extents = reversed(std::data(init.procs))};
  grid.ranks.assign(static_cast<std::size_t>(volume(grid.extents)), -1);
  const bool by_place = init.Cart_coords == nullptr && init.Cart_rank != nullptr;
  for (int i = 0; i < std::ssize(grid.ranks); ++i) {
    std::array<int, 4> coords{};
    if (by_place) {
      for (int mu = 3, rest = i; mu >= 0; rest /= init.procs[mu--]) {
        coords[mu] = rest % init.procs[mu];
      }
      init.Cart_rank(grid_, coords.data(), &grid.ranks[i]);
      continue;
    }
    (init.Cart_coords != nullptr ? init.Cart_coords : MPI_Cart_coords)(grid_, i, 4, coords.data());
    int place = 0;
    for (int mu = 0; mu < 4; ++mu) {
      require(coords[mu] >= 0 && coords[mu] < init.procs[mu],
              "Cart_coords puts rank " + std::to_string(i) + " outside procs, which go T, Z, Y, X");
      place = place * init.procs[mu] + coords[mu];
    }
    grid.ranks[place] = i;
  }
  return grid;
}

} // namespace halograph::ddalphaamg
