#pragma once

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

  enum class Way : bool { send, receive };

  /// Partner i's bytes lie at `i * stride` in `local`: up to `bytes` of them, or its capacity. A
  /// receive must follow each send before the next.
  void record(Program& program, Way way, const Buffer& local, std::size_t stride,
              std::size_t bytes) const;

private:
  std::shared_ptr<const IpcWindow> window_;
  Buffer sending_; ///< an `IpcLane` for each partner
  Buffer receiving_;
};

} // namespace halograph::detail
