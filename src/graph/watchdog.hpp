#pragma once

#include "graph/text.hpp"

#include <atomic>
#include <chrono>
#include <string>
#include <thread>

namespace halograph::detail {

/// Bounds every wait of a context, and remembers when one has run out.
class Watchdog {
public:
  using Seconds = std::chrono::duration<double>;

  explicit Watchdog(Seconds timeout) : timeout_(timeout) {}

  [[nodiscard]] Seconds timeout() const { return timeout_; }
  [[nodiscard]] bool expired() const { return expired_; }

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

  /// Polls `done`. A short wait spins; a longer one lets the threads that it may be waiting for
  /// have the core. `awaited` describes what is missing.
  template <class Done, class Describe>
  void poll(Done done, Describe awaited) {
    using namespace std::chrono_literals;
    check();
    const auto start = std::chrono::steady_clock::now();
    while (!done()) {
      const Seconds waited = std::chrono::steady_clock::now() - start;
      if (waited > timeout_) {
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
  static inline std::atomic<bool> any_expired_ = false;
};

} // namespace halograph::detail
