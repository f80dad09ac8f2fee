#pragma once

// Stopping rules that look at the residual where x is small, which its norm does not:
//
//     the residual of time slice t   (|r_t| / |x_t|) (|x| / |b|)
//     the heavy-quark residual       sqrt(mean over sites of |r(s)|^2 / |x(s)|^2)
//
// The second is MILC's relative residue, and QUDA's QUDA_HEAVY_QUARK_RESIDUAL.
//
// They are measured once the norm would end a solve. If one is not met, further runs *refine* x.
// Near the source, r is by then rounding error, and still far larger than all of x elsewhere. So
// such a run takes r only on the slices and sites that fall short, scaled to norm 1. Each moves the
// edge of what is right outwards, by the factor that it gains.

#include "codelets/krylov/solve_state.hpp"
#include "codelets/launch/vector_part.hpp"

namespace halograph::detail::krylov {

/// 0 turns a rule off.
struct LocalTolerances {
  double slice;
  double heavy_quark;
};

/// Sums over the sites of a plane or a slice.
struct LocalSums {
  double r2;
  double x2;
  double ratio2; ///< |r|^2 / |x|^2, or 1 where only x is zero
  double short2; ///< |r|^2 on the sites that fall short of the heavy-quark tolerance
};

/// What a source's refinement remembers, and its next mask.
struct Refinement {
  /// What is above this times a tolerance falls short. It starts below 1, so that what has been
  /// left alone does not cross the tolerance later, and rises when rounding is in the way.
  double slack = 0.25;
  double lowest2 = std::numeric_limits<double>::infinity(); ///< of the masked residuals
  int stuck = 0; ///< runs in a row that did not halve that

  // What has |r|^2 > bound2 |x|^2 is kept, times `scale`. A negative bound keeps nothing.
  double slice_bound2 = -1;
  double site_bound2 = -1;
  double scale = 0; ///< 0 leaves all of r as it is

  [[nodiscard]] static constexpr Refinement of(const KrylovState& k, const Refinement& stored) {
    return k.refined ? stored : Refinement{};
  }
};

constexpr bool exceeds(double r2, double x2, double bound2) {
  return bound2 >= 0 && r2 > bound2 * x2;
}

/// A domain's r and x, in planes of fixed z and t. An item is one source in one plane.
template <class Real>
struct Planes {
  Geometry geometry;
  VectorSites<Complex<Real>> r;
  VectorSites<const Complex<Real>> x;

  [[nodiscard]] constexpr int source(int item) const { return item % x.sources; }
  [[nodiscard]] constexpr int slice(int item) const {
    return item / x.sources / geometry.extent(2);
  }

  /// Calls `visit(the site's r, |r|^2, |x|^2)`.
  template <class Team, class Visit>
  constexpr void for_each_site(int item, Team team, Visit visit) const {
    team.for_each(geometry.stride(2), [&](int i) {
      const int site = item / x.sources * geometry.stride(2) + i;
      if (const Parity parity = geometry.parity(site); x.held != opposite(parity)) {
        Complex<Real>* its_r = r.find(geometry, site, parity, source(item));
        const Complex<Real>* its_x = x.find(geometry, site, parity, source(item));
        double r2 = 0;
        double x2 = 0;
        for (int k = 0; k < x.per_site; ++k) {
          r2 += abs2(its_r[k]);
          x2 += abs2(its_x[k]);
        }
        visit(its_r, r2, x2);
      }
    });
  }
};

template <class Real>
struct MeasurePlanes {
  Planes<Real> planes;
  LocalTolerances tolerances;
  ScalarSets scalars;
  const Refinement* refinements;
  LocalSums* sums; ///< [plane][source]

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int source = planes.source(item);
    const KrylovState& k = state_of(scalars[source]);
    if (k.pending == 0) {
      return;
    }
    const double bound = Refinement::of(k, refinements[source]).slack * tolerances.heavy_quark;
    LocalSums sum{};
    planes.for_each_site(item, team, [&](const auto* /*r*/, double r2, double x2) {
      sum.r2 += r2;
      sum.x2 += x2;
      sum.ratio2 += x2 > 0 ? r2 / x2 : static_cast<double>(r2 > 0);
      sum.short2 += exceeds(r2, x2, bound * bound) ? r2 : 0;
    });
    sum = {team.sum(sum.r2), team.sum(sum.x2), team.sum(sum.ratio2), team.sum(sum.short2)};
    if (team.leads()) {
      sums[item] = sum;
    }
  }
};

/// Gives a domain's share of each slice of the whole lattice. An item is a source.
struct SumPlanes {
  Box domain;
  int slices;
  int sources;
  const LocalSums* planes;
  LocalSums* sums; ///< [source][slice]

