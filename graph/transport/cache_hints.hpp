#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace halograph::detail {

/// Within a node, MPI moves a message by a copy on the polling thread's core, and most of that time
/// is cache misses. While the thread has nothing to do, it can get its cache ready for the next
/// exchange. That changes no value.
class CacheHints {
public:
  using Ranges = std::vector<std::span<std::byte>>;

  CacheHints() = default;

  /// A GPU is to write `sent`, which is quicker if the core has let go of those lines, and MPI is
  /// to write `received`, which is quicker if the core has them. Does nothing if they are too
  /// large.
  CacheHints(const Ranges& sent, const Ranges& received);

  /// After an exchange.
  void restart() { next_ = 0; }

  /// Gives the next few, in a fraction of a microsecond.
  void give_some();

private:
  /// Those that were sent come first, which leaves the GPU time to read the others.
  std::vector<std::byte*> lines_;
  std::size_t sent_lines_ = 0;
  std::size_t next_ = 0;
};

} // namespace halograph::detail
