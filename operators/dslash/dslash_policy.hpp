#pragma once

#include "operators/dslash/dslash_pipeline.hpp"

#include <map>
#include <tuple>

namespace halograph::detail {

struct StencilOptions {
  Lattice lattice;
  int n;
  Precision precision; ///< of the vectors
  Precision halo;
  Form form;
};

/// What a tuner's choice holds for.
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
  explicit TunedStencil(StencilOptions options) : options_(std::move(options)) {}

  [[nodiscard]] HaloRoute route(const StencilKernels& kernels, const VectorShape& written);

  void record(Program& program, const StencilKernels& kernels, const Application& job);

private:
  [[nodiscard]] StencilPipeline& pipeline(const StencilKernels& kernels, Usage usage);

  StencilOptions options_;
  std::map<Usage, StencilPipeline> pipelines_;
  std::map<std::tuple<Usage, Role, bool>, std::optional<StencilShape>> shapes_; ///< and by dagger
};

/// What every choice for these kernels depends on.
TuningKey key_of(const std::string& choice, const Lattice& lattice, const StencilKernels& kernels);

} // namespace halograph::detail
