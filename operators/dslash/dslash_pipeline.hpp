#pragma once

// One application of any dslash: pack, communicate, interior and exterior.

#include "codelets/dslash/launch_shape.hpp"
#include "fields/storage/ghost_field.hpp"
#include "graph/context/storage.hpp"
#include "graph/tuning/tuning_cache.hpp"
#include "operators/dslash/device_factors.hpp"

#include <halograph/fields/vector.hpp>
#include <halograph/operators/apply_options.hpp>

#include <functional>
#include <map>
#include <optional>

namespace halograph::detail {

/// out = addend + X in_b +- D in_a, without the terms whose vectors are absent. Each vector holds
/// exactly the parity that is used.
struct Application {
  Vector out;
  std::optional<Vector> in_a = {};
  std::optional<Vector> in_b = {};
  std::optional<Vector> addend = {};
  bool subtract_hops = false;
  bool dagger = false;
  std::array<bool, 4> comm_dim{true, true, true, true};
  std::shared_ptr<const OwnKappa> kappa = {};
  unsigned hops = all_directions; ///< that D keeps
  /// For a Wilson operator: `StepWeights` on the device, which multiply D and the addend.
  Buffer weights = {};
};

/// The same application of the adjoint.
inline Application daggered(Application job) {
  job.dagger = !job.dagger;
  return job;
}

/// The legs that a kernel takes: those within a domain, those that read ghosts, or both.
enum class Role : std::uint8_t { interior, exterior, fused };

std::string to_string(Role role);

/// One kernel for each domain.
struct Stage {
  Role role;
  std::string name;
  Precision halo;
  int depth = 1; ///< of the halo
  Dimensions ghost_hops = {};
  std::function<FaceBuffers(std::size_t domain)> ghosts = {};
  std::optional<DslashShape> shape = {}; ///< by default the fixed rule's
};

/// Both leave out what only the kernels know: the links, their factors and their symmetry.
DslashPlan plan_of(const Application& job, const Stage& stage, std::size_t domain);
DslashBuffers buffers_of(Program& program, const Application& job, const Stage& stage,
                         std::size_t domain);

/// Room for what one kernel of a stage leaves to the next, by domain.
using Shares = std::map<std::size_t, Scratch>;

/// A dslash's arithmetic, on one set of links. It is all that the pipeline and its tuner need.
class DslashKernels {
public:
  DslashKernels() = default;
  DslashKernels(const DslashKernels&) = delete;
  DslashKernels& operator=(const DslashKernels&) = delete;
  virtual ~DslashKernels() = default;

  [[nodiscard]] virtual GhostLayout ghost_layout() const = 0;

  /// Fills a domain's `faces` of `shape.which` for the operator or its adjoint.
  [[nodiscard]] virtual Codelet pack(const Vector& vector, bool dagger, const GhostShape& shape,
                                     std::size_t domain, const FaceBuffers& faces) const = 0;

  virtual void record(Program& program, const Application& job, const Stage& stage,
                      Shares& shares) const = 0;

  /// What tells these kernels from others on the same lattice.
  [[nodiscard]] virtual TuningKey key() const = 0;

  /// What one domain's links take.
  [[nodiscard]] virtual std::int64_t domain_bytes() const = 0;

  /// Whether it keeps only the forward links.
  [[nodiscard]] virtual bool is_symmetric() const { return false; }

  /// The launch shapes that are worth timing, with the fixed rule's first; or none.
  [[nodiscard]] virtual std::vector<DslashShape> shapes(const DslashPlan& /*plan*/, Role /*role*/,
                                                        const GpuTraits& /*gpu*/) const {
    return {};
  }
};

struct Route {
  HaloPolicy policy;
  Form form; ///< not `automatic`
};

/// HaloPack, communicate, interior and exterior by one route, for any links of one size. It serves
/// either full vectors or single parities, with one number of sources.
class DslashPipeline {
public:
  using Shapes = std::function<std::optional<DslashShape>(Role)>;

  DslashPipeline(Precision halo, const Route& route) : halo_(halo), route_(route) {}

  [[nodiscard]] const Route& route() const { return route_; }

  void record(Program& program, const DslashKernels& kernels, const Application& job,
              const Shapes& shapes);

private:
  /// Packs the faces of `which`, and starts their exchange.
  const GhostField& record_start(Program& program, const DslashKernels& kernels,
                                 const Vector& vector, bool dagger, Dimensions which);

  Precision halo_;
  Route route_;
  std::map<Dimensions, GhostField> ghost_fields_; ///< made on first use
  Shares shares_;
};

} // namespace halograph::detail
