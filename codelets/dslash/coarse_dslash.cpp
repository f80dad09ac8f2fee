#include "codelets/dslash/coarse_dslash.hpp"

#include "codelets/dslash/multi_rhs_dslash.hpp"
#include "codelets/dslash/site_products.hpp"
#include "codelets/launch/team.hpp"

#include <utility>

namespace halograph::detail {

std::int64_t matrices_read(const DslashPlan& plan) {
  const std::int64_t sites = plan.geometry.sites(plan.parity);
  std::int64_t matrices = plan.clover ? sites : 0;
  for (int mu = 0; mu < dimensions; ++mu) {
    const std::int64_t leaving = plan.cut.has(mu) ? 2 * sites / plan.geometry.extent(mu) : 0;
    matrices +=
        (plan.inner_hops ? 2 * sites - leaving : 0) + (plan.ghost_hops.has(mu) ? leaving : 0);
  }
  return matrices;
}

void run_coarse_dslash(const DslashArgs& dslash, Range items) {
  with_storage(dslash.plan.links, [&]<class Stored>(Stored) {
    using Real = RealFor<Stored>;
    SiteProducts<Stored> products(dslash.plan);
    for_each_site<Stored>(dslash, items, [&](int site, auto terms, auto next) {
      const std::int64_t offset = offset_of(dslash.plan, site);
      Real* out = static_cast<Real*>(dslash.out) + offset;
      for (int i = 0; i < 2 * dslash.plan.n; ++i) {
        out[i] = diagonal_part<Real>(dslash, offset, i);
      }
      products.add(terms, next, out);
    });
  });
}

DslashArgs bound(const DslashPlan& plan, const DslashBuffers& buffers, const Operands& at) {
  DslashArgs dslash{.plan = plan,
                    .links = bound(buffers.links, at),
                    .factors = at.get<DslashFactors>(buffers.factors),
                    .in_a = at.get(buffers.in_a),
                    .in_b = at.get(buffers.in_b),
                    .ghosts = {},
                    .addend = at.get(buffers.addend),
                    .out = at.get(buffers.out),
                    .guard = at.get<std::int32_t>(buffers.guard)};
  for (int d = 0; d < directions; ++d) {
    dslash.ghosts[d] = at.get(buffers.ghosts[d]);
  }
  return dslash;
}

Codelet dslash_outline(std::string name, const DslashPlan& plan, const DslashBuffers& buffers) {
  const std::int64_t entries = matrices_read(plan) * plan.n * plan.n;
  const std::int64_t items = items_of(plan);
  const std::int64_t bytes = entries * complex_bytes(plan.links) * divide_up(plan.sources, 4);
  Codelet codelet{.name = std::move(name),
                  .accesses = with_links({{buffers.factors, Mode::prefetch},
                                          {buffers.in_a, Mode::read},
                                          {buffers.in_b, Mode::read},
                                          {buffers.addend, Mode::read},
                                          {buffers.out, Mode::write},
                                          {buffers.guard, Mode::read}},
                                         buffers.links, Mode::prefetch),
                  .items = items,
                  .tile = tile_for(items, bytes / std::max<std::int64_t>(items, 1)),
                  .flops = 8.0 * static_cast<double>(entries) * plan.sources};
  for (const Buffer& ghost : buffers.ghosts) {
    codelet.accesses.push_back({ghost, Mode::read});
  }
  return codelet;
}

Codelet coarse_dslash_codelet(std::string name, const DslashPlan& plan,
                              const DslashBuffers& buffers, std::optional<DslashShape> shape) {
  Codelet codelet = dslash_outline(std::move(name), plan, buffers);
  codelet.cpu = [=](const Operands& at, Range range) {
    (plan.sources > 1 ? run_multi_rhs_dslash : run_coarse_dslash)(bound(plan, buffers, at), range);
  };
  if constexpr (built_with_cuda) {
    codelet.cuda = [=](const Operands& at, CudaQueue& queue) {
      (plan.sources > 1 ? launch_multi_rhs_dslash : launch_coarse_dslash)(bound(plan, buffers, at),
                                                                          shape, queue);
    };
  }
  return codelet;
}

} // namespace halograph::detail
