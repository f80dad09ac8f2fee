#pragma once

#include "graph/dag.hpp"

#include <halograph/graph/program.hpp>

#include <vector>

namespace halograph::detail {

/// Records a copy between buffers of equal size, in either memory.
void record_copy(Program& program, const Buffer& to, const Buffer& from);

/// Carries device buffers between ranks, or from a rank to itself, by the `basic` policy: a copy to
/// the host, MPI, and a copy to the device.
class Exchange {
public:
  Exchange() = default;

  /// Messages are under 2 GiB. A buffer may be both sent and received into. Not collective.
  Exchange(const Context& context, const Messages& messages);

  /// Takes in the messages of `other`, so that all are in flight at once.
  void include(const Exchange& other);

  void record(Program& program) const;

private:
  Messages messages_;
  Messages on_host_; ///< the same messages, from and to the buffers that MPI is given
};

/// Lays every rank's `mine` into `all`, in rank order. Both are device buffers; `staging` is a host
/// buffer as large as the two together.
void record_gather(Program& program, const Buffer& all, const Buffer& mine, const Buffer& staging);

} // namespace halograph::detail
