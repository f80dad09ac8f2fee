#include "graph/machine/node_sharing.hpp"

#include <gmock/gmock.h>

namespace halograph::detail {
namespace {

using testing::ElementsAre;
using Numbers = std::vector<int>;

/// Two sockets of eight cores with two threads each. GPUs 0 and 1 are on the first.
class Sharing : public testing::Test {
protected:
  [[nodiscard]] Claim claim(const std::string& bound, const Numbers& visible,
                            int wanted = 1) const {
    Claim made{.bound = node_.cores_in(bound), .wanted = visible.empty() ? 0 : wanted};
    for (const int gpu : visible) {
      made.gpus.push_back(
          {static_cast<std::uint64_t>(gpu), node_.cores_in(gpu < 2 ? "0-15" : "16-31")});
    }
    return made;
  }

  /// As in "GPU 1: 8,10" for each rank.
  static std::vector<std::string> dealt(const std::vector<Claim>& claims) {
    std::vector<std::string> lines;
    for (const Share& share : share_node(claims)) {
      std::string line;
      for (const std::size_t place : share.gpus) {
        line += "GPU " + std::to_string(claims[lines.size()].gpus[place].identity) + " ";
      }
      const Numbers cores = numbers_of(share.cores);
      lines.push_back(line + (share.gpu_is_shared ? "shared " : "") +
                      std::to_string(share.workers) + " on " + std::to_string(cores.front()) + "-" +
                      std::to_string(cores.back()));
    }
    return lines;
  }

  static inline const Numbers all{0, 1, 2, 3};

private:
  Topology node_{"package:2 core:8 pu:2"};
};

TEST_F(Sharing, UnboundRanksGetAGpuEachAndCoresNearIt) {
  EXPECT_THAT(
      dealt(std::vector(4, claim("0-31", all))),
      ElementsAre("GPU 0 4 on 0-6", "GPU 1 4 on 8-14", "GPU 2 4 on 16-22", "GPU 3 4 on 24-30"));
}

TEST_F(Sharing, BoundRanksGetTheGpusOfTheirSocket) {
  const Claim first = claim("0-15", all);
  const Claim second = claim("16-31", all);
  EXPECT_THAT(
      dealt({second, first, second, first}),
      ElementsAre("GPU 2 4 on 16-22", "GPU 0 4 on 0-6", "GPU 3 4 on 24-30", "GPU 1 4 on 8-14"));
}

TEST_F(Sharing, AFarGpuIsBetterThanASharedOneAndTheBindingHolds) {
  EXPECT_THAT(dealt({claim("0", all), claim("2", all), claim("4", all)}),
              ElementsAre("GPU 0 1 on 0-0", "GPU 1 1 on 2-2", "GPU 2 1 on 4-4"));
}

TEST_F(Sharing, ARankGivesWayToOneThatSeesOnlyItsGpu) {
  EXPECT_THAT(dealt({claim("0-3", {0, 1}), claim("4-7", {0})}),
              ElementsAre("GPU 1 2 on 0-2", "GPU 0 2 on 4-6"));
}

TEST_F(Sharing, RanksWithSeveralGpus) {
  EXPECT_THAT(dealt({claim("16-31", all, 2), claim("0-15", all, 2)}),
              ElementsAre("GPU 2 GPU 3 8 on 16-30", "GPU 0 GPU 1 8 on 0-14"));
  EXPECT_THAT(dealt({claim("0-31", {0, 0}, 2)}), ElementsAre("GPU 0 GPU 0 8 on 0-14"));
}

TEST_F(Sharing, TooFewGpusAreSharedEvenly) {
  EXPECT_THAT(dealt(std::vector(3, claim("0-31", {1, 2}))),
              ElementsAre("GPU 1 shared 4 on 0-6", "GPU 2 8 on 16-30", "GPU 1 shared 4 on 8-14"));
}

TEST_F(Sharing, CpuRanksSplitTheCoresOrShareTooFew) {
  EXPECT_THAT(dealt(std::vector(3, claim("0-31", {}))),
              ElementsAre("5 on 0-8", "5 on 10-18", "6 on 20-30"));
  EXPECT_THAT(dealt(std::vector(3, claim("0-3", {}))), testing::Each("1 on 0-2"));
  EXPECT_THAT(dealt({claim("0-31", {}), claim("0-15", {})}),
              ElementsAre("8 on 16-30", "8 on 0-14"));
}

} // namespace
} // namespace halograph::detail
