#pragma once

#include "codelets/stencil_shape.hpp"
#include "graph/storage.hpp"
#include "operators/scaled_links.hpp"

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
};

/// The legs that a kernel takes: those within a domain, those that read ghosts, or both.
enum class Role : std::uint8_t { interior, exterior, fused };

std::string to_string(Role role);

/// One kernel for each domain.
struct Stage {
  Role role;
  std::string name;
  Precision halo;
  Dimensions ghost_hops = {};
  std::function<FaceBuffers(std::size_t domain)> ghosts = {};
  std::optional<StencilShape> shape = {}; ///< by default the fixed rule's
};

StencilPlan plan_of(const ScaledLinks& links, const Application& job, const Stage& stage,
                    std::size_t domain);

StencilBuffers buffers_of(Program& program, const ScaledLinks& links, const Application& job,
                          const Stage& stage, std::size_t domain);

/// Room for the shares of both_hops.hpp, by domain.
using Shares = std::map<std::size_t, Scratch>;

void record_stage(Program& program, const ScaledLinks& links, const Application& job,
                  const Stage& stage, Shares& shares);

struct Route {
  Transport transport;
  Form form; ///< not `automatic`
};

/// Pack, communicate, interior and exterior by one route, for any links of one size. It serves
/// either full vectors or single parities, with one number of sources.
class StencilPipeline {
public:
  using Shapes = std::function<std::optional<StencilShape>(Role)>;

  StencilPipeline(Precision halo, const Route& route) : halo_(halo), route_(route) {}

  [[nodiscard]] const Route& route() const { return route_; }

  void record(Program& program, const ScaledLinks& links, const Application& job,
              const Shapes& shapes);

private:
  /// Packs the faces of `which`, and starts their exchange.
  const GhostField& record_start(Program& program, const Vector& vector, Dimensions which);

  Precision halo_;
  Route route_;
  std::map<Dimensions, GhostField> ghost_fields_; ///< made on first use
  Shares shares_;
};

} // namespace halograph::detail
