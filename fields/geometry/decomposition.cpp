#include "fields/geometry/decomposition.hpp"

#include "fields/geometry/boxes.hpp"
#include "graph/util/text.hpp"

#include <algorithm>
#include <functional>

namespace halograph::detail {
namespace {

template <class Operation>
Extents each(const Extents& a, const Extents& b, Operation operation) {
  Extents result{};
  std::ranges::transform(a, b, result.begin(), operation);
  return result;
}

Extents quotient(const Extents& a, const Extents& b) {
  return each(a, b, std::divides{});
}

Extents product(const Extents& a, const Extents& b) {
  return each(a, b, std::multiplies{});
}

std::vector<int> common_divisors(int a, int b) {
  std::vector<int> divisors;
  for (int d = 1; d <= std::min(a, b); ++d) {
    if (a % d == 0 && b % d == 0) {
      divisors.push_back(d);
    }
  }
  return divisors;
}

/// The sites on the cut faces of one block.
std::int64_t surface(const Extents& lattice, const Extents& cuts) {
  const Extents block = quotient(lattice, cuts);
  std::int64_t sites = 0;
  for (int mu = 0; mu < dimensions; ++mu) {
    sites += cuts[mu] > 1 ? volume(block) / block[mu] : 0;
  }
  return sites;
}

/// The cut into `parts` blocks that divides `allowed` and has the least surface. Of equals, the
/// one that cuts the slower dimensions, whose faces are contiguous.
std::optional<Extents> least_surface(const Extents& lattice, const Extents& allowed, int parts) {
  std::optional<Extents> best;
  for (const int x : common_divisors(allowed[0], parts)) {
    for (const int y : common_divisors(allowed[1], parts / x)) {
      for (const int z : common_divisors(allowed[2], parts / x / y)) {
        const Extents cuts{x, y, z, parts / x / y / z};
        if (allowed[3] % cuts[3] == 0 &&
            (!best || surface(lattice, cuts) < surface(lattice, *best))) {
          best = cuts;
        }
      }
    }
  }
  return best;
}

bool divides(const Extents& parts, const Extents& whole) {
  return std::ranges::min(parts) >= 1 && product(quotient(whole, parts), parts) == whole;
}

Extents beside(Extents position, int direction, const Extents& grid) {
  const int mu = dimension_of(direction);
  position[mu] = (position[mu] + (is_forward(direction) ? 1 : grid[mu] - 1)) % grid[mu];
  return position;
}

} // namespace

void validate(const RankGrid& rank_grid, int ranks) {
  const Extents& extents = rank_grid.extents;
  require(std::ranges::min(extents) >= 1 &&
              1.0 * extents[0] * extents[1] * extents[2] * extents[3] == ranks,
          "rank_grid is ", join(extents, ","), ", but the context has ", ranks, " ranks");
  require(rank_grid.ranks.empty() || std::ssize(rank_grid.ranks) == ranks, "rank_grid lists ",
          rank_grid.ranks.size(), " ranks, but the context has ", ranks);
  std::vector<bool> placed(static_cast<std::size_t>(ranks));
  for (const int rank : rank_grid.ranks) {
    require(rank >= 0 && rank < ranks, "rank_grid has the rank ", rank, ", but the context has ",
            ranks, " ranks");
    require(!placed[rank], "rank_grid has the rank ", rank, " twice");
    placed[rank] = true;
  }
}

Decomposition::Decomposition(const Extents& lattice, const std::optional<Extents>& given, int ranks,
                             int gpus, const std::optional<RankGrid>& rank_grid)
    : lattice_(lattice) {
  const std::string name = join(lattice, ",");
  require(std::ranges::min(lattice) >= 1, "the lattice ", name, " has an extent below 1");
  require(1.0 * lattice[0] * lattice[1] * lattice[2] * lattice[3] <= max_sites, "the lattice ",
          name, " is too large: the limit is 2^40 sites");
  // What the caller has not cut is cut for the least surface.
  Extents fixed{1, 1, 1, 1};
  if (rank_grid) {
    validate(*rank_grid, ranks);
    fixed = rank_grid->extents;
    require(divides(fixed, lattice), "rank_grid ", join(fixed, ","),
            " does not divide the lattice ", name);
  }
  const Extents rest = quotient(lattice, fixed);
  std::optional<Extents> grid = given;
  for (int share = gpus; !grid && share > 1; --share) {
    if (const auto cuts = least_surface(rest, rest, rank_grid ? share : ranks * share)) {
      grid = product(*cuts, fixed);
    }
  }
  if (grid) {
    require(divides(*grid, lattice), "the grid ", join(*grid, ","), " does not divide the lattice ",
            name);
    require(divides(fixed, *grid), "the grid ", join(*grid, ","), " is no multiple of rank_grid ",
            join(fixed, ","));
  }
  const auto shares = rank_grid ? fixed : least_surface(lattice, grid.value_or(lattice), ranks);
  if (!shares) {
    throw InvalidArgument(grid
                              ? concat("the grid ", join(*grid, ","), " has ", volume(*grid),
                                       " domains, which ", ranks, " ranks cannot share equally")
                              : concat("no grid for ", ranks, " ranks divides the lattice ", name));
  }
  rank_grid_ = rank_grid.value_or(RankGrid{*shares});
  grid_ = grid.value_or(*shares);
  require(volume(grid_) / ranks <= max_rank_domains, "the grid ", join(grid_, ","),
          " is too fine: the limit is ", max_rank_domains, " domains a rank");
  require(volume(lattice) / volume(grid_) <= max_domain_sites, "the lattice ", name,
          " is too large for the grid ", join(grid_, ","), ": the limit is 2^24 sites a domain");
}

Extents Decomposition::position_of(int rank) const {
  const std::vector<int>& ranks = rank_grid_.ranks;
  return coordinates_in({{}, rank_grid_.extents},
                        ranks.empty() ? rank : std::ranges::find(ranks, rank) - ranks.begin());
}

int Decomposition::rank_at(const Extents& position) const {
  const auto index = static_cast<int>(index_in({{}, rank_grid_.extents}, position));
  return rank_grid_.ranks.empty() ? index : rank_grid_.ranks[index];
}

Box Decomposition::box_of(int rank) const {
  const Extents extents = quotient(lattice_, rank_grid_.extents);
  return {product(position_of(rank), extents), extents};
}

int Decomposition::next_rank(int rank, int direction) const {
  return rank_at(beside(position_of(rank), direction, rank_grid_.extents));
}

Owner Decomposition::owner(const Extents& position) const {
  const Extents share = quotient(grid_, rank_grid_.extents);
  const Extents rank = quotient(position, share);
  return {.rank = rank_at(rank),
          .index = static_cast<int>(index_in({product(rank, share), share}, position))};
}

std::vector<Domain> Decomposition::domains_of(int rank) const {
  const Extents extents = quotient(lattice_, grid_);
  const Box share{quotient(box_of(rank).origin, extents), quotient(grid_, rank_grid_.extents)};
  std::vector<Domain> domains;
  for (std::int64_t i = 0; i < volume(share.extents); ++i) {
    const Extents position = coordinates_in(share, i);
    const Box box{product(position, extents), extents};
    Domain& domain = domains.emplace_back(Domain{box, Geometry(box), {}});
    for (int d = 0; d < directions; ++d) {
      domain.neighbours[d] = owner(beside(position, d, grid_));
    }
  }
  return domains;
}

} // namespace halograph::detail
