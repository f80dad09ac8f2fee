#include "codelets/fine/domain_wall_dslash.hpp"
#include "codelets/fine/staggered_dslash.hpp"
#include "codelets/fine/wilson_dslash.hpp"
#include "fields/geometry/domains.hpp"
#include "support/fields.hpp"

namespace halograph::test {
namespace {

using namespace detail; // NOLINT(google-build-using-namespace)

HALOGRAPH_SUITE_ON_TARGETS(Swizzles);

TEST_P(Swizzles, LeaveTheBitsOfEachDslashAsTheyAre) {
  const Lattice lattice(context(), {6, 4, 5, 5 * ranks()}, {.grid = Extents{1, 1, 1, ranks()}});
  const Geometry& geometry = domains_of(lattice)[0].geometry;
  const Buffer links = random_vectors(lattice, {80}, 1, 1)[0].buffers()[0];
  const Buffer factors(context(), sizeof(DslashFactors));
  const std::array given{DslashFactors{.hop = 1, .clover = 0}};
  factors.write(std::span(given));
  using Make = std::function<Codelet(const DslashCall&)>;
  const std::vector<std::tuple<int, int, Make>> dslashes{
      {3, 1, [&](const auto& call) { return staggered_codelet(call, links, links); }},
      {12, 1, [&](const auto& call) { return wilson_codelet(call, {links, {}}); }},
      {24, 2, [&](const auto& call) { return domain_wall_codelet(call, links); }}};
  for (const auto& [n, slices, make] : dslashes) {
    const Vector in =
        stack_of(lattice, {n}, std::array{reference::random_field(2), reference::random_field(3)});
    Values plain;
    for (const int ways : {1, 2, 4, 7, 1000}) {
      const Vector out(lattice, in.shape());
      DslashCall call{"fused", {geometry, n, 2}, {}, slices, ways};
      call.plan.inner_hops = true;
      call.buffers.factors = factors;
      call.buffers.in_a = in.buffers()[0];
      call.buffers.out = out.buffers()[0];
      Program program(context());
      program.add(make(call));
      program.launch();
      const Values values = local_values(out);
      plain = ways == 1 ? values : plain;
      EXPECT_EQ(std::ranges::count(values, 0.0), 0);
      EXPECT_EQ(values, plain) << n << ", " << ways;
    }
  }
}

TEST(SwizzleCandidates, AreOnlyForKernelsOfManyBlocks) {
  const GpuTraits gpu{.multiprocessors = 132};
  const DslashPlan plan{.geometry = Geometry({{}, {16, 16, 16, 16}})};
  EXPECT_THAT(swizzles_for(plan, 1, gpu), testing::IsEmpty());
  const std::vector<DslashShape> shapes = swizzles_for(plan, 12, gpu);
  ASSERT_GT(shapes.size(), 1U);
  EXPECT_EQ(shapes[0], DslashShape{});
}

} // namespace
} // namespace halograph::test
