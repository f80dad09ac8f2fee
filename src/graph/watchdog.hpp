#pragma once

#include "graph/text.hpp"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>
#include <utility>

namespace halograph::detail {

/// Bounds every wait of a context, and remembers when one has run out.
class Watchdog {
public:
  using Seconds = std::chrono::duration<double>;

  explicit Watchdog(Seconds timeout) : timeout_(timeout) {}

  [[nodiscard]] Seconds timeout() const { return timeout_; }

  /// Whether a wait has run out anywhere in the process. Finalising MPI would then hang too.
  [[nodiscard]] static bool any_expired() { return any_expired_; }

  void check() const {
    if (expired_) {
      throw Timeout("the context is dead after an earlier time-out");
    }
  }

  [[noreturn]] void expire(const std::string& awaited) {
    expired_ = true;
    any_expired_ = true;
    throw Timeout(concat("gave up after ", timeout_.count(), " s of waiting for ", awaited));
  }

  /// A loop may outlast any time-out, so its trips count as progress. This is a number that each
  /// trip changes, on the host through `note_trip`, and on a GPU by writing to `gpu_pulse`.
  [[nodiscard]] std::uint32_t pulse() const {
    return trips_ + (gpu_pulse_ != nullptr ? *gpu_pulse_ : 0);
  }
  void listen_to(const volatile std::uint32_t* gpu_pulse) { gpu_pulse_ = gpu_pulse; }

  void note_trip() {
    ++trips_;
    if (observer_) {
      observer_();
    }
  }

  /// `observer` is called after some of the trips, by the thread that runs or awaits the loop.
  void observe(std::function<void()> observer) { observer_ = std::move(observer); }

  /// Polls `done`. A short wait spins; a longer one lets the threads that it may be waiting for
  /// have the core. `awaited` describes what is missing.
  template <class Done, class Describe>
  void poll(Done done, Describe awaited) {
    using namespace std::chrono_literals;
    check();
    const auto start = std::chrono::steady_clock::now();
    auto last_trip = start;
    std::uint32_t seen = pulse();
    while (!done()) {
      const auto now = std::chrono::steady_clock::now();
      const Seconds waited = now - start;
      if (pulse() != seen) {
        note_trip();
        seen = pulse();
        last_trip = std::chrono::steady_clock::now();
      } else if (now - last_trip > timeout_) {
        expire(awaited());
      }
      if (waited > 100ms) {
        std::this_thread::sleep_for(20us);
      } else if (waited > 50us) {
        std::this_thread::yield();
      }
    }
  }

private:
  Seconds timeout_;
  std::atomic<bool> expired_ = false;
  std::atomic<std::uint32_t> trips_ = 0;
  const volatile std::uint32_t* gpu_pulse_ = nullptr;
  std::function<void()> observer_;
  static inline std::atomic<bool> any_expired_ = false;
};

} // namespace halograph::detail
