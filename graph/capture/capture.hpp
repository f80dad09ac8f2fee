#pragma once

#include "graph/cuda/api.hpp"

#include <vector>

namespace halograph::detail::cuda {

using GraphNodes = std::vector<cudaGraphNode_t>;

/// A stream whose work becomes nodes of a graph.
class Capture {
public:
  explicit Capture(cudaGraph_t graph);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// The nodes that the next work will depend on.
  [[nodiscard]] GraphNodes frontier() const;
  void set_frontier(GraphNodes nodes) const;

  [[nodiscard]] cudaGraphConditionalHandle make_condition() const;

  /// Adds a loop as the next work, and gives its empty body.
  [[nodiscard]] cudaGraph_t add_while(cudaGraphConditionalHandle condition) const;

  void end();

private:
  cudaGraph_t graph_;
  Stream stream_;
};

} // namespace halograph::detail::cuda
