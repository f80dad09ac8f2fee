#include "graph/mpi/pending_messages.hpp"

#include "graph/mpi/mpi_library.hpp"

#include <algorithm>
#include <utility>

namespace halograph::detail {

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows MPI_Wait, but not MPI_Testsome

PendingMessages::PendingMessages(MPI_Comm comm, std::span<const MpiMessage> sends,
                                 std::span<const MpiMessage> receives)
    : comm_(comm), sends_(sends), receives_(receives), just_ended_(sends.size() + receives.size()) {
  requests_.reserve(just_ended_.size());
  for (const auto& [bytes, peer, tag] : receives) {
    check_mpi(MPI_Irecv(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, peer, tag, comm_,
                        &requests_.emplace_back()));
  }
}

void PendingMessages::send_next() {
  const auto& [bytes, peer, tag] = sends_[sent()];
  check_mpi(MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, peer, tag, comm_,
                      &requests_.emplace_back()));
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

std::span<const int> PendingMessages::test() {
  if (ended_ == requests_.size()) {
    return {};
  }
  int count = 0;
  check_mpi(MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count,
                         just_ended_.data(), MPI_STATUSES_IGNORE));
  ended_ += static_cast<std::size_t>(count);
  const auto is_send = [&](int i) { return std::cmp_greater_equal(i, receives_.size()); };
  return {just_ended_.begin(),
          std::remove_if(just_ended_.begin(), just_ended_.begin() + count, is_send)};
}

std::set<int> PendingMessages::missing() const {
  std::set<int> peers;
  for (std::size_t i = 0; i < requests_.size(); ++i) {
    if (requests_[i] != MPI_REQUEST_NULL) {
      peers.insert((i < receives_.size() ? receives_[i] : sends_[i - receives_.size()]).peer);
    }
  }
  return peers;
}

} // namespace halograph::detail
