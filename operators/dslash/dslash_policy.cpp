#include "operators/dslash/dslash_policy.hpp"

#include "fields/geometry/domains.hpp"
#include "graph/context/parts.hpp"
#include "graph/mpi/communicator.hpp"
#include "graph/program/recorder.hpp"
#include "graph/transport/ipc_windows.hpp"
#include "graph/tuning/tuner.hpp"

namespace halograph::detail {
namespace {

using namespace std::chrono_literals;

// For one number of sources, an operator has at most two routes and eight shapes, so these add up
// to under a second.
constexpr auto route_budget = 200ms;
constexpr auto shape_budget = 50ms;

/// Such an application takes both hops of a link in one kernel, which has no fused form.
constexpr bool reads_links_once(const Usage& usage) {
  return usage.symmetric && usage.full && usage.sources == 1;
}

Usage usage_of(const DslashKernels& kernels, const VectorShape& written) {
  return {written.parity == Parity::both, written.sources, kernels.is_symmetric()};
}

/// A chain of applications between two vectors of its own, which are made when first needed.
class Trial {
public:
  Trial(const DslashKernels& kernels, DslashOptions options, Usage usage, bool dagger)
      : kernels_(&kernels), options_(std::move(options)), usage_(usage), dagger_(dagger) {}

  [[nodiscard]] const Vector& vector(int i) {
    while (vectors_.size() < 2) {
      vectors_.emplace_back(options_.lattice, VectorShape{options_.n, options_.precision,
                                                          Parity::both, usage_.sources});
    }
    return vectors_[i % 2];
  }

  /// The full operator, or on single parities the hops of a Schur operator.
  [[nodiscard]] Application step(int i) {
    const Parity parity = usage_.full ? Parity::both : static_cast<Parity>(i % 2);
    const Vector in = vector(i + 1).view(opposite(parity));
    return {.out = vector(i).view(parity),
            .in_a = in,
            .in_b = usage_.full ? std::optional(in) : std::nullopt,
            .dagger = dagger_};
  }

