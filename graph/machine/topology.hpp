#pragma once

#include <bitset>
#include <memory>
#include <string>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): hwloc's names
struct hwloc_topology;
struct hwloc_bitmap_s;
// NOLINTEND(readability-identifier-naming)

namespace halograph::detail {

/// A set of cores, each by the system's number of its first hardware thread.
using Cores = std::bitset<2048>;

std::vector<int> numbers_of(const Cores& cores);

/// A node's processors, as hwloc sees them.
class Topology {
public:
  /// This node's, or one that hwloc makes up from a text such as "package:2 core:8 pu:2".
  explicit Topology(const std::string& synthetic = "");

  [[nodiscard]] std::string processor_name() const;

  /// Those with a hardware thread in a list such as "0-3,8".
  [[nodiscard]] Cores cores_in(const std::string& threads) const;

  /// Those that any thread of the process may run on. OpenMP may have pinned the caller to one.
  [[nodiscard]] Cores bound_cores() const;

  /// Those nearest to the PCI device at `bus`; none if that is not known.
  [[nodiscard]] Cores cores_near(const std::string& bus) const;

  /// Confines the calling thread to `cores` until the result is destroyed. Threads that it starts
  /// meanwhile stay there.
  [[nodiscard]] std::shared_ptr<void> confine_to(const Cores& cores) const;

private:
  [[nodiscard]] Cores cores_of(const hwloc_bitmap_s* threads) const;

  std::shared_ptr<hwloc_topology> topology_;
};

} // namespace halograph::detail
