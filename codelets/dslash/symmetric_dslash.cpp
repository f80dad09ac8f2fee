#include "codelets/dslash/symmetric_dslash.hpp"

#include "codelets/dslash/launch_shape.hpp"
#include "codelets/dslash/site_products.hpp"
#include "codelets/launch/team.hpp"

namespace halograph::detail {
namespace {

template <class Stored>
void run_symmetric_dslash(const SymmetricDslash& job, Range sites) {
  using Real = RealFor<Stored>;
  const DslashArgs& dslash = job.dslash;
  const int n = dslash.plan.n;
  SiteProducts<Stored> products(dslash.plan);
  std::array<Complex<Real>, (dimensions + 1) * max_n> backs{};
  const auto forward = [](auto terms) { // which come last
    return terms.subspan(static_cast<std::size_t>(
        std::ranges::count_if(terms, [](const Term<Stored>& term) { return term.leg.adjoint; })));
  };
  for_each_site<Stored>(dslash, sites, [&](int site, auto terms, auto next) {
    Complex<Real>* own = job.share<Real>(dimensions, site);
    const std::int64_t offset = offset_of(dslash.plan, site);
    for (int i = 0; i < n; ++i) {
      own[i] = diagonal_number<Real>(dslash, offset, i);
    }
    const Leg<Stored> back = job.back_from<Stored>(site);
    products.add_both_ways(forward(terms), forward(next), {back, factor_of(dslash, 0)}, &own->re,
                           &backs[0].re);
    const Complex<Real>* from = backs.data();
    for (int mu = 0; mu < dimensions; ++mu) {
      auto* to = job.share<Real>(mu, dslash.plan.geometry.neighbour(site, dimensions + mu));
      if (!job.takes(site, mu)) {
        std::fill_n(to, n, Complex<Real>{});
        continue;
      }
      for (int i = 0; i < n; ++i, ++from) {
        to[i] = static_cast<Real>(back.sign(i, n)) * *from;
      }
    }
  });
}

int threads_of(const DslashPlan& plan, const DslashShape& shape) {
  return static_cast<int>(symmetric_dslash_launch(plan, shape).block[0]) * shape.groups;
}

} // namespace

KernelLaunch symmetric_dslash_launch(const DslashPlan& plan, const DslashShape& shape) {
  const int down = divide_up(plan.n / width_of(plan), 4) * 4;
  const int numbers = (dimensions + 2 + shape.groups) * plan.n + shape.slab * down;
  const int blocks = plan.geometry.sites() * divide_up(plan.n, shape.slab);
  return {.grid = {static_cast<unsigned>(blocks), 1, 1},
          .block = {static_cast<unsigned>(down), static_cast<unsigned>(shape.groups), 1},
          .shared_bytes = static_cast<std::size_t>(numbers * vector_number_bytes(plan)),
          .starts_early = true};
}

std::vector<DslashShape> symmetric_dslash_shapes(const DslashPlan& plan, const GpuTraits& gpu) {
  std::vector<DslashShape> shapes;
  for (const int slabs : {1, 2, 3, 4, 6, 8, 12, 16, 32, 64}) {
    for (const int passes : {1, 2, 3, 4, 6, 8, 12, 16}) {
      const int slab = divide_up(plan.n, slabs);
      const DslashShape shape{.slab = slab, .groups = divide_up(slab, passes)};
      if (threads_of(plan, shape) <= max_dslash_threads &&
          symmetric_dslash_launch(plan, shape).shared_bytes <= max_dslash_shared_bytes &&
          std::ranges::count(shapes, shape) == 0) {
        shapes.push_back(shape);
      }
    }
  }
  // The rule wants the fewest slabs that give each multiprocessor a block, and blocks that are
  // small enough for several to overlap there, unless all sites can run at once.
  const int wanted_threads = plan.geometry.sites() <= 2 * gpu.multiprocessors ? 384 : 192;
  const auto rule = std::ranges::min_element(shapes, {}, [&](const DslashShape& shape) {
    const auto blocks = static_cast<int>(symmetric_dslash_launch(plan, shape).grid[0]);
    return std::tuple(blocks < gpu.multiprocessors / 4 && shape.slab > 12, -shape.slab,
                      std::abs(threads_of(plan, shape) - wanted_threads));
  });
  std::iter_swap(shapes.begin(), rule);
  sort_by_likeness(shapes);
  return shapes;
}

std::array<Codelet, 2> symmetric_dslash_codelets(const std::string& name, const DslashPlan& plan,
                                                 DslashBuffers buffers, const Buffer& shares,
                                                 std::optional<DslashShape> shape) {
  const Buffer out = std::exchange(buffers.out, shares);
  Codelet products = dslash_outline(name, plan, buffers);
  products.cpu = [=](const Operands& at, Range sites) {
    with_storage(plan.links, [&]<class Stored>(Stored) {
      run_symmetric_dslash<Stored>({bound(plan, buffers, at)}, sites);
    });
  };
  if constexpr (built_with_cuda) {
    if (shape) {
      products.cuda = [plan, buffers, given = *shape](const Operands& at, CudaQueue& queue) {
        launch_symmetric_dslash({bound(plan, buffers, at)}, given, queue);
      };
    }
  }

  constexpr int stretch = 32;
  const Precision precision = plan.links == Precision::f64 ? plan.links : Precision::f32;
  const Stretches stretches(stack_of({out, precision}), stretch);
  const int count = shares_of(plan, shape);
  const Workload work{.items = stretches.count(),
                      .bytes_per_item = 2 * stretch * complex_bytes(precision) * (count + 1)};
  return {products, with_real(precision, [&]<class Real>(Real) {
            return team_codelet(
                name, {{out, Mode::write}, {shares, Mode::read}, {buffers.guard, Mode::read}}, work,
                [=](const Operands& at) {
                  return AddShares<Real>{stretches, count, at.get<Pair<Real>>(shares),
                                         at.get<Pair<Real>>(out)};
                });
          })};
}

} // namespace halograph::detail
