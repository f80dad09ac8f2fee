#pragma once

#include <mutex>

namespace halograph::detail {

/// Held during a capture, and during calls that wait for a whole GPU, as cublasDestroy does. Such a
/// wait in one thread spoils a capture in another.
[[nodiscard]] inline std::unique_lock<std::mutex> lock_captures() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

} // namespace halograph::detail
