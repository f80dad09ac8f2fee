#pragma once

#include "operators/stencil_pipeline.hpp"

#include <map>
#include <tuple>

namespace halograph::detail {

/// An operator's pipelines, with the routes and launch shapes that the tuner chooses on first use.
/// Its trials read the links, and write only vectors of their own.
class TunedStencil {
public:
  /// `options` have their defaults filled in.
  explicit TunedStencil(const CoarseOptions& options) : options_(options) {}

  [[nodiscard]] HaloRoute route(const ScaledLinks& links, Parity parity);

  void record(Program& program, const ScaledLinks& links, const Application& job);

private:
  [[nodiscard]] StencilPipeline& pipeline(const ScaledLinks& links, bool full);

  CoarseOptions options_;
  std::map<bool, StencilPipeline> pipelines_; ///< by whether the vectors are full
  std::map<std::tuple<Role, bool, bool>, std::optional<StencilShape>> shapes_; ///< and by dagger
};

/// What one domain's links and clover terms take, without ghost zones.
std::int64_t domain_link_bytes(const Lattice& lattice, const CoarseOptions& options);

} // namespace halograph::detail
