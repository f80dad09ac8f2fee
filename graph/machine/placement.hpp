#pragma once

#include "graph/machine/gpus.hpp"
#include "graph/machine/topology.hpp"
#include "graph/mpi/communicator.hpp"

#include <halograph/graph/context.hpp>

#include <string>
#include <vector>

namespace halograph::detail {

/// A rank's share of its node.
struct NodeShare {
  Placement placement;
  Cores cores;
  int workers;
  std::vector<int> neighbours; ///< the other ranks on the node
  bool gpu_is_shared;
  std::vector<GpuLink> links =
      {}; ///< with each neighbour's first GPU, alike both ways; on GPUs only

  /// The neighbours whose flags this rank's kernels may raise.
  [[nodiscard]] std::vector<int> linked(GpuLink at_least) const;
};

/// `gpus` are those that this rank may choose from; none on the CPU backend. Collective.
NodeShare find_node_share(const Communicator& communicator, const Topology& topology,
                          std::vector<GpuAddress> gpus, const ContextOptions& options);

} // namespace halograph::detail
