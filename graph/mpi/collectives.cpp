#include "graph/mpi/collectives.hpp"

#include <algorithm>
#include <bit>

namespace halograph::detail {
namespace {

std::vector<Phase> all_gather_phases(Participant self, std::span<std::byte> mine,
                                     std::span<std::byte> all) {
  const auto part = [&](int rank) {
    return all.subspan(static_cast<std::size_t>(rank) * mine.size(), mine.size());
  };
  Phase phase{.sends = {}, .receives = {}, .then = [mine, own = part(self.rank)] {
                std::ranges::copy(mine, own.begin());
              }};
  for (int step = 1; step < self.size; ++step) {
    const int other = (self.rank + step) % self.size;
    phase.sends.push_back({mine, other, self.tag});
    phase.receives.push_back({part(other), other, self.tag});
  }
  return {phase};
}

// Bruck et al., IEEE Trans. Parallel Distrib. Syst. 8, 1143 (1997). A rank has its own part and the
// next few, and doubles them with those of the first rank whose part it lacks. They lie in their
// final places, so a run that wraps around is two messages.
std::vector<Phase> doubling_phases(Participant self, std::span<std::byte> mine,
                                   std::span<std::byte> all) {
  const auto parts = [&](int first, int count) {
    return all.subspan(static_cast<std::size_t>(first) * mine.size(),
                       static_cast<std::size_t>(count) * mine.size());
  };
  const auto run = [&](int first, int count, int peer) {
    const int before_end = std::min(count, self.size - first);
    std::vector<MpiMessage> messages{{parts(first, before_end), peer, self.tag}};
    if (before_end < count) {
      messages.push_back({parts(0, count - before_end), peer, self.tag});
    }
    return messages;
  };
  std::vector<Phase> phases;
  for (int have = 1; have < self.size; have *= 2) {
    const int count = std::min(have, self.size - have);
    const int ahead = (self.rank + have) % self.size;
    phases.push_back({run(self.rank, count, (self.rank + self.size - have) % self.size),
                      run(ahead, count, ahead)});
  }
  phases[0].sends[0].bytes = mine;
  phases[0].then = [mine, own = parts(self.rank, 1)] { std::ranges::copy(mine, own.begin()); };
  return phases;
}

// Recursive doubling (Thakur, Rabenseifner and Gropp, Int. J. High Perform. Comput. Appl. 19, 49,
// 2005). With p the largest power of two up to the size, rank r < p trades with
// r xor 1, r xor 2, r xor 4 and so on. It also stands in for rank r + p, if there is one.
std::vector<Phase> all_reduce_phases(Participant self, std::span<std::byte> mine,
                                     std::span<std::byte> total, Merge merge) {
  const auto p = static_cast<int>(std::bit_floor(static_cast<unsigned>(self.size)));
  const auto to = [&](int rank) { return std::vector{MpiMessage{mine, rank, self.tag}}; };
  const auto from = [&](int rank) { return std::vector{MpiMessage{total, rank, self.tag}}; };
  if (self.rank >= p) {
    return {{to(self.rank - p), from(self.rank - p)}};
  }
  const auto take_in = [=] { merge(mine, total); };
  const bool stands_in = self.rank < self.size - p;
  std::vector<Phase> phases;
  if (stands_in) {
    phases.push_back({{}, from(self.rank + p), take_in});
  }
  for (int bit = 1; bit < p; bit *= 2) {
    phases.push_back({to(self.rank ^ bit), from(self.rank ^ bit), take_in});
  }
  phases.push_back({stands_in ? to(self.rank + p) : std::vector<MpiMessage>(), {}, [=] {
                      std::ranges::copy(mine, total.begin());
                    }});
  return phases;
}

} // namespace

std::vector<Phase> phases_of(Participant self, std::span<std::byte> mine, std::span<std::byte> all,
                             Merge merge) {
  if (merge != nullptr) {
    return all_reduce_phases(self, mine, all, merge);
  }
  return (self.size <= few_ranks ? all_gather_phases : doubling_phases)(self, mine, all);
}

} // namespace halograph::detail
