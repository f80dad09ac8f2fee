// The defaults here were chosen by the times in docs/performance.md.

#include "solvers/multigrid/coarsening_plan.hpp"

#include "codelets/krylov/ca_gcr.hpp"
#include "fields/geometry/domains.hpp"
#include "fields/layout/link_layout.hpp"
#include "graph/util/text.hpp"
#include "operators/transfer/transfer_state.hpp"
#include "solvers/shortcuts/shortcuts.hpp"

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

/// Of the system that is iterated on.
std::int64_t rows_on(const Grid& grid) {
  return volume(grid.whole) * grid.n / (has_even_extents(grid.whole) ? 2 : 1);
}

/// The numbers in all nine matrices of all sites.
std::int64_t entries_on(const Grid& grid) {
  return volume(grid.whole) * LinkLayout::slots * grid.n * grid.n;
}

/// The most that are copied to every rank: 2 GiB in f32.
constexpr std::int64_t most_gathered_entries = (std::int64_t{1} << 28) - 1;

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
  choose(level.twist_factor, 1.0);
  choose(level.max_iterations, is_last ? 100 : 8);
  require(level.setup_passes >= 1, "setup_passes must not be negative");
  require(level.smoothing_steps >= 1 && level.smoothing_steps <= krylov::ca_gcr::max_basis,
          "smoothing_steps is ", level.smoothing_steps, ", but must be from 1 to ",
          krylov::ca_gcr::max_basis);
  require(level.tolerance >= 1e-3 && level.tolerance < 1, "a coarse level's tolerance is ",
          level.tolerance, ", but must be from 0.001 and below 1");
  require(level.max_iterations >= 1, "a coarse level's max_iterations must not be negative");
  require(level.twist_factor > 0 && std::isfinite(level.twist_factor), "a twist_factor is ",
          level.twist_factor, ", but must be positive and finite");
}

std::string describe(const MultigridOptions& options) {
  std::string text =
      concat("levels ", options.levels, ", seed ", options.seed, ", links ",
             options.links ? to_string(*options.links) : "auto",
             options.half_smoother ? concat(", half smoother ", *options.half_smoother) : "",
             ", coarsest ", to_string(options.coarsest),
             options.agglomerate ? concat(", agglomerate ", *options.agglomerate) : "",
             options.deflate ? concat(", deflate ", *options.deflate) : "");
  for (const Coarsening& level : options.coarsenings) {
    text += concat("; block ", join(level.block, ","), ", vectors ", level.vectors, ", passes ",
                   level.setup_passes, ", steps ", level.smoothing_steps, ", tolerance ",
                   exact_text(level.tolerance), ", iterations ", level.max_iterations,
                   ", twist factor ", exact_text(level.twist_factor));
  }
  return text;
}

/// Whether the level on `above` must be agglomerated, for the blocks of `next` to fit. Those that
/// are open count only if `at_will`.
bool needs_whole(const Coarsening& next, const Grid& above, bool at_will) {
  for (int mu = 0; mu < dimensions; ++mu) {
    int block = next.block[mu];
    choose(block, at_will ? choose_block(above.whole[mu], above.whole[mu], false) : 1);
    if (block > 0 && above.domain[mu] % block != 0) {
      return true;
    }
  }
  return false;
}

Coarsest choose_coarsest(const Context& context, const Grid& last, const Coarsening& given,
                         Coarsest wanted) {
  if (wanted == Coarsest::direct) {
    require_direct(context, rows_on(last));
  }
  if (wanted != Coarsest::automatic) {
    return wanted;
  }
  if (given.tolerance != 0 || given.max_iterations != 0) {
    return Coarsest::krylov;
  }
  // It is then factored in 0.1 s or less, and a solve costs as much as a few steps of GCR.
  const std::int64_t few_rows = context.backend() == Backend::cuda ? 3072 : 768;
  return rows_on(last) <= few_rows ? Coarsest::direct : Coarsest::automatic;
}

/// Whether a rank works through all of the last level in less time than its messages would take.
bool repays_gathering(const Lattice& lattice, const Grid& last, Coarsest coarsest) {
  constexpr std::int64_t entries_in_three_latencies = 25'000'000; // on a GPU
  const bool on_gpu = lattice.context().backend() == Backend::cuda;
  return lattice.has_halos() && (coarsest == Coarsest::direct ||
                                 (on_gpu && entries_on(last) <= entries_in_three_latencies));
}

