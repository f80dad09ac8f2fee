// The nine MPI policies with the host in charge. They differ in the memory at each end of a
// message. The faces for one rank are one message, unless it is staged and large.

#include "graph/program/recorder.hpp"
#include "graph/transport/transport.hpp"
#include "graph/util/text.hpp"

#include <climits>

namespace halograph::detail {
namespace {

/// A staged message is cut at about this size, so that one piece is copied while MPI moves another.
constexpr std::size_t piece_bytes = 256 << 10;

Message message_for(const Context& context, const FaceBundle& bundle, Side side, int gpu) {
  require(bundle.bytes <= INT_MAX, "a message of ", bundle.bytes,
          " bytes is past MPI's limit of 2 GiB");
  const auto on_host = [&] { return Buffer(context, bundle.bytes, Memory::host); };
  Message message{.buffer =
                      side == Side::mapped ? on_host() : buffer_on(context, gpu, bundle.bytes),
                  .peer = bundle.faces[0]->peer,
                  .tag = bundle.faces[0]->tag,
                  .staging = side == Side::staged ? on_host() : Buffer()};
  bundle.place_in(message.buffer);
  return message;
}

class MpiTransport final : public Transport {
public:
  MpiTransport(const Context& context, const FaceList& faces, Policy policy) {
    // StarPU-MPI copies a message that comes before its receive with memcpy.
    messages_.plain = is_gdr(policy);
    const Sides sides = sides_of(policy);
    const bool staged = sides.send == Side::staged || sides.receive == Side::staged;
    const std::size_t enough = staged ? piece_bytes : INT_MAX / 2;
    for (const FaceBundle& bundle : bundles_of(faces.sends, enough)) {
      messages_.sends.push_back(
          message_for(context, bundle, sides.send, bundle.faces[0]->from_gpu));
    }
    for (const FaceBundle& bundle : bundles_of(faces.receives, enough)) {
      messages_.receives.push_back(
          message_for(context, bundle, sides.receive, bundle.faces[0]->to_gpu));
    }
  }

  void record_send(Program& program) const override {
    if (!messages_.sends.empty() || !messages_.receives.empty()) {
      recorder_of(program).add(messages_);
    }
  }

private:
  Messages messages_;
};

} // namespace

std::unique_ptr<Transport> make_mpi_transport(const Context& context, const FaceList& faces,
                                              Policy policy) {
  return std::make_unique<MpiTransport>(context, faces, policy);
}

} // namespace halograph::detail
