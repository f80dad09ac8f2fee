#include "graph/machine/node_sharing.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace halograph::detail {
namespace {

/// Matches ranks with GPUs of their own, by augmenting paths.
class Matching {
public:
  explicit Matching(std::span<const Claim> claims) : claims_(claims) {}

  void fill(bool only_near) {
    for (std::size_t round = 0; round < max_wanted(); ++round) {
      for (std::size_t rank = 0; rank < claims_.size(); ++rank) {
        if (std::ssize(held_by(rank)) < claims_[rank].wanted) {
          std::set<std::uint64_t> tried;
          take_one(rank, only_near, tried);
        }
      }
    }
  }

  [[nodiscard]] std::vector<std::size_t> held_by(std::size_t rank) const {
    std::vector<std::size_t> places;
    for (const auto& [identity, holder] : holders_) {
      if (holder.rank == rank) {
        places.push_back(holder.place);
      }
    }
    return places;
  }

private:
  struct Holder {
    std::size_t rank;
    std::size_t place;
  };

  [[nodiscard]] std::size_t max_wanted() const {
    return static_cast<std::size_t>(std::ranges::max_element(claims_, {}, &Claim::wanted)->wanted);
  }

  /// A free GPU, or else one whose holder can take another in its place.
  // NOLINTNEXTLINE(misc-no-recursion): as deep as there are GPUs
  bool take_one(std::size_t rank, bool only_near, std::set<std::uint64_t>& tried) {
    const Claim& claim = claims_[rank];
    for (const bool displacing : {false, true}) {
      for (std::size_t place = 0; place < claim.gpus.size(); ++place) {
        const auto& [identity, near] = claim.gpus[place];
        const auto holder = holders_.find(identity);
        if ((!only_near || (near & claim.bound).any()) &&
            (holder == holders_.end() ||
             (displacing && holder->second.rank != rank && tried.insert(identity).second &&
              take_one(holder->second.rank, only_near, tried)))) {
          holders_[identity] = {rank, place};
          return true;
        }
      }
    }
    return false;
  }

  std::span<const Claim> claims_;
  std::map<std::uint64_t, Holder> holders_;
};

void deal_gpus(std::span<const Claim> claims, std::vector<Share>& shares) {
  Matching matching(claims);
  matching.fill(true);
  matching.fill(false);
  std::map<std::uint64_t, std::set<std::size_t>> users;
  for (std::size_t rank = 0; rank < claims.size(); ++rank) {
    shares[rank].gpus = matching.held_by(rank);
    for (const std::size_t place : shares[rank].gpus) {
      users[claims[rank].gpus[place].identity].insert(rank);
    }
  }
  for (std::size_t rank = 0; rank < claims.size(); ++rank) { // too few: take the least used
    const Claim& claim = claims[rank];
    std::vector<std::size_t>& mine = shares[rank].gpus;
    std::vector<std::size_t> places(claim.gpus.size());
    std::iota(places.begin(), places.end(), 0);
    while (std::ssize(mine) < claim.wanted) {
      mine.push_back(std::ranges::min(places, {}, [&](std::size_t place) {
        const VisibleGpu& gpu = claim.gpus[place];
        return std::tuple(std::ranges::count(mine, place), users[gpu.identity].size(),
                          (gpu.near & claim.bound).none());
      }));
      users[claim.gpus[mine.back()].identity].insert(rank);
    }
    std::ranges::sort(mine);
  }
  for (std::size_t rank = 0; rank < claims.size(); ++rank) {
    shares[rank].gpu_is_shared = std::ranges::any_of(shares[rank].gpus, [&](std::size_t place) {
      return users[claims[rank].gpus[place].identity].size() > 1;
    });
  }
}

Cores wish_of(const Claim& claim, const Share& share) {
  Cores near;
  for (const std::size_t place : share.gpus) {
    near |= claim.gpus[place].near;
  }
  return (near & claim.bound).any() ? near & claim.bound : claim.bound;
}

/// Each core goes to the poorest rank that wishes for it, the least contested cores first.
void deal_cores(const std::vector<Cores>& wishes, std::vector<Share>& shares) {
  std::multimap<std::size_t, std::pair<std::size_t, std::vector<std::size_t>>> by_contest;
  for (std::size_t core = 0; core < Cores().size(); ++core) {
    std::vector<std::size_t> wishers;
    for (std::size_t rank = 0; rank < wishes.size(); ++rank) {
      if (wishes[rank][core]) {
        wishers.push_back(rank);
      }
    }
    if (!wishers.empty()) {
      by_contest.emplace(wishers.size(), std::pair(core, wishers));
    }
  }
  for (const auto& [wishers, wanted] : by_contest) {
    const auto poverty = [&](std::size_t rank) {
      return std::pair(shares[rank].cores.count(), wishes[rank].count());
    };
    shares[std::ranges::min(wanted.second, {}, poverty)].cores.set(wanted.first);
  }
}

/// Ranks with the same wish trade cores until each has a run of neighbours. Where there are too
/// few, they all keep the whole wish, and the system moves them about.
void tidy_cores(const std::vector<Cores>& wishes, std::vector<Share>& shares) {
  std::map<std::vector<int>, std::vector<std::size_t>> groups;
  for (std::size_t rank = 0; rank < wishes.size(); ++rank) {
    groups[numbers_of(wishes[rank])].push_back(rank);
  }
  for (const auto& [wish, ranks] : groups) {
    Cores pooled;
    for (const std::size_t rank : ranks) {
      pooled |= shares[rank].cores;
    }
    const std::vector<int> cores = numbers_of(pooled);
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      Cores& mine = shares[ranks[i]].cores;
      mine.reset();
      for (std::size_t k = cores.size() * i / ranks.size();
           k < cores.size() * (i + 1) / ranks.size(); ++k) {
        mine.set(static_cast<std::size_t>(cores[k]));
      }
      shares[ranks[i]].workers = std::max(1, static_cast<int>(mine.count()));
      if (cores.size() < ranks.size()) {
        mine = wishes[ranks[i]];
      }
    }
  }
}

} // namespace

std::vector<Share> share_node(std::span<const Claim> claims) {
  std::vector<Share> shares(claims.size());
  deal_gpus(claims, shares);
  std::vector<Cores> wishes;
  std::ranges::transform(claims, shares, std::back_inserter(wishes), wish_of);
  deal_cores(wishes, shares);
  tidy_cores(wishes, shares);
  return shares;
}

} // namespace halograph::detail
