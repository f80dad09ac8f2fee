#pragma once

// How the ranks of a node divide its GPUs and cores. Each works this out alike from all claims.

#include "graph/machine/topology.hpp"

#include <cstdint>
#include <span>
#include <vector>

namespace halograph::detail {

struct VisibleGpu {
  std::uint64_t identity = 0;
  Cores near = {};
};

struct Claim {
  Cores bound;                       ///< where the launcher lets the rank run
  std::vector<VisibleGpu> gpus = {}; ///< that it can use, the preferred first
  int wanted = 0;                    ///< of those
};

struct Share {
  Cores cores;                   ///< among those it is bound to
  int workers = 1;               ///< one for each core of its own, and at least one
  std::vector<std::size_t> gpus; ///< places in its claim, in ascending order
  bool gpu_is_shared = false;    ///< with another rank
};

/// GPUs are disjoint wherever that is possible, and near a rank's cores where that is too. Cores
/// are those near its GPUs, if it is bound to any such, and disjoint if there are enough.
std::vector<Share> share_node(std::span<const Claim> claims);

} // namespace halograph::detail
