// Within a process, a face and the ghost that it becomes are the same bytes on the receiver's GPU.

#include "graph/context/storage.hpp"
#include "graph/transport/transport.hpp"

namespace halograph::detail {

std::unique_ptr<Transport> make_local_transport(const Context& context, const FaceList& faces) {
  const std::vector<FaceBundle> received = bundles_of(faces.receives);
  for (std::size_t i = 0; const FaceBundle& sent : bundles_of(faces.sends)) {
    const Buffer both = buffer_on(context, sent.faces[0]->to_gpu, sent.bytes);
    sent.place_in(both);
    received.at(i++).place_in(both);
  }
  return std::make_unique<Transport>();
}

} // namespace halograph::detail