  template <class Team>
  constexpr void operator()(int source, Team team) const {
    team.for_each(slices, [&](int slice) {
      const int t = slice - domain.origin[3];
      LocalSums sum{};
      for (int z = 0; t >= 0 && t < domain.extents[3] && z < domain.extents[2]; ++z) {
        const LocalSums& its = planes[(t * domain.extents[2] + z) * sources + source];
        sum = {sum.r2 + its.r2, sum.x2 + its.x2, sum.ratio2 + its.ratio2, sum.short2 + its.short2};
      }
      sums[std::int64_t{source} * slices + slice] = sum;
    });
  }
};

/// Ends each solve that is pending, or has it refined. An item is a source.
struct JudgeLocally {
  LocalTolerances tolerances;
  int slices;
  double sites;
  const LocalSums* sums;
  ScalarSets scalars;
  Refinement* refinements;
  double* residuals; ///< on the host: for each source, its slices' and the heavy-quark one

  template <class Team>
  constexpr void operator()(int source, Team team) const {
    Krylov k(scalars[source]);
    Refinement next = Refinement::of(k, refinements[source]);
    next.scale = 0;
    if (k.pending != 0) {
      judge(k, next, sums + std::int64_t{source} * slices,
            residuals + std::int64_t{source} * (slices + 1), team);
      k.save(team);
    }
    team.sync();
    if (team.leads()) {
      refinements[source] = next;
    }
  }

private:
  static constexpr int max_stuck = 8;

  template <class Team>
  constexpr void judge(Krylov& k, Refinement& next, const LocalSums* all, double* found,
                       Team team) const {
    const auto total = [&](auto term) {
      double sum = 0;
      team.for_each(slices, [&](int t) { sum += term(all[t]); });
      return team.sum(sum);
    };
    const double gain2 = total([](const LocalSums& its) { return its.x2; }) / k.b2;
    const double heavy_quark =
        std::sqrt(total([](const LocalSums& its) { return its.ratio2; }) / sites);
    double worst = 0;
    team.for_each(slices, [&](int t) {
      const double ratio2 = all[t].r2 / all[t].x2;
      const double its =
          all[t].r2 == 0 ? 0 : std::sqrt(is_finite(ratio2) ? ratio2 * gain2 : ratio2);
      worst = max_magnitude(worst, its);
      found[t] = its;
    });
    worst = team.max(worst);
    if (team.leads()) {
      found[slices] = heavy_quark;
    }

    const double slice_excess = tolerances.slice > 0 ? worst / tolerances.slice : 0;
    const double site_excess =
        tolerances.heavy_quark > 0 ? heavy_quark / tolerances.heavy_quark : 0;
    const double excess = max_magnitude(slice_excess, site_excess);
    if (k.outcome != Outcome::converged || excess <= 1) {
      k.conclude(k.outcome);
      return;
    }
    const auto squared = [&](double tolerance) {
      return next.slack * next.slack * tolerance * tolerance;
    };
    next.slice_bound2 = slice_excess > 1 ? squared(tolerances.slice) / (gain2 > 0 ? gain2 : 1) : -1;
    next.site_bound2 = site_excess > 1 ? squared(tolerances.heavy_quark) : -1;
    const double kept2 = total([&](const LocalSums& its) {
      const double of_sites = site_excess > 1 ? its.short2 : 0;
      return exceeds(its.r2, its.x2, next.slice_bound2) ? its.r2 : of_sites;
    });
    next.stuck = kept2 < next.lowest2 / 4 ? 0 : next.stuck + 1;
    next.lowest2 = next.stuck == 0 ? kept2 : next.lowest2;
    next.slack *= next.stuck >= 2 ? 4 : 1;
    if (k.iterations >= k.settings.max_iterations) {
      k.conclude(Outcome::iteration_limit);
    } else if (kept2 > 0 && next.stuck < max_stuck) {
      next.scale = 1 / std::sqrt(kept2);
      k.refine(std::sqrt(kept2), 0.1 / excess);
    } else {
      k.conclude(Outcome::stagnated);
    }
  }
};

/// Leaves of r what the next run is to take.
template <class Real>
struct MaskPlanes {
  Planes<Real> planes;
  int first_slice;
  int slices;
  const LocalSums* sums;
  const Refinement* refinements;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const int source = planes.source(item);
    const Refinement mask = refinements[source];
    if (mask.scale == 0) {
      return;
    }
    const LocalSums slice = sums[std::int64_t{source} * slices + first_slice + planes.slice(item)];
    const bool whole = exceeds(slice.r2, slice.x2, mask.slice_bound2);
    planes.for_each_site(item, team, [&](Complex<Real>* r, double r2, double x2) {
      const double scale = whole || exceeds(r2, x2, mask.site_bound2) ? mask.scale : 0;
      for (int k = 0; k < planes.r.per_site; ++k) {
        r[k] = convert<Real>(scale * convert<double>(r[k]));
      }
    });
  }
};

} // namespace halograph::detail::krylov
