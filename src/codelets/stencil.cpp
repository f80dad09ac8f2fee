#include "codelets/stencil.hpp"

#include "codelets/simd/kernels.hpp"
#include "codelets/team.hpp"

#include <utility>

namespace halograph::detail {
namespace {

/// The matrices that all items read together.
std::int64_t matrices_read(const StencilPlan& plan) {
  const std::int64_t sites = plan.geometry.sites(plan.parity);
  std::int64_t matrices = plan.clover ? sites : 0;
  for (int mu = 0; mu < dimensions; ++mu) {
    const std::int64_t leaving = plan.cut.has(mu) ? 2 * sites / plan.geometry.extent(mu) : 0;
    matrices +=
        (plan.inner_hops ? 2 * sites - leaving : 0) + (plan.ghost_hops.has(mu) ? leaving : 0);
  }
  return matrices;
}

/// A site adds its inner legs, and then the ghost legs of each dimension, as sums of their own. So
/// every form gives the same bits.
constexpr int sums = 1 + dimensions;

template <class Stored>
constexpr int sum_of(const Leg<Stored>& leg, int l) {
  return leg.from_ghost ? 1 + dimension_of(l) : 0;
}

template <class Stored, class Real>
void stage(const Stencil& stencil, const Leg<Stored>& leg, int l, Pair<Real>* to) {
  const auto factor = static_cast<Real>(factor_of(stencil, l));
  for (int i = 0; i < stencil.plan.n / 2; ++i) {
    to[i] = load_pair(stencil.plan, leg, i, factor);
  }
}

template <class Stored>
void run_sites(const Stencil& stencil, Range items) {
  using Real = RealFor<Stored>;
  const StencilPlan& plan = stencil.plan;
  const simd::ProductKernel kernel = simd::product_kernel(plan.n, plan.links, plan.dagger);
  const int pairs = plan.n / 2;
  alignas(64) std::array<Pair<Real>, legs * max_n / 2> vectors; // NOLINT(*-member-init): 36 kB
  std::array<const void*, legs + simd::matrices_at_once> matrices{};
  for (auto item = static_cast<int>(items.begin); item < items.end; ++item) {
    const int site = site_of(plan, item);
    if (site == no_site) {
      continue;
    }
    std::array<Leg<Stored>, legs> found{};
    for (int l = 0; l < legs; ++l) {
      found[l] = find_leg<Stored>(stencil, site, l);
    }
    int taken = 0;
    std::array<int, sums + 1> first{};
    for (int sum = 0; sum < sums; ++sum) {
      for (int l = 0; l < legs; ++l) {
        if (found[l].matrix != nullptr && sum_of(found[l], l) == sum) {
          stage(stencil, found[l], l, &vectors[taken * pairs]);
          matrices[taken++] = found[l].matrix;
        }
      }
      first[sum + 1] = taken;
    }
    const int next = item + 1 < items.end ? site_of(plan, item + 1) : no_site;
    for (int l = 0; l < simd::matrices_at_once; ++l) {
      const void* likely = next != no_site ? find_leg<Stored>(stencil, next, l).matrix : nullptr;
      matrices[taken + l] = likely != nullptr ? likely : stencil.links;
    }
    const std::int64_t offset = offset_of(plan, site);
    Real* out = static_cast<Real*>(stencil.out) + offset;
    for (int i = 0; i < 2 * plan.n; ++i) {
      out[i] = diagonal_part<Real>(stencil, offset, i);
    }
    for (int sum = 0; sum < sums; ++sum) {
      if (first[sum + 1] > first[sum]) {
        kernel({.n = plan.n,
                .count = first[sum + 1] - first[sum],
                .matrices = &matrices[first[sum]],
                .vectors = &vectors[first[sum] * pairs],
                .out = out});
      }
    }
  }
}

} // namespace

void run_stencil(const Stencil& stencil, Range items) {
  with_storage(stencil.plan.links,
               [&]<class Stored>(Stored) { run_sites<Stored>(stencil, items); });
}

Codelet stencil_codelet(std::string name, const StencilPlan& plan, const StencilBuffers& buffers,
                        std::optional<StencilShape> shape) {
  const std::int64_t entries = matrices_read(plan) * plan.n * plan.n;
  const std::int64_t items = items_of(plan);
  const auto bind = [=](const Operands& at) {
    Stencil stencil{.plan = plan,
                    .links = at.get(buffers.links),
                    .factors = at.get<StencilFactors>(buffers.factors),
                    .in_a = at.get(buffers.in_a),
                    .in_b = at.get(buffers.in_b),
                    .ghosts = {},
                    .addend = at.get(buffers.addend),
                    .out = at.get(buffers.out),
                    .guard = at.get<std::int32_t>(buffers.guard)};
    for (int d = 0; d < directions; ++d) {
      stencil.ghosts[d] = at.get(buffers.ghosts[d]);
    }
    return stencil;
  };
  Codelet codelet{.name = std::move(name),
                  .accesses = {{buffers.links, Mode::prefetch},
                               {buffers.factors, Mode::prefetch},
                               {buffers.in_a, Mode::read},
                               {buffers.in_b, Mode::read},
                               {buffers.addend, Mode::read},
                               {buffers.out, Mode::write},
                               {buffers.guard, Mode::read}},
                  .cpu = [bind](const Operands& at, Range range) { run_stencil(bind(at), range); },
                  .items = items,
                  .tile = tile_for(items, entries * complex_bytes(plan.links) /
                                              std::max<std::int64_t>(items, 1)),
                  .flops = 8.0 * static_cast<double>(entries)};
  for (const Buffer& ghost : buffers.ghosts) {
    codelet.accesses.push_back({ghost, Mode::read});
  }
  if constexpr (built_with_cuda) {
    codelet.cuda = [bind, shape](const Operands& at, CudaQueue& queue) {
      launch_stencil(bind(at), shape, queue);
    };
  }
  return codelet;
}

} // namespace halograph::detail
