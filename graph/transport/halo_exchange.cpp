#include "graph/transport/halo_exchange.hpp"

#include "graph/context/parts.hpp"
#include "graph/transport/ipc_windows.hpp"

namespace halograph::detail {

HaloExchange::HaloExchange(const Context& context, HaloFaces faces, HaloPolicy policy)
    : faces_(std::move(faces)) {
  FaceList local;
  FaceList ipc;
  FaceList mpi;
  const auto list_for = [&](const HaloFace& face) -> FaceList& {
    if (!policy.peer || !ipc_windows_of(context).reach(face.peer)) {
      return mpi;
    }
    return face.peer == context.rank() ? local : ipc;
  };
  for (HaloFace& face : faces_.sends) {
    list_for(face).sends.push_back(&face);
  }
  for (HaloFace& face : faces_.receives) {
    list_for(face).receives.push_back(&face);
  }
  if (policy.peer && communicator_of(context).any(!ipc.sends.empty())) {
    transports_.push_back(make_ipc_transport(context, ipc));
  }
  const bool relayed = relay_of(context) != nullptr && !is_gdr(policy.mpi) &&
                       communicator_of(context).any(!mpi.sends.empty() || !mpi.receives.empty());
  context.collectively([&] {
    transports_.push_back(
        (relayed ? make_relay_transport : make_mpi_transport)(context, mpi, policy.mpi));
    transports_.push_back(make_local_transport(context, local));
  });
}

void HaloExchange::record_send(Program& program) const {
  for (const auto& transport : transports_) {
    transport->record_send(program);
  }
}

void HaloExchange::record_wait(Program& program) const {
  for (const auto& transport : transports_) {
    transport->record_wait(program);
  }
}

} // namespace halograph::detail