/// The modes near zero go with the volume (Banks and Casher, Nucl. Phys. B 169, 103, 1980). A cycle
/// that fails on many more is a poor one, which deflation will not mend.
int most_modes(const Grid& grid, bool is_fine, std::optional<int> given) {
  Deflation::validate(given.value_or(0), rows_on(grid));
  const int limit = Deflation::most_for(rows_on(grid));
  const std::int64_t for_volume = std::max<std::int64_t>(rows_on(grid) >> (is_fine ? 17 : 11), 12);
  return given.value_or(std::min<std::int64_t>(for_volume, limit / 2));
}

void validate(const MultigridOptions& options, int most_levels) {
  require(options.levels == 0 || (options.levels >= 2 && options.levels <= max_levels),
          "levels is ", options.levels, ", but must be from 2 to ", max_levels);
  require(std::ssize(options.coarsenings) <= most_levels, "there are options for ",
          options.coarsenings.size(), " coarse levels, but at most ", most_levels, " such levels");
  require(options.links != Precision::f64, "the coarse links are f32, i16 or i8, and not f64");
}

} // namespace

MultigridPlan plan_multigrid(const Finest& finest, const MultigridOptions& options) {
  const Lattice& lattice = finest.lattice;
  const Context& context = lattice.context();
  context.require_same("multigrid options", describe(options));
  const int given = static_cast<int>(options.coarsenings.size());
  const int most = (options.levels != 0 ? options.levels : max_levels) - 1;
  validate(options, most);
  Grid grid{lattice.extents(), domains_of(lattice)[0].box.extents, finest.n};
  MultigridPlan plan{.levels = options.coarsenings,
                     .in_half = finest.is_wilson && has_even_extents(lattice.extents()) &&
                                options.half_smoother.value_or(context.backend() == Backend::cuda)};
  const auto may_gather = [&] {
    return options.agglomerate != false && entries_on(grid) <= most_gathered_entries;
  };
  // A caller who asks for neither of these two finds its levels on the grid, if they fit there.
  const bool at_will = options.agglomerate == true || options.coarsest == Coarsest::direct;
  const auto needs_another = [&](int made) {
    constexpr std::int64_t many_sites = 4096;
    const bool is_large =
        volume(grid.whole) >= many_sites ||
        (options.coarsest == Coarsest::direct && rows_on(grid) > most_direct_rows(context));
    const bool has_room = volume(grid.domain) >= 16 || (at_will && may_gather());
    return made < std::max(given, 1) ||
           (made < most && (options.levels != 0 || (is_large && has_room)));
  };
  for (int made = 0; needs_another(made); ++made) {
    Coarsening& level = made < given ? plan.levels[made] : plan.levels.emplace_back();
    if (made > 0 && may_gather() && needs_whole(level, grid, at_will)) {
      plan.gathered = plan.gathered.value_or(made - 1);
      grid.domain = grid.whole;
    }
    const bool is_fine = made == 0 && finest.is_wilson;
    choose_space(level, grid, is_fine);
    plan.most_modes.push_back(
        most_modes(grid, is_fine, made == 0 ? options.deflate : std::nullopt));
    for (int mu = 0; mu < dimensions; ++mu) {
      grid.whole[mu] /= level.block[mu];
      grid.domain[mu] /= level.block[mu];
    }
    grid.n = 2 * level.vectors;
    const bool is_last = !needs_another(made + 1);
    if (is_last) {
      plan.coarsest = choose_coarsest(context, grid, level, options.coarsest);
      plan.may_raise_twist = level.twist_factor == 0;
    }
    choose_work(level, is_last, made == 0 && plan.in_half);
  }
  if (!plan.gathered &&
      options.agglomerate.value_or(repays_gathering(lattice, grid, plan.coarsest))) {
    require(may_gather(),
            "too large: a level is agglomerated only if its links take under 2 GiB in "
            "f32, and the last is ",
            join(grid.whole, ","), ", with n = ", grid.n);
    plan.gathered = plan.levels.size() - 1;
  }
  return plan;
}

} // namespace halograph::detail
