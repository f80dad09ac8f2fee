#pragma once

#include "graph/program/contact.hpp"

#include <halograph/graph/program.hpp>

#include <memory>
#include <span>

namespace halograph::detail {

class IpcWindow;

/// Carries bytes between the ranks of a node with no MPI: one codelet writes into the others'
/// windows and raises flags there, and another waits for theirs. ipc_protocol.hpp has the protocol.
class IpcChannel {
public:
  /// A rank within the windows' reach, which has this one among its partners too.
  struct Partner {
    int rank;
    std::size_t capacity; ///< the bytes that go each way at most; a positive multiple of 16
  };

  /// Collective, for ranks with no partners as well.
  IpcChannel(const Context& context, std::span<const Partner> partners);

  /// Partner i's bytes lie at `i * stride` in `buffer`: up to `bytes` of them, or its capacity.
  struct Local {
    Buffer buffer;
    std::size_t stride;
    std::size_t bytes;
  };

  /// A wait must follow each send before the next. Both do nothing while a `guard`, a 32-bit
  /// integer, is zero; it must be so for all partners or for none.
  void record(Program& program, Contact contact, const Local& local, const Buffer& guard) const;

private:
  std::shared_ptr<const IpcWindow> window_;
  Buffer sending_; ///< an `IpcLane` for each partner
  Buffer receiving_;
};

} // namespace halograph::detail
