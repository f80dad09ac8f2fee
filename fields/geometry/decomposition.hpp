#pragma once

#include "fields/geometry/geometry.hpp"

#include <halograph/fields/lattice.hpp>

#include <array>
#include <optional>
#include <vector>

namespace halograph::detail {

/// Which rank has a domain, and which of that rank's domains it is.
struct Owner {
  int rank;
  int index;
};

struct Domain {
  Box box;
  Geometry geometry;
  std::array<Owner, directions> neighbours;
};

/// How a lattice is cut into domains and dealt to ranks. A rank's domains form a box.
class Decomposition {
public:
  static constexpr std::int64_t max_sites = std::int64_t{1} << 40;
  static constexpr std::int64_t max_domain_sites = std::int64_t{1} << 24;
  static constexpr std::int64_t max_rank_domains = 4096; ///< eight MPI tags each

  /// Throws `InvalidArgument` for a grid that does not fit, or a size past the limits. By default
  /// each of a rank's `gpus` gets a domain, or as many of them as the extents allow.
  Decomposition(const Extents& lattice, const std::optional<Extents>& given, int ranks,
                int gpus = 1, const std::optional<RankGrid>& rank_grid = {});

  [[nodiscard]] const Extents& lattice() const { return lattice_; }
  [[nodiscard]] const Extents& grid() const { return grid_; }
  [[nodiscard]] const RankGrid& rank_grid() const { return rank_grid_; }
  [[nodiscard]] Box box_of(int rank) const;
  [[nodiscard]] std::vector<Domain> domains_of(int rank) const;

  /// Whose box lies beside that of `rank`.
  [[nodiscard]] int next_rank(int rank, int direction) const;

  /// The owner of the domain at `position` in the grid.
  [[nodiscard]] Owner owner(const Extents& position) const;

private:
  [[nodiscard]] Extents position_of(int rank) const;
  [[nodiscard]] int rank_at(const Extents& position) const;

  Extents lattice_;
  Extents grid_{};
  RankGrid rank_grid_{};
};

/// Throws unless `rank_grid` has each of so many ranks once.
void validate(const RankGrid& rank_grid, int ranks);

} // namespace halograph::detail