  [[nodiscard]] TuningKey key(const std::string& choice) const {
    TuningKey key = key_of(choice, options_.lattice, *kernels_);
    key.insert({{"halo", concat(to_string(options_.halo))},
                {"sites", usage_.full ? "all" : "one parity"},
                {"sources", concat(usage_.sources)},
                {"operator",
                 concat(usage_.symmetric ? "symmetric " : "", dagger_ ? "adjoint" : "plain")}});
    return key;
  }

private:
  const DslashKernels* kernels_;
  DslashOptions options_;
  Usage usage_;
  bool dagger_;
  std::vector<Vector> vectors_;
};

/// Whether any domain, on any rank, has a neighbour that `peer` does or does not reach.
bool has_neighbour(const Lattice& lattice, bool within_reach) {
  const IpcWindows& windows = ipc_windows_of(lattice.context());
  bool found = false;
  for (const Domain& domain : domains_of(lattice)) {
    for (int d = 0; d < directions; ++d) {
      found = found || (cut_of(lattice).has(dimension_of(d)) &&
                        windows.reach(domain.neighbours[d].rank) == within_reach);
    }
  }
  return communicator_of(lattice.context()).any(found);
}

/// The fixed rule's choice first.
std::vector<Route> routes_for(const DslashKernels& kernels, const DslashOptions& options,
                              const Usage& usage) {
  const Lattice& lattice = options.lattice;
  const std::vector<HaloPolicy> candidates = policies_for(lattice);
  const bool is_free = options.form == Form::automatic;
  if (!lattice.has_halos()) {
    return {{candidates[0], is_free ? Form::fused : options.form}};
  }
  // Below this the interior is over in about the time that one more launch takes. The rule goes by
  // the domain and not by the rank, so that the bits do not depend on the number of ranks.
  constexpr std::int64_t split_from_bytes = 16 << 20;
  const bool is_large = kernels.domain_bytes() >= split_from_bytes;
  std::vector<Route> routes;
  const auto add = [&](std::initializer_list<Form> forms) {
    for (const HaloPolicy policy : candidates) {
      for (const Form form : forms) {
        routes.push_back({policy, form});
      }
    }
  };
  if (reads_links_once(usage) && options.form != Form::split_by_dimension) {
    add({Form::split});
  } else if (is_free) {
    add({is_large ? Form::split : Form::fused, is_large ? Form::fused : Form::split});
  } else {
    add({options.form});
  }
  if (is_free) {
    add({Form::split_by_dimension});
  }
  return routes;
}

Route choose_route(const DslashKernels& kernels, const DslashOptions& options, const Usage& usage) {
  const Lattice& lattice = options.lattice;
  const Context& context = lattice.context();
  const std::vector<Route> routes = routes_for(kernels, options, usage);
  Trial trial(kernels, options, usage, false);
  std::vector<Candidate> candidates;
  std::string names;
  for (const Route& route : routes) {
    const auto record = [&](Program& program, int times) {
      DslashPipeline pipeline(options.halo, route);
      for (int i = 0; i < times; ++i) {
        pipeline.record(program, kernels, trial.step(i), [](Role) { return std::nullopt; });
      }
    };
    candidates.push_back({concat(name_of(route.policy), ", ", to_string(route.form)), record});
    names += candidates.back().name;
  }
  TuningKey key = trial.key("route");
  key["candidates"] = concat(std::hex, digest(names));
  return routes[tuner_of(context).choose(
      context, {.key = key, .kernels_only = false, .budget = route_budget}, candidates)];
}

std::string name_of(const DslashShape& shape) {
  return shape.slab > 0 ? concat("slab ", shape.slab, ", groups ", shape.groups)
                        : concat("swizzle ", shape.swizzle);
}

/// The kernels are timed alone, so that one cache gives the same bits under every policy.
std::optional<DslashShape> choose_shape(const DslashKernels& kernels, const DslashOptions& options,
                                        Role role, const Usage& usage, bool dagger) {
  const Lattice& lattice = options.lattice;
  const GpuTraits* gpu = gpu_traits_of(lattice.context());
  Tuner& tuner = tuner_of(lattice.context());
  if (gpu == nullptr || !tuner.measures()) {
    return std::nullopt;
  }
  Trial trial(kernels, options, usage, dagger);
  const Vector stand_in =
      Vector::slot(lattice, {options.n, options.precision, Parity::both, usage.sources});
  Stage stage{.role = role,
              .name = to_string(role),
              .halo = options.halo,
              .depth = kernels.ghost_layout().depth,
              .ghost_hops = role == Role::interior ? Dimensions() : cut_of(lattice)};
  DslashPlan plan = plan_of(
      {.out = stand_in.view(usage.full ? Parity::both : Parity::even), .dagger = dagger}, stage, 0);
  // All ranks need the same candidates, whatever their GPUs and the parities of their corners.
  plan.geometry = Geometry({.extents = domains_of(lattice)[0].box.extents});
  const std::vector<DslashShape> shapes =
      kernels.shapes(plan, role, communicator_of(lattice.context()).gather(*gpu)[0]);
  if (shapes.empty()) {
    return std::nullopt;
  }
  std::vector<Candidate> candidates;
  for (const DslashShape& shape : shapes) {
    const auto record = [&](Program& program, int times) {
      stage.shape = shape;
      Shares shares;
      for (int i = 0; i < times; ++i) {
        stage.ghosts = [&](std::size_t domain) { // a full vector is as large as any face
          FaceBuffers ghosts;
          ghosts.fill(trial.vector(i + 1).buffers()[domain]);
          return ghosts;
        };
        kernels.record(program, trial.step(i), stage, shares);
      }
    };
    candidates.push_back({name_of(shape), record});
  }
  TuningKey key = trial.key("shape of " + stage.name);
  key["domains a GPU"] = concat(plan.cache_sharers);
  const std::size_t best = tuner.choose(
      lattice.context(), {.key = key, .kernels_only = true, .budget = shape_budget}, candidates);
  return best > 0 ? std::optional(shapes[best]) : std::nullopt;
}

} // namespace

std::vector<HaloPolicy> policies_for(const Lattice& lattice) {
  const Policies& enabled = policies_of(lattice.context());
  if (!lattice.has_halos()) {
    return {enabled.candidates(true, false)[0]};
  }
  const bool within_reach = has_neighbour(lattice, true);
  return enabled.candidates(within_reach, has_neighbour(lattice, false));
}

std::string name_of(HaloPolicy policy) {
  return concat(policy.peer ? "peer or " : "", to_string(policy.mpi));
}

TuningKey key_of(const std::string& choice, const Lattice& lattice) {
  return {{"choice", choice},
          {"lattice", join(lattice.extents(), ",")},
          {"grid", join(lattice.grid(), ",")},
          {"cut", to_string(cut_of(lattice))}};
}

TuningKey key_of(const std::string& choice, const Lattice& lattice, const DslashKernels& kernels) {
  TuningKey key = kernels.key();
  key.merge(key_of(choice, lattice));
  return key;
}

DslashPipeline& TunedDslash::pipeline(const DslashKernels& kernels, Usage usage) {
  usage.symmetric = usage.symmetric && usage.full; // single parities share with the even-odd links
  if (!pipelines_.contains(usage)) {
    pipelines_.try_emplace(usage, options_.halo, choose_route(kernels, options_, usage));
  }
  return pipelines_.at(usage);
}

HaloRoute TunedDslash::route(const DslashKernels& kernels, const VectorShape& written) {
  const auto [policy, form] = pipeline(kernels, usage_of(kernels, written)).route();
  const bool falls_back = policy.peer && has_neighbour(options_.lattice, false);
  return {.policy = policy.peer ? Policy::peer : policy.mpi,
          .fallback = falls_back ? std::optional(policy.mpi) : std::nullopt,
          .form = form};
}

void TunedDslash::record(Program& program, const DslashKernels& kernels, const Application& job) {
  const Usage usage = usage_of(kernels, job.out.shape());
  // Shapes are timed back to back. Between a solver's reductions, a small lattice's hops have time
  // to load links ahead, and the rule's shape is the one that loads the most.
  constexpr std::int64_t small_bytes = 64 << 20;
  const bool loads_ahead = recorder_of(program).in_short_trip() && !usage.full &&
                           usage.sources == 1 && kernels.domain_bytes() <= small_bytes;
  pipeline(kernels, usage)
      .record(program, kernels, job, [&](Role role) -> std::optional<DslashShape> {
        if (loads_ahead) {
          return std::nullopt;
        }
        const std::tuple kind(usage, role, job.dagger);
        if (!shapes_.contains(kind)) {
          shapes_[kind] = choose_shape(kernels, options_, role, usage, job.dagger);
        }
        return shapes_[kind];
      });
}

} // namespace halograph::detail
