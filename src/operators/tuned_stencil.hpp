#pragma once

#include "graph/tuning_cache.hpp"
#include "operators/stencil_pipeline.hpp"

#include <map>
#include <tuple>

namespace halograph::detail {

/// What a choice holds for.
struct Usage {
  bool full; ///< or else single parities
  int sources;
  bool symmetric;

  friend auto operator<=>(const Usage&, const Usage&) = default;
};

/// An operator's pipelines, with the routes and launch shapes that the tuner chooses on first use.
/// Its trials read the links, and write only vectors of their own.
class TunedStencil {
public:
  /// `options` have their defaults filled in.
  explicit TunedStencil(const CoarseOptions& options) : options_(options) {}

  [[nodiscard]] HaloRoute route(const ScaledLinks& links, const VectorShape& written);

  void record(Program& program, const ScaledLinks& links, const Application& job);

private:
  [[nodiscard]] StencilPipeline& pipeline(const ScaledLinks& links, Usage usage);

  CoarseOptions options_;
  std::map<Usage, StencilPipeline> pipelines_;
  std::map<std::tuple<Usage, Role, bool>, std::optional<StencilShape>> shapes_; ///< and by dagger
};

/// What every choice for these links depends on.
TuningKey key_of(const std::string& choice, const LinkField& field);

} // namespace halograph::detail
