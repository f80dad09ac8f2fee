#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace halograph::detail {

/// Within a node, MPI moves a message by a copy on the polling thread's core. That copy is quicker
/// if the core already owns the cache lines that it writes, and a GPU reads and writes faster the
/// lines that the core has let go of. The thread sees to both while it has nothing else to do,
/// which changes no value.
class CacheHints {
public:
  using Ranges = std::vector<std::span<std::byte>>;

  /// There are none if the messages are too large for a core's cache.
  CacheHints(const Ranges& sent, const Ranges& received);

  /// When MPI has ended an exchange, and the GPU is about to read the last of it.
  void restart() { next_ = 0; }

  /// Gives the next few, in a fraction of a microsecond.
  void give_some();

private:
  struct Hint {
    std::span<std::byte> bytes;
    bool claims; ///< or else lets go
  };

  std::vector<Hint> hints_;
  std::size_t next_ = 0;
};

} // namespace halograph::detail
