#pragma once

#include <DDalphaAMG.h>
#include <halograph/fields/lattice.hpp>

namespace halograph::ddalphaamg {

/// From a list that goes T, Z, Y, X to one that goes x, y, z, t.
template <class T>
std::array<T, 4> reversed(const T* four) {
  return {four[3], four[2], four[1], four[0]};
}

/// The caller's ranks, as a Cartesian communicator of our own.
class RankLayout {
public:
  /// Collective.
  explicit RankLayout(const DDalphaAMG_init& init);
  RankLayout(const RankLayout&) = delete;
  RankLayout& operator=(const RankLayout&) = delete;
  ~RankLayout();

  [[nodiscard]] MPI_Comm communicator() const { return grid_; }

  /// By the caller's functions, where it has any.
  [[nodiscard]] RankGrid rank_grid(const DDalphaAMG_init& init) const;

private:
  MPI_Comm grid_ = MPI_COMM_NULL;
};

} // namespace halograph::ddalphaamg
