#pragma once

#include "graph/context/watchdog.hpp"
#include "graph/mpi/collectives.hpp"
#include "graph/mpi/mpi_library.hpp"

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace halograph::detail {

/// What a time-out says that it was waiting for.
std::string ranks_or_gpu(const std::set<int>& ranks);

/// A private duplicate of the caller's communicator. Its waits are bounded by a watchdog.
class Communicator {
public:
  /// Starts MPI if need be.
  Communicator(MPI_Comm comm, Watchdog& watchdog);

  /// A duplicate of `other`, for another thread's messages.
  Communicator(const Communicator& other, Watchdog& watchdog)
      : Communicator(other.comm_, watchdog) {}

  [[nodiscard]] std::unique_ptr<Communicator> twin() const {
    return std::make_unique<Communicator>(*this, *watchdog_);
  }

  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  [[nodiscard]] bool has_ranks_of(MPI_Comm other) const; ///< in the same order

  /// Another duplicate, which the caller frees.
  [[nodiscard]] MPI_Comm duplicate() const { return duplicate(comm_); }

  /// See `Context` for these two.
  void collectively(const std::function<void()>& step) const;
  void require_same(std::string_view what, const std::string& value) const;

  /// Posts the receives, and leaves the rest to the caller.
  [[nodiscard]] PendingMessages begin(std::span<const MpiMessage> sends,
                                      std::span<const MpiMessage> receives) const {
    watchdog_->check();
    return {comm_, sends, receives};
  }

  /// Returns when all have been sent and received. Send i waits until `is_ready(i)`, and
  /// `has_arrived(i)` is told of receive i.
  void exchange(std::span<const MpiMessage> sends, std::span<const MpiMessage> receives,
                const std::function<bool(std::size_t)>& is_ready = {},
                const std::function<void(std::size_t)>& has_arrived = {}) const;

  /// Gives `mine[i]` to `ranks[i]`, and takes one in return.
  template <class T>
  [[nodiscard]] std::vector<T> trade(const std::vector<int>& ranks, std::vector<T> mine) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> theirs(ranks.size());
    std::vector<MpiMessage> sends;
    std::vector<MpiMessage> receives;
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      sends.push_back({std::as_writable_bytes(std::span(&mine[i], 1)), ranks[i], 0});
      receives.push_back({std::as_writable_bytes(std::span(&theirs[i], 1)), ranks[i], 0});
    }
    exchange(sends, receives);
    return theirs;
  }

  /// Lays every rank's `mine` into `all`, in rank order.
  void gather(std::span<const std::byte> mine, std::span<std::byte> all) const;

  template <class T>
  [[nodiscard]] std::vector<T> gather(const T& mine) const {
    std::vector<T> all(static_cast<std::size_t>(size_));
    gather(std::as_bytes(std::span(&mine, 1)), std::as_writable_bytes(std::span(all)));
    return all;
  }

  /// Carries out `phases_of`.
  void combine(std::span<std::byte> mine, std::span<std::byte> all, Merge merge) const;

  [[nodiscard]] std::string broadcast(std::string text, int root) const;

  [[nodiscard]] bool any(bool mine) const {
    return std::ranges::max(gather(static_cast<char>(mine))) != 0;
  }

  void barrier() const { std::ignore = any(false); }

  /// Keeps `thing` until all of `ranks` have made this call. It is for destructors, which they may
  /// run in different orders, so it waits only briefly. After that, a later call drops the thing.
  static void drop_after_barrier(std::unique_ptr<Communicator> ranks,
                                 std::shared_ptr<void> thing) noexcept;

private:
  [[nodiscard]] MPI_Comm duplicate(MPI_Comm comm) const;
  void finish(MPI_Request& request, int peer) const;

  Watchdog* watchdog_;
  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

} // namespace halograph::detail
