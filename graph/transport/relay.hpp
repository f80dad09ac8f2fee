#pragma once

#include "graph/mpi/communicator.hpp"

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <span>

namespace halograph::detail {

/// The host's side of an exchange that a graph starts and waits for.
class Relayed {
public:
  virtual ~Relayed() = default;

  /// Does what the GPU has asked for, as far as that needs no wait. False if there was nothing.
  virtual bool advance(const Communicator& communicator) = 0;

  /// Whether an exchange is under way, and which ranks it is waiting for.
  [[nodiscard]] virtual bool is_open() const = 0;
  [[nodiscard]] virtual std::set<int> missing() const = 0;
};

/// Makes the MPI calls that a context's graphs ask for. It has no thread of its own: the one that
/// has launched a graph serves it until it ends, so any thread level of MPI will do.
class Relay {
public:
  /// Collective.
  Relay(const Communicator& communicator, Watchdog& watchdog);

  /// The tags that one exchange may use.
  static constexpr int tags_each = 64;

  /// The first of `tags_each`, which the last few hundred calls have not given. All ranks call this
  /// alike. A rank that makes another call than its neighbours then matches none of their messages.
  [[nodiscard]] int next_tags();

  /// Graphs that wait for other ranks can hold up all else on their GPU. If one rank began with one
  /// context's and another with another's, both would wait for ever. So a process's contexts take
  /// turns, for as long as the result is held. Collective.
  [[nodiscard]] std::unique_lock<std::mutex> take_turn() const;

  /// Returns when `has_ended` and no exchange is under way. That must not block, so it cannot be a
  /// call of CUDA's; `check_gpu` may be one, and is called when the GPU has long asked for nothing.
  /// After any error the graph's waits give up, and the context is dead.
  void serve(std::span<Relayed* const> channels, const std::function<bool()>& has_ended,
             const std::function<void()>& check_gpu) const;

private:
  Communicator communicator_;
  Watchdog* watchdog_;
  int exchanges_ = 0;
  bool takes_turns_;
  /// One context of a process at most has this, on all its ranks. It takes its turn without asking
  /// the other ranks, and all others give way to it.
  std::shared_ptr<void> priority_;
};

} // namespace halograph::detail
