#pragma once

#include "graph/context/watchdog_flags.hpp"
#include "graph/util/text.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>
#include <utility>

namespace halograph::detail {

/// A short wait spins; a longer one lets the threads that it may be waiting for have the core.
inline void give_way_after(std::chrono::duration<double> waited) {
  using namespace std::chrono_literals;
  if (waited > 100ms) {
    std::this_thread::sleep_for(20us);
  } else if (waited > 50us) {
    std::this_thread::yield();
  }
}

/// Bounds every wait of a context, and remembers when one has run out.
class Watchdog {
public:
  using Seconds = std::chrono::duration<double>;

  explicit Watchdog(Seconds timeout) : timeout_(timeout) {}

  [[nodiscard]] Seconds timeout() const { return timeout_; }

  /// Whether a wait has run out anywhere in the process. Finalising MPI would then hang too.
  [[nodiscard]] static bool any_expired() { return any_expired_; }

  /// Throws if a wait has run out, a codelet's included.
  void check() {
    if (expired_) {
      throw Timeout("the context is dead after an earlier time-out or failure");
    }
    if (flags_->expired != 0) {
      expire("a flag");
    }
  }

  /// `awaited` is what the caller knows; a waiting codelet knows better.
  [[noreturn]] void expire(std::string awaited) {
    if (const std::int32_t code = flags_->awaited; code != 0) {
      awaited = code > 0 ? concat("rank ", code - 1) : concat("GPU ", -code - 1, " of this rank");
    }
    abandon();
    throw Timeout(concat("gave up after ", timeout_.count(), " s of waiting for ", awaited));
  }

  /// Makes every wait and loop give up, now and later.
  void abandon() {
    flags_->expired = 1;
    expired_ = true;
    any_expired_ = true;
  }

  [[nodiscard]] bool is_dead() const { return expired_; }

  /// A loop may outlast any time-out, so its trips count as progress. This is a number that each
  /// trip changes, on the host through `note_trip`, and on a GPU through the flags.
  [[nodiscard]] std::uint32_t pulse() const { return trips_ + flags_->pulse; }

  /// Moves to flags that GPUs can reach.
  void listen_to(WatchdogFlags* flags) { flags_ = flags; }

  [[nodiscard]] WaitLimit wait_limit() const {
    return {flags_, static_cast<std::uint64_t>(std::min(timeout_.count() * 1e9, 1e18))};
  }

  void note_trip() {
    ++trips_;
    if (observer_) {
      observer_();
    }
  }

  /// `observer` is called after some of the trips, by the thread that runs or awaits the loop.
  /// It must not throw. Gives the one before.
  std::function<void()> observe(std::function<void()> observer) {
    return std::exchange(observer_, std::move(observer));
  }

  /// Polls `done`. `awaited` describes what is missing.
  template <class Done, class Describe>
  void poll(Done done, Describe awaited) {
    check();
    const auto start = std::chrono::steady_clock::now();
    auto last_trip = start;
    std::uint32_t seen = pulse();
    while (!done()) {
      const auto now = std::chrono::steady_clock::now();
      if (pulse() != seen) {
        note_trip();
        seen = pulse();
        last_trip = std::chrono::steady_clock::now();
      } else if (now - last_trip > timeout_) {
        expire(awaited());
      }
      give_way_after(now - start);
    }
    check();
  }

private:
  Seconds timeout_;
  std::atomic<bool> expired_ = false;
  std::atomic<std::uint32_t> trips_ = 0;
  WatchdogFlags own_flags_;
  volatile WatchdogFlags* flags_ = &own_flags_;
  std::function<void()> observer_;
  static inline std::atomic<bool> any_expired_ = false;
};

} // namespace halograph::detail
