#include "graph/starpu/task_tracker.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace halograph::detail {

void TaskTracker::begin(int peer) {
  const std::scoped_lock lock(mutex_);
  ++pending_[peer];
  tasks_ += peer == local ? 1 : 0;
}

void TaskTracker::end(int peer) {
  const std::scoped_lock lock(mutex_);
  ++ended_;
  if (--pending_[peer] == 0) {
    pending_.erase(peer);
  }
  if (pending_.empty()) {
    news_.notify_all();
  }
}

void TaskTracker::mark() {
  const std::scoped_lock lock(mutex_);
  ++marks_;
  news_.notify_all();
}

template <class Done>
void TaskTracker::wait_until(Watchdog& watchdog, Done done) {
  using Clock = std::chrono::steady_clock;
  const auto glance = std::min(watchdog.timeout() / 4, Watchdog::Seconds(1));
  std::unique_lock lock(mutex_);
  auto last_progress = Clock::now();
  const auto progress = [&] { return ended_ + watchdog.pulse(); };
  std::int64_t seen = progress();
  while (!news_.wait_for(lock, glance, done)) {
    watchdog.check();
    if (const std::int64_t now = progress(); std::exchange(seen, now) != now) {
      last_progress = Clock::now();
    } else if (Clock::now() - last_progress > watchdog.timeout()) {
      std::vector<int> peers;
      for (const auto& [peer, count] : pending_) {
        if (peer != local) {
          peers.push_back(peer);
        }
      }
      watchdog.expire(peers.empty() ? "a task" : "rank " + join(peers, " or "));
    }
  }
  watchdog.check();
}

void TaskTracker::wait(Watchdog& watchdog) {
  wait_until(watchdog, [&] { return pending_.empty(); });
}

void TaskTracker::wait_for_marks(Watchdog& watchdog, int count) {
  wait_until(watchdog, [&] { return marks_ >= count; });
  const std::scoped_lock lock(mutex_);
  marks_ -= count;
}

void TaskTracker::rethrow() {
  const std::scoped_lock lock(mutex_);
  if (error_) {
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
}

void TaskTracker::keep(std::exception_ptr error) noexcept {
  const std::scoped_lock lock(mutex_);
  if (!error_) {
    error_ = std::move(error);
  }
}

} // namespace halograph::detail
