#pragma once

// Chooses a dslash's halo policy, form and launch shapes, as QUDA's `DslashCoarsePolicyTune` does.

#include "operators/dslash/dslash_pipeline.hpp"

#include <map>
#include <tuple>

namespace halograph::detail {

struct DslashOptions {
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
class TunedDslash {
public:
  explicit TunedDslash(DslashOptions options) : options_(std::move(options)) {}

  [[nodiscard]] HaloRoute route(const DslashKernels& kernels, const VectorShape& written);

  void record(Program& program, const DslashKernels& kernels, const Application& job);

private:
  [[nodiscard]] DslashPipeline& pipeline(const DslashKernels& kernels, Usage usage);

  DslashOptions options_;
  std::map<Usage, DslashPipeline> pipelines_;
  std::map<std::tuple<Usage, Role, bool>, std::optional<DslashShape>> shapes_; ///< and by dagger
};

/// Those that a tuner may choose from, with the fixed rule's first. Collective.
std::vector<HaloPolicy> policies_for(const Lattice& lattice);

/// As the tuning cache has it.
std::string name_of(HaloPolicy policy);

/// What every choice on the lattice depends on, and every one for these kernels.
TuningKey key_of(const std::string& choice, const Lattice& lattice);
TuningKey key_of(const std::string& choice, const Lattice& lattice, const DslashKernels& kernels);

} // namespace halograph::detail
