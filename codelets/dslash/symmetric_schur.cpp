#include "codelets/dslash/symmetric_schur.hpp"

#include "codelets/dslash/launch_shape.hpp"
#include "codelets/dslash/site_products.hpp"
#include "codelets/launch/team.hpp"

namespace halograph::detail {
namespace {

template <class Real>
using SiteVector = std::array<Pair<Real>, max_n / 2>;

/// The links stay in the core's cache between their two uses.
template <class Stored>
void visit_eliminated(const SymmetricSchur& job, Range items) {
  using Real = RealFor<Stored>;
  const DslashPlan& plan = job.hop.plan;
  SiteProducts<Stored> products(plan);
  SiteVector<Real> arrived{};
  SiteVector<Real> leaving{};
  for_each_site<Stored>(job.hop, items, [&](int site, auto terms, auto next) {
    std::fill_n(arrived.begin(), plan.n / 2, Pair<Real>{});
    std::fill_n(leaving.begin(), plan.n / 2, Pair<Real>{});
    const std::array inverse{
        Term<Stored>{job.inverse<Stored>(site, arrived.data()), job.inverse_factors->clover}};
    products.add(terms, inverse, &arrived[0].first.re);
    products.add(inverse, next, &leaving[0].first.re);
    for (int d = 0; const Term<Stored>& term : terms) {
      Complex<Real>* share = job.share<Real>(d, plan.geometry.neighbour(site, d));
      std::fill_n(share, plan.n, Complex<Real>{});
      products.add(std::array{Term<Stored>{turned_round(term.leg, leaving.data()), -term.factor}},
                   next.subspan(next.empty() ? 0 : static_cast<std::size_t>(d)), &share->re);
      ++d;
    }
  });
}

template <class Stored>
void visit_kept(const SymmetricSchur& job, Range items) {
  using Real = RealFor<Stored>;
  const DslashPlan& plan = job.hop.plan;
  SiteProducts<Stored> products(plan);
  alignas(Pair<Real>) std::array<Complex<Real>, max_n> sum{};
  const auto inverse_at = [&](std::int64_t item) {
    const int site = plan.geometry.nth_site(static_cast<int>(item), job.kept());
    return std::array{
        Term<Stored>{job.inverse<Stored>(site, sum.data()), job.inverse_factors->clover}};
  };
  for (std::int64_t item = items.begin; item < items.end; ++item) {
    const int site = plan.geometry.nth_site(static_cast<int>(item), job.kept());
    std::fill_n(sum.begin(), plan.n, Complex<Real>{});
    for (int d = 0; d < directions; ++d) {
      std::transform(sum.begin(), sum.begin() + plan.n, job.share<Real>(d, site), sum.begin(),
                     std::plus());
    }
    const std::int64_t offset = offset_of(plan, site);
    Real* out = static_cast<Real*>(job.hop.out) + offset;
    for (int i = 0; i < 2 * plan.n; ++i) {
      out[i] = diagonal_part<Real>(job.hop, offset, i);
    }
    products.add(inverse_at(item), inverse_at(std::min(item + 1, items.end - 1)), out);
  }
}

Codelet symmetric_schur_codelet(const DslashPlan& plan, SymmetricSchurBuffers buffers,
                                bool second) {
  if (second) {
    buffers.hop.in_a = {};
  } else {
    buffers.hop.out = buffers.hop.addend = {};
  }
  Codelet codelet = dslash_outline("fused", plan, buffers.hop);
  codelet.accesses = with_links(std::move(codelet.accesses), buffers.inverses, Mode::prefetch);
  codelet.accesses.push_back({buffers.inverse_factors, Mode::prefetch});
  codelet.accesses.push_back({buffers.shares, second ? Mode::read : Mode::write});
  codelet.flops *= (second ? 1.0 : 2.0 * directions + 1) / directions;
  codelet.tile *= second ? directions : 1;
  const auto bind = [=](const Operands& at) {
    return SymmetricSchur{bound(plan, buffers.hop, at), bound(buffers.inverses, at),
                          at.get<DslashFactors>(buffers.inverse_factors), at.get(buffers.shares)};
  };
  codelet.cpu = [=](const Operands& at, Range items) {
    with_storage(plan.links, [&]<class Stored>(Stored) {
      (second ? visit_kept<Stored> : visit_eliminated<Stored>)(bind(at), items);
    });
  };
  if constexpr (built_with_cuda) {
    codelet.cuda = [=](const Operands& at, CudaQueue& queue) {
      launch_symmetric_schur(bind(at), second, queue);
    };
  }
  return codelet;
}

} // namespace

KernelLaunch symmetric_schur_launch(const DslashPlan& plan, int matrices) {
  const int bytes = matrices * plan.n * 16 * padded(plan.n * complex_bytes(plan.links) / 16) +
                    2 * directions * plan.n * vector_number_bytes(plan);
  return {.grid = {static_cast<unsigned>(items_of(plan)), 1, 1},
          .block = {static_cast<unsigned>(plan.n), directions, 1},
          .shared_bytes = static_cast<std::size_t>(bytes),
          .starts_early = true};
}

bool symmetric_schur_fits(const DslashPlan& plan, const GpuTraits& gpu) {
  return plan.n * directions <= max_dslash_threads &&
         plan.n * complex_bytes(plan.links) % 16 == 0 &&
         symmetric_schur_launch(plan, legs).shared_bytes <= gpu.shared_bytes;
}

std::array<Codelet, 2> symmetric_schur_codelets(const DslashPlan& plan,
                                                const SymmetricSchurBuffers& buffers) {
  return {symmetric_schur_codelet(plan, buffers, false),
          symmetric_schur_codelet(plan, buffers, true)};
}

} // namespace halograph::detail
