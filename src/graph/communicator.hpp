#pragma once

#include "graph/watchdog.hpp"

#include <mpi.h>

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace halograph::detail {

/// Whether MPI has been started and not yet finalised.
bool mpi_is_running();

/// A private duplicate of the caller's communicator. Its waits are bounded by a watchdog.
class Communicator {
public:
  /// One point-to-point message in host memory.
  struct Parcel {
    std::span<std::byte> bytes;
    int peer;
    int tag;
  };

  /// Starts MPI if need be.
  Communicator(MPI_Comm comm, Watchdog& watchdog);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// Another duplicate, which the caller frees.
  [[nodiscard]] MPI_Comm duplicate() const;

  /// See `Context::collectively`.
  void collectively(const std::function<void()>& step) const;

  /// Returns when all have been sent and received.
  void exchange(std::span<const Parcel> sends, std::span<const Parcel> receives) const;

  /// Lays every rank's `mine` into `all`, in rank order.
  void gather(std::span<const std::byte> mine, std::span<std::byte> all) const;

  template <class T>
  [[nodiscard]] std::vector<T> gather(const T& mine) const {
    std::vector<T> all(static_cast<std::size_t>(size_));
    gather(std::as_bytes(std::span(&mine, 1)), std::as_writable_bytes(std::span(all)));
    return all;
  }

  [[nodiscard]] std::string broadcast(std::string text, int root) const;

private:
  void finish(MPI_Request& request, int peer) const;

  Watchdog* watchdog_;
  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

} // namespace halograph::detail
