#include "graph/transport/relay.hpp"

#include "graph/program/dag.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <random>
#include <set>
#include <thread>

namespace halograph::detail {
namespace {

std::shared_ptr<void> claim_priority(const Communicator& communicator) {
  static std::atomic<bool> claimed = false;
  std::shared_ptr<void> claim;
  if (!claimed.exchange(true)) {
    claim.reset(&claimed, [](std::atomic<bool>* flag) { *flag = false; });
  }
  return communicator.any(!claim) ? nullptr : claim;
}

} // namespace

Relay::Relay(const Communicator& communicator, Watchdog& watchdog)
    : communicator_(communicator, watchdog), watchdog_(&watchdog),
      takes_turns_(communicator.size() > 1 && communicator.any(mpi_serves_all_threads())),
      priority_(takes_turns_ ? claim_priority(communicator) : nullptr) {}

int Relay::next_tags() {
  exchanges_ = exchanges_ % (max_tag / tags_each) + 1; // tag 0 is for taking turns
  return exchanges_ * tags_each;
}

std::unique_lock<std::mutex> Relay::take_turn() const {
  static std::mutex turn;
  if (!takes_turns_) {
    return {};
  }
  if (priority_) {
    return std::unique_lock(turn);
  }
  communicator_.barrier(); // so that no rank holds the turn while another is kept from asking
  for (;;) {
    std::unique_lock lock(turn, std::try_to_lock);
    if (!communicator_.any(!lock)) {
      return lock;
    }
    lock = {};
    std::this_thread::sleep_for(std::chrono::microseconds(std::random_device()() % 500));
  }
}

void Relay::serve(std::span<Relayed* const> channels, const std::function<bool()>& has_ended,
                  const std::function<void()>& check_gpu) const {
  using namespace std::chrono_literals;
  const auto is_busy = [&] { return std::ranges::any_of(channels, &Relayed::is_open); };
  const auto missing = [&] {
    std::set<int> peers;
    for (const Relayed* channel : channels) {
      peers.merge(channel->missing());
    }
    return ranks_or_gpu(peers);
  };
  bool ended = false;
  auto checked = std::chrono::steady_clock::now();
  const auto advance = [&] {
    const bool was_last_look = has_ended();
    bool moved = false;
    for (Relayed* channel : channels) {
      moved = channel->advance(communicator_) || moved;
    }
    ended = was_last_look && !is_busy();
    if (const auto now = std::chrono::steady_clock::now(); moved || is_busy()) {
      checked = now;
    } else if (now - checked > 1s) {
      check_gpu();
      checked = now;
    }
    return moved || ended;
  };
  const auto advance_or_abandon = [&] {
    try {
      return advance();
    } catch (const std::exception&) {
      watchdog_->abandon();
      throw;
    }
  };
  while (!ended) {
    watchdog_->poll(advance_or_abandon, missing);
  }
}

} // namespace halograph::detail
