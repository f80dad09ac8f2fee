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
  return merge != nullptr ? all_reduce_phases(self, mine, all, merge)
                          : all_gather_phases(self, mine, all);
}

} // namespace halograph::detail
