#pragma once

#include "graph/transport/transport.hpp"

namespace halograph::detail {

struct HaloFaces {
  std::vector<HaloFace> sends;
  std::vector<HaloFace> receives;
};

/// Buffers that codelets fill, buffers that others then read, and the transports between them.
class HaloExchange {
public:
  /// Gives each face to the transport that `policy` has for its rank. Collective.
  HaloExchange(const Context& context, HaloFaces faces, HaloPolicy policy);

  /// In the order of the faces.
  [[nodiscard]] const Buffer& outgoing(std::size_t i) const { return faces_.sends[i].buffer; }
  [[nodiscard]] const Buffer& incoming(std::size_t i) const { return faces_.receives[i].buffer; }

  /// See `Transport`.
  void record_send(Program& program) const;
  void record_wait(Program& program) const;

private:
  HaloFaces faces_;
  std::vector<std::unique_ptr<Transport>> transports_;
};

} // namespace halograph::detail
