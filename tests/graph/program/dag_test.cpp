#include "graph/executors/rounds.hpp"
#include "graph/program/dag.hpp"
#include "support/fields.hpp"

#include <bitset>
#include <random>

namespace halograph::test {
namespace {

using detail::Dag;
using testing::ElementsAre;
using testing::IsEmpty;

class DagTest : public testing::Test {
protected:
  static Buffer buffer() { return {context_for(Target::cpu), 64}; }

  /// Adds a node, and gives its predecessors.
  std::vector<std::size_t> add(std::vector<Access> accesses, bool on_gpu = true) {
    dag_.add(detail::make_node({.name = "node", .accesses = std::move(accesses)}, on_gpu));
    return dag_.nodes().back().predecessors;
  }

  /// The same behind a fence.
  std::vector<std::size_t> add_fenced(std::vector<Access> accesses) {
    detail::Node node = detail::make_node({.name = "node", .accesses = std::move(accesses)}, true);
    node.fenced = true;
    dag_.add(node);
    return dag_.nodes().back().predecessors;
  }

  [[nodiscard]] const Dag& dag() const { return dag_; }

private:
  Dag dag_;
};

TEST_F(DagTest, ReadersShareAndWritersWait) {
  const Buffer a = buffer();
  EXPECT_THAT(add({{a, Mode::write}}), IsEmpty());
  EXPECT_THAT(add({{a, Mode::read}}), ElementsAre(0));
  EXPECT_THAT(add({{a, Mode::prefetch}}), ElementsAre(0));
  EXPECT_THAT(add({{a, Mode::read_write}}), ElementsAre(1, 2));
  EXPECT_THAT(add({{a, Mode::write}}), ElementsAre(3));
  EXPECT_THAT(add({{buffer(), Mode::write}}), IsEmpty());
}

TEST_F(DagTest, DisjointSlicesAreIndependent) {
  const Buffer a = buffer();
  EXPECT_THAT(add({{a.slice(0, 32), Mode::write}}), IsEmpty());
  EXPECT_THAT(add({{a.slice(32, 32), Mode::write}}), IsEmpty());
  EXPECT_THAT(add({{a.slice(31, 2), Mode::read}}), ElementsAre(0, 1));
  EXPECT_THAT(add({{a.slice(40, 8), Mode::write}}), ElementsAre(1));
}

TEST_F(DagTest, AChainHasOneEdgeANode) {
  const std::array ends{buffer(), buffer()};
  add({{ends[0], Mode::write}});
  for (std::size_t i = 1; i < 6; ++i) {
    EXPECT_THAT(add({{ends[i % 2], Mode::write}, {ends[1 - i % 2], Mode::read}}),
                ElementsAre(i - 1));
  }
}

TEST_F(DagTest, AllAfterAFenceComesAfterAllBeforeIt) {
  const Buffer a = buffer();
  const Buffer b = buffer();
  add({{a, Mode::write}});
  add({{a, Mode::read}});
  add({{buffer(), Mode::write}});
  EXPECT_THAT(add_fenced({{b, Mode::write}}), ElementsAre(1, 2));
  EXPECT_THAT(add({{a, Mode::read}}), ElementsAre(1, 2));
  EXPECT_THAT(add({{a, Mode::read}, {b, Mode::read}}), ElementsAre(3));
  EXPECT_THAT(add_fenced({}), ElementsAre(4, 5));
}

TEST_F(DagTest, EveryConflictInARandomProgramIsOrdered) {
  constexpr std::size_t count = 200;
  std::mt19937 random(1); // NOLINT(*-seed): fixed, so that a failure repeats
  const std::array buffers{buffer(), buffer(), buffer(), buffer()};
  const auto any_access = [&]() -> Access {
    const std::size_t begin = random() % 64;
    return {buffers[random() % 4].slice(begin, random() % (65 - begin)),
            random() % 3 == 0 ? Mode::write : Mode::read};
  };
  std::vector<std::bitset<count>> after(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (const std::size_t p : add({any_access(), any_access()})) {
      after[i] |= after[p];
      after[i][p] = true;
    }
    for (std::size_t j = 0; j < i; ++j) {
      for (const Access& a : dag().nodes()[i].accesses) {
        for (const Access& b : dag().nodes()[j].accesses) {
          const bool conflict =
              a.buffer.overlaps(b.buffer) && (a.mode == Mode::write || b.mode == Mode::write);
          ASSERT_TRUE(!conflict || after[i][j]) << i << " does not wait for " << j;
        }
      }
    }
  }
}

TEST_F(DagTest, TheInteriorIsLaunchedWhileMessagesTravel) {
  const Buffer in = buffer();
  const Buffer face = buffer();
  const Buffer ghost = buffer();
  const Buffer out = buffer();
  add({{in, Mode::read}, {face, Mode::write}});           // 0: pack
  add({{face, Mode::read}, {ghost, Mode::write}}, false); // 1: communicate
  add({{in, Mode::read}, {out, Mode::write}});            // 2: interior
  add({{ghost, Mode::read}, {out, Mode::read_write}});    // 3: exterior
  const auto rounds = detail::rounds_of(dag());
  ASSERT_EQ(rounds.size(), 2U);
  EXPECT_THAT(rounds[0].before, ElementsAre(0));
  EXPECT_THAT(rounds[0].during, ElementsAre(2));
  EXPECT_EQ(rounds[0].host, 1U);
  EXPECT_THAT(rounds[1].before, ElementsAre(3));
  EXPECT_EQ(rounds[1].host, std::nullopt);
}

TEST_F(DagTest, AProgramWithNoHostNodeIsOneGraph) {
  const Buffer a = buffer();
  add({{a, Mode::write}});
  add({{buffer(), Mode::write}});
  add({{a, Mode::read}});
  const auto rounds = detail::rounds_of(dag());
  ASSERT_EQ(rounds.size(), 1U);
  EXPECT_THAT(rounds[0].before, ElementsAre(0, 1, 2));
}

} // namespace
} // namespace halograph::test
