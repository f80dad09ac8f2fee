// The defaults here were chosen by the times in docs/performance.md.

#include "solvers/multigrid/coarsening_plan.hpp"

#include "codelets/krylov/ca_gcr.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/util/text.hpp"
#include "operators/transfer/transfer_state.hpp"

#include <cmath>

namespace halograph::detail {
namespace {

constexpr int max_levels = 4;

/// The lattice of one level.
struct Grid {
  Extents whole;
  Extents domain;
  int n;
};

/// The divisor of a domain's extent that is nearest the one wanted, with a penalty for an odd
/// coarse extent, which rules out even-odd work.
int choose_block(int whole, int domain, bool from_fine) {
  const double wanted = from_fine && whole >= 16 ? 4 : 2;
  const auto cost = [&](int block) {
    return std::abs(std::log2(block / wanted)) + (whole / block % 2 != 0 ? 1.01 : 0) +
           (block == 1 ? 0.5 : 0);
  };
  int best = 1;
  for (int block = 2; block <= std::min(domain, 16); ++block) {
    best = domain % block == 0 && cost(block) < cost(best) ? block : best;
  }
  return best;
}

template <class Value>
void choose(Value& open, Value otherwise) {
  open = open != Value{} ? open : otherwise;
}

void choose_space(Coarsening& level, const Grid& above, bool from_fine) {
  for (int mu = 0; mu < dimensions; ++mu) {
    choose(level.block[mu], choose_block(above.whole[mu], above.domain[mu], from_fine));
  }
  validate_block(above.domain, level.block);
  // Beyond a quarter of a block's numbers, a coarse level is no cheaper than the one above.
  const std::int64_t quarter = volume(level.block) * above.n / 8;
  choose(level.vectors, static_cast<int>(std::clamp<std::int64_t>(quarter / 2 * 2, 2, 24)));
  validate_vectors(above.n, level.block, level.vectors);
  require(level.vectors * volume(above.domain) <= 1 << 26, "too large: ", level.vectors,
          " vectors times a domain's sites are more than 2^26, so a finer grid is needed");
}

void choose_work(Coarsening& level, bool is_last, bool in_half) {
  choose(level.setup_passes, 2);
  choose(level.smoothing_steps, in_half ? 10 : 7);
  choose(level.tolerance, 0.1);
  choose(level.max_iterations, is_last ? 100 : 8);
  require(level.setup_passes >= 1, "setup_passes must not be negative");
  require(level.smoothing_steps >= 1 && level.smoothing_steps <= krylov::ca_gcr::max_basis,
          "smoothing_steps is ", level.smoothing_steps, ", but must be from 1 to ",
          krylov::ca_gcr::max_basis);
  require(level.tolerance >= 1e-3 && level.tolerance < 1, "a coarse level's tolerance is ",
          level.tolerance, ", but must be from 0.001 and below 1");
  require(level.max_iterations >= 1, "a coarse level's max_iterations must not be negative");
}

std::string describe(const MultigridOptions& options) {
  std::string text =
      concat("levels ", options.levels, ", seed ", options.seed, ", links ",
             options.links ? to_string(*options.links) : "auto",
             options.half_smoother ? concat(", half smoother ", *options.half_smoother) : "");
  for (const Coarsening& level : options.coarsenings) {
    text += concat("; block ", join(level.block, ","), ", vectors ", level.vectors, ", passes ",
                   level.setup_passes, ", steps ", level.smoothing_steps, ", tolerance ",
                   exact_text(level.tolerance), ", iterations ", level.max_iterations);
  }
  return text;
}

} // namespace

bool smooths_in_half(const Lattice& lattice, const MultigridOptions& options) {
  return options.half_smoother.value_or(lattice.context().backend() == Backend::cuda);
}

std::vector<Coarsening> plan_coarsenings(const Lattice& lattice, int n,
                                         const MultigridOptions& options) {
  lattice.context().require_same("multigrid options", describe(options));
  const int given = static_cast<int>(options.coarsenings.size());
  require(options.levels == 0 || (options.levels >= 2 && options.levels <= max_levels),
          "levels is ", options.levels, ", but must be from 2 to ", max_levels);
  const int most = (options.levels != 0 ? options.levels : max_levels) - 1;
  require(given <= most, "there are options for ", given, " coarse levels, but at most ", most,
          " such levels");
  require(options.links != Precision::f64, "the coarse links are f32, i16 or i8, and not f64");

  std::vector<Coarsening> plan = options.coarsenings;
  Grid grid{lattice.extents(), domains_of(lattice)[0].box.extents, n};
  const auto needs_another = [&](int made) {
    constexpr std::int64_t large = 4096; // sites
    return made < std::max(given, 1) ||
           (made < most &&
            (options.levels != 0 || (volume(grid.whole) >= large && volume(grid.domain) >= 16)));
  };
  for (int made = 0; needs_another(made); ++made) {
    Coarsening& level = made < given ? plan[made] : plan.emplace_back();
    choose_space(level, grid, made == 0);
    for (int mu = 0; mu < dimensions; ++mu) {
      grid.whole[mu] /= level.block[mu];
      grid.domain[mu] /= level.block[mu];
    }
    grid.n = 2 * level.vectors;
    choose_work(level, !needs_another(made + 1),
                made == 0 && smooths_in_half(lattice, options) &&
                    has_even_extents(lattice.extents()));
  }
  return plan;
}

} // namespace halograph::detail
