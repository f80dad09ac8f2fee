#include "graph/transport/policies.hpp"
#include "graph/util/environment.hpp"
#include "support/fields.hpp"

#include <set>

namespace halograph::test {
namespace {

using detail::HaloPolicy;
using detail::Policies;
using testing::ElementsAre;
using enum Policy;

constexpr Policies::Platform on_cpu{};
constexpr Policies::Platform on_gpu{.gpu = true};
constexpr Policies::Platform aware{.gpu = true, .cuda_aware_mpi = true};

TEST(Policies, NamesReadBackInAnySpelling) {
  EXPECT_THAT(parse_policies(detail::names_of(all_policies)),
              testing::ElementsAreArray(all_policies));
  EXPECT_THAT(parse_policies(" Zero_Copy ,,PEER\r\n"), ElementsAre(zero_copy, peer));
  EXPECT_THAT(message_of([] { return parse_policies("peer,pigeon"); }),
              HasSubstr("'pigeon' is not one of basic, "));
}

TEST(Policies, TheNineAreThreeSendSidesByThreeReceiveSides) {
  std::set<std::pair<detail::Side, detail::Side>> seen;
  for (const Policy policy : std::span(all_policies).first(9)) {
    seen.emplace(detail::sides_of(policy).send, detail::sides_of(policy).receive);
  }
  EXPECT_EQ(seen.size(), 9U);
}

TEST(Policies, GdrIsLeftOutWithoutACudaAwareMpiAndCannotBeForced) {
  EXPECT_THAT(Policies({}, on_gpu).enabled(),
              ElementsAre(peer, basic, zero_copy_pack, zero_copy_read, zero_copy));
  EXPECT_THAT(Policies({}, on_cpu).enabled(),
              ElementsAre(peer, zero_copy, basic, zero_copy_pack, zero_copy_read));
  EXPECT_EQ(Policies({}, aware).enabled().size(), 10U);
  for (const auto platform : {on_cpu, on_gpu}) {
    EXPECT_THAT(message_of([&] { return Policies({.force = gdr_recv}, platform); }),
                testing::ContainsRegex("gdr-recv needs .*CUDA-aware MPI"));
    EXPECT_THAT(message_of([&] { return Policies({.enable = {gdr}}, platform); }),
                HasSubstr("no policy is left"));
  }
}

TEST(Policies, GdrIsNotTriedUnaskedWhereRanksCannotMapEachOthersMemory) {
  constexpr Policies::Platform apart{.gpu = true, .cuda_aware_mpi = true, .ipc_fails = true};
  EXPECT_EQ(Policies({}, apart).enabled(), Policies({}, on_gpu).enabled());
  EXPECT_EQ(Policies({}, apart).candidates(true, true),
            Policies({}, on_gpu).candidates(true, true));
  EXPECT_THAT(Policies({.force = gdr}, apart).enabled(), ElementsAre(gdr));
  EXPECT_THAT(Policies({.enable = {basic, gdr}}, apart).enabled(), ElementsAre(basic, gdr));
}

TEST(Policies, ForcingOverridesTheListsWhichStillGivePeerItsFallbacks) {
  const TuningOptions lists{.enable = {gdr, basic, zero_copy}, .disable = {basic}};
  EXPECT_THAT(Policies(lists, aware).enabled(), ElementsAre(zero_copy, gdr));
  TuningOptions forced = lists;
  forced.force = peer;
  EXPECT_THAT(Policies(forced, aware).candidates(true, true),
              ElementsAre(HaloPolicy{true, zero_copy}, HaloPolicy{true, gdr}));
  EXPECT_THAT(Policies({.enable = {peer}}, on_gpu).candidates(false, true),
              ElementsAre(HaloPolicy{true, basic}));
}

TEST(Policies, NoCandidateRepeatsAnother) {
  const Policies policies({.enable = {peer, basic, gdr}}, aware);
  const HaloPolicy plain{false, basic};
  const HaloPolicy direct{false, gdr};
  EXPECT_THAT(policies.candidates(true, false),
              ElementsAre(HaloPolicy{true, basic}, plain, direct));
  EXPECT_THAT(policies.candidates(false, true), ElementsAre(plain, direct));
  EXPECT_THAT(policies.candidates(true, true),
              ElementsAre(HaloPolicy{true, basic}, HaloPolicy{true, gdr}, plain, direct));
}

TEST(Policies, TheEnvironmentFillsWhatIsNotGiven) {
  detail::EnvironmentDefaults environment;
  environment.force("HALOGRAPH_TUNE", "OFF");
  environment.force("HALOGRAPH_POLICY", "zero-copy");
  environment.force("HALOGRAPH_ENABLE_POLICIES", "basic, peer");
  environment.force("HALOGRAPH_DISABLE_POLICIES", "gdr");
  environment.force("HALOGRAPH_TUNE_CACHE", "there");
  const auto fields = [](const TuningOptions& o) {
    return std::tuple(o.measure, o.force, o.enable, o.disable, o.cache);
  };
  EXPECT_EQ(fields(detail::completed({})),
            fields({false, zero_copy, {basic, peer}, {gdr}, "there"}));
  const TuningOptions given{true, peer, {gdr}, {basic}, "here"};
  EXPECT_EQ(fields(detail::completed(given)), fields(given));
  for (const char* name : {"HALOGRAPH_TUNE", "HALOGRAPH_POLICY", "HALOGRAPH_DISABLE_POLICIES"}) {
    detail::EnvironmentDefaults bad;
    bad.force(name, "basic,peer,maybe");
    EXPECT_THAT(message_of([] { return detail::completed({}); }), HasSubstr(name));
  }
}

} // namespace
} // namespace halograph::test
