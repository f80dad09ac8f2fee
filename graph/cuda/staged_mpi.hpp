#pragma once

#include "graph/capture/timestamp.hpp"
#include "graph/cuda/gpu.hpp"
#include "graph/transport/staging.hpp"

#include <functional>
#include <span>
#include <vector>

namespace halograph::detail::cuda {

/// Takes messages between GPUs and MPI. Staged ones are copied on streams of their own, so that
/// copies, MPI and the kernels on the GPUs' own streams all overlap.
class StagedMpi {
public:
  /// Gets a stream of the first GPU at the points where a delivery begins and ends.
  using Notice = std::function<void(Moment, cudaStream_t)>;

  StagedMpi(std::span<const Gpu> gpus, Watchdog& watchdog);

  /// Begins once `ready` has happened. On return, the GPUs' own streams wait for the last copies.
  void deliver(const Messages& messages, const Communicator& communicator, cudaEvent_t ready,
               const Notice& notice);

private:
  struct CopyStreams {
    Stream out;
    Stream in;
    Event arrived;
    std::vector<Event> copied = {}; ///< one for each staged send
  };

  /// Gives the event after which MPI may have it. Its GPU has had `earlier` others in this
  /// delivery.
  [[nodiscard]] cudaEvent_t copy_out(const StagingCopy& copy, std::size_t earlier,
                                     cudaEvent_t ready);

  std::span<const Gpu> gpus_;
  Watchdog* watchdog_;
  std::vector<CopyStreams> streams_;
};

} // namespace halograph::detail::cuda
