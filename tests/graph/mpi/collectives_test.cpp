#include "graph/mpi/collectives.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <map>
#include <numeric>

namespace halograph::test {
namespace {

/// Of the ranks' numbers, and of their squares.
struct Moments {
  std::int64_t first;
  std::int64_t second;

  void merge(const Moments& other) { *this = {first + other.first, second + other.second}; }
  friend bool operator==(const Moments&, const Moments&) = default;
};

/// Any number of ranks in one thread, with a queue for each pair.
class PlayedRanks {
public:
  PlayedRanks(int size, detail::Merge merge) : ranks_(static_cast<std::size_t>(size)) {
    for (int number = 0; Rank & rank : ranks_) {
      rank.mine = {number + 1, std::int64_t{number + 1} * (number + 1)};
      rank.all.resize(merge != nullptr ? 1 : ranks_.size());
      rank.phases =
          detail::phases_of({number++, size, 7}, std::as_writable_bytes(std::span(&rank.mine, 1)),
                            std::as_writable_bytes(std::span(rank.all)), merge);
    }
    for (bool moved = true; moved;) {
      moved = false;
      for (int number = 0; number < size; ++number) {
        moved = advance(number) || moved;
      }
    }
    EXPECT_TRUE(std::ranges::all_of(queues_, [](const auto& each) { return each.second.empty(); }));
  }

  struct Rank {
    Moments mine;
    std::vector<Moments> all;
    std::vector<detail::Phase> phases;
    std::size_t done;
    bool has_sent;
    int sends;
    int receives;
  };

  [[nodiscard]] const std::vector<Rank>& ranks() const { return ranks_; }

private:
  bool advance(int self) {
    Rank& rank = ranks_[self];
    if (rank.done == rank.phases.size()) {
      return false;
    }
    const auto& [sends, receives, then] = rank.phases[rank.done];
    if (!std::exchange(rank.has_sent, true)) {
      for (const auto& [bytes, peer, tag] : sends) {
        queues_[{self, peer}].emplace_back(bytes.begin(), bytes.end());
        ++rank.sends;
      }
      return true;
    }
    if (std::ranges::any_of(receives,
                            [&](const auto& m) { return queues_[{m.peer, self}].empty(); })) {
      return false;
    }
    for (const auto& [bytes, peer, tag] : receives) {
      auto& queue = queues_[{peer, self}];
      EXPECT_EQ(queue.front().size(), bytes.size());
      std::ranges::copy(queue.front(), bytes.begin());
      queue.pop_front();
      ++rank.receives;
    }
    if (then) {
      then();
    }
    ++rank.done;
    rank.has_sent = false;
    return true;
  }

  std::vector<Rank> ranks_;
  std::map<std::pair<int, int>, std::deque<std::vector<std::byte>>> queues_;
};

TEST(Collectives, AnAllReduceTakesLogarithmicStepsForAnyNumberOfRanks) {
  std::vector<int> sizes(40);
  std::iota(sizes.begin(), sizes.end(), 1);
  sizes.insert(sizes.end(), {1000, 1023, 1024, 1025});
  for (const std::int64_t size : sizes) {
    const Moments expected{size * (size + 1) / 2, size * (size + 1) * (2 * size + 1) / 6};
    const auto most = static_cast<int>(std::bit_width(static_cast<unsigned>(size)));
    const PlayedRanks played(static_cast<int>(size), detail::merge_terms<Moments>);
    for (const PlayedRanks::Rank& rank : played.ranks()) {
      ASSERT_EQ(rank.done, rank.phases.size()) << size;
      ASSERT_TRUE(rank.all[0] == expected) << size;
      ASSERT_LE(std::max(rank.sends, rank.receives), most) << size;
    }
  }
}

TEST(Collectives, AnAllGatherKeepsTheOrderOfTheRanks) {
  for (const int size : {1, 2, 5, detail::few_ranks, detail::few_ranks + 1, 64, 100}) {
    const PlayedRanks played(size, nullptr);
    for (const PlayedRanks::Rank& rank : played.ranks()) {
      ASSERT_TRUE(std::ranges::equal(rank.all, played.ranks(), {}, {}, &PlayedRanks::Rank::mine));
      ASSERT_LE(rank.sends, size <= detail::few_ranks ? size - 1 : 14) << size;
    }
  }
}

} // namespace
} // namespace halograph::test
