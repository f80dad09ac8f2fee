#pragma once

#include <mpi.h>

#include <cstddef>
#include <set>
#include <span>
#include <vector>

namespace halograph::detail {

/// One point-to-point message.
struct MpiMessage {
  std::span<std::byte> bytes;
  int peer;
  int tag;
};

/// Messages on their way. No call waits. Those with the same peer and tag match in their order.
class PendingMessages {
public:
  /// Posts the receives. Both lists must outlive it.
  PendingMessages(MPI_Comm comm, std::span<const MpiMessage> sends,
                  std::span<const MpiMessage> receives);

  /// How many sends have been started.
  [[nodiscard]] std::size_t sent() const { return requests_.size() - receives_.size(); }
  void send_next();

  /// Lets MPI work, and gives the receives that have ended since the last call.
  std::span<const int> test();

  [[nodiscard]] bool has_arrived(std::size_t receive) const {
    return requests_[receive] == MPI_REQUEST_NULL;
  }

  /// Whether all have been sent and received.
  [[nodiscard]] bool is_done() const { return ended_ == sends_.size() + receives_.size(); }

  /// The peers of those that have been started, and have not ended.
  [[nodiscard]] std::set<int> missing() const;

private:
  MPI_Comm comm_;
  std::span<const MpiMessage> sends_;
  std::span<const MpiMessage> receives_;
  std::vector<MPI_Request> requests_; ///< the receives first
  std::vector<int> just_ended_;
  std::size_t ended_ = 0;
};

} // namespace halograph::detail
