#pragma once

#include "graph/context/watchdog.hpp"

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <map>
#include <mutex>

namespace halograph::detail {

/// Counts a context's unfinished tasks and messages, since StarPU's own waits have no time-out,
/// and carries the first exception of a worker to the thread that waits.
class TaskTracker {
public:
  /// The `peer` of work that needs no other rank.
  static constexpr int local = -1;

  void begin(int peer = local);
  void end(int peer = local);

  /// How many have begun, without the messages.
  [[nodiscard]] std::int64_t tasks() const { return tasks_; }

  /// Runs `body`, keeping what it throws for `rethrow`.
  template <class Body>
  void guard(Body body) noexcept {
    try {
      body();
    } catch (...) {
      keep(std::current_exception());
    }
  }

  /// Returns when all that began has ended.
  void wait(Watchdog& watchdog);

  /// For one thread to wait for some of the tasks: it calls `wait_for_marks`, and a task `mark`.
  void mark();

  /// Returns when there have been so many marks and uses them up.
  void wait_for_marks(Watchdog& watchdog, int count);

  /// Throws the kept exception, once.
  void rethrow();

private:
  template <class Done>
  void wait_until(Watchdog& watchdog, Done done);

  void keep(std::exception_ptr error) noexcept;

  std::mutex mutex_;
  std::condition_variable news_;
  std::map<int, std::int64_t> pending_; ///< by peer; no entry is zero
  std::atomic<std::int64_t> tasks_ = 0;
  std::int64_t ended_ = 0;
  int marks_ = 0;
  std::exception_ptr error_;
};

} // namespace halograph::detail
