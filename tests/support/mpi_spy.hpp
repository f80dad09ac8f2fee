#pragma once

// What the library and StarPU-MPI hand to MPI, as seen through its profiling interface.

#include <cstddef>
#include <span>
#include <vector>

namespace halograph::test {

/// A point-to-point call.
struct MpiCall {
  bool sends;
  int peer;
  std::span<const std::byte> bytes;
};

/// Notes the calls of all threads for as long as it lives. There is one at a time.
class MpiSpy {
public:
  MpiSpy();
  MpiSpy(const MpiSpy&) = delete;
  MpiSpy& operator=(const MpiSpy&) = delete;
  ~MpiSpy();

  /// Makes the sends of all other threads wait for `release_sends`.
  static void hold_sends();
  static void release_sends();

  /// Those so far that have at least `least_bytes`.
  [[nodiscard]] static std::vector<MpiCall> calls(std::size_t least_bytes = 0);
};

/// From now on, a call of MPI's from any thread but this one ends the process.
void confine_mpi_to_this_thread();

/// The same, but such a call never returns. After a time-out, StarPU-MPI's thread goes on polling.
void hold_other_threads_out_of_mpi();

} // namespace halograph::test
