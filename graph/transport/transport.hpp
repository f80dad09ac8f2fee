#pragma once

#include "graph/transport/policies.hpp"

#include <halograph/graph/program.hpp>

#include <cstdint>
#include <memory>
#include <vector>

namespace halograph::detail {

/// Bytes for or from a rank, which may be this one. Both ends give the same values but for `peer`.
struct HaloFace {
  int peer = 0;
  int tag = 0; ///< tells the faces between two ranks apart
  std::size_t bytes = 0;
  int from_gpu = 0;   ///< among the sender's
  int to_gpu = 0;     ///< among the receiver's
  Buffer buffer = {}; ///< what kernels write or read, aligned to 16. Its transport sets it.
};

/// Some faces, for one transport to carry.
struct FaceList {
  std::vector<HaloFace*> sends;
  std::vector<HaloFace*> receives;
};

/// One way for faces to travel. Making it gives each face its buffer.
class Transport {
public:
  virtual ~Transport() = default;

  /// After the codelets that fill the sends, and before those that read the receives. What is
  /// recorded between the two overlaps the transport, and leaves the sends alone. Where the
  /// program's edges do, they add nothing.
  virtual void record_send(Program& /*program*/) const {}
  virtual void record_wait(Program& /*program*/) const {}
};

/// Within this process. Not collective.
std::unique_ptr<Transport> make_local_transport(const Context& context, const FaceList& faces);

/// To ranks that share an `IpcWindow`, as many bytes in each direction. Collective.
std::unique_ptr<Transport> make_ipc_transport(const Context& context, const FaceList& faces);

/// To any rank, under one of the nine MPI policies. Not collective.
std::unique_ptr<Transport> make_mpi_transport(const Context& context, const FaceList& faces,
                                              Policy policy);

/// The same from inside a graph, in a context with a `Relay`, for a policy that gives MPI no GPU
/// memory. It does not communicate, but all ranks make one.
std::unique_ptr<Transport> make_relay_transport(const Context& context, const FaceList& faces,
                                                Policy policy);

/// Faces with the same two ends, which lie one after another in one buffer.
struct FaceBundle {
  std::vector<HaloFace*> faces;
  std::size_t bytes = 0;

  /// Gives each face its slice of `whole`.
  void place_in(const Buffer& whole) const;
};

/// Sender and receiver get the same bundles, in the same order. One ends once it has `enough`
/// bytes.
std::vector<FaceBundle> bundles_of(std::vector<HaloFace*> faces, std::size_t enough = SIZE_MAX);

} // namespace halograph::detail
