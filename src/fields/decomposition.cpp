#include "fields/decomposition.hpp"

#include "fields/boxes.hpp"
#include "graph/text.hpp"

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

} // namespace

Decomposition::Decomposition(const Extents& lattice, const std::optional<Extents>& given, int ranks,
                             int gpus)
    : lattice_(lattice) {
  const std::string name = join(lattice, ",");
  require(std::ranges::min(lattice) >= 1, "the lattice ", name, " has an extent below 1");
  require(1.0 * lattice[0] * lattice[1] * lattice[2] * lattice[3] <= max_sites, "the lattice ",
          name, " is too large: the limit is 2^40 sites");
  std::optional<Extents> grid = given;
  for (int share = gpus; !grid && share > 1; --share) {
    grid = least_surface(lattice, lattice, ranks * share);
  }
  if (grid) {
    require(std::ranges::min(*grid) >= 1 && product(quotient(lattice, *grid), *grid) == lattice,
            "the grid ", join(*grid, ","), " does not divide the lattice ", name);
  }
  const auto rank_grid = least_surface(lattice, grid.value_or(lattice), ranks);
  if (!rank_grid) {
    throw InvalidArgument(grid
                              ? concat("the grid ", join(*grid, ","), " has ", volume(*grid),
                                       " domains, which ", ranks, " ranks cannot share equally")
                              : concat("no grid for ", ranks, " ranks divides the lattice ", name));
  }
  rank_grid_ = *rank_grid;
  grid_ = grid.value_or(rank_grid_);
  require(volume(grid_) / ranks <= max_rank_domains, "the grid ", join(grid_, ","),
          " is too fine: the limit is ", max_rank_domains, " domains a rank");
  require(volume(lattice) / volume(grid_) <= max_domain_sites, "the lattice ", name,
          " is too large for the grid ", join(grid_, ","), ": the limit is 2^24 sites a domain");
}

Box Decomposition::box_of(int rank) const {
  const Extents extents = quotient(lattice_, rank_grid_);
  return {product(coordinates_in({{}, rank_grid_}, rank), extents), extents};
}

Owner Decomposition::owner(const Extents& position) const {
  const Extents share = quotient(grid_, rank_grid_);
  const Extents rank = quotient(position, share);
  return {.rank = static_cast<int>(index_in({{}, rank_grid_}, rank)),
          .index = static_cast<int>(index_in({product(rank, share), share}, position))};
}

std::vector<Domain> Decomposition::domains_of(int rank) const {
  const Extents extents = quotient(lattice_, grid_);
  const Box share{quotient(box_of(rank).origin, extents), quotient(grid_, rank_grid_)};
  std::vector<Domain> domains;
  for (std::int64_t i = 0; i < volume(share.extents); ++i) {
    const Extents position = coordinates_in(share, i);
    const Box box{product(position, extents), extents};
    Domain& domain = domains.emplace_back(Domain{box, Geometry(box), {}});
    for (int d = 0; d < directions; ++d) {
      const int mu = dimension_of(d);
      Extents next = position;
      next[mu] = (next[mu] + (is_forward(d) ? 1 : grid_[mu] - 1)) % grid_[mu];
      domain.neighbours[d] = owner(next);
    }
  }
  return domains;
}

} // namespace halograph::detail
