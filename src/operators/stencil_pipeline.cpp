#include "operators/stencil_pipeline.hpp"

#include "graph/program_state.hpp"

namespace halograph::detail {
namespace {

/// The dimensions whose boundary hops come from ghosts. Self-halo does not make a dimension split.
Dimensions exchanged_dimensions(const Lattice& lattice, const Application& job, bool domain_local) {
  Dimensions exchanged;
  for (int mu = 0; mu < dimensions; ++mu) {
    if (job.in_a && Internals::of(lattice).cut().has(mu) &&
        ((job.comm_dim[mu] && !domain_local) || lattice.grid()[mu] == 1)) {
      exchanged = exchanged.with(mu);
    }
  }
  return exchanged;
}

/// The dimensions that are packed, exchanged and added to the result together.
struct Batch {
  Dimensions which;
  std::string exterior_name;
};

std::vector<Batch> batches_of(Dimensions exchanged, Form form) {
  if (form != Form::split_by_dimension && !exchanged.empty()) {
    return {{exchanged, "exterior"}};
  }
  std::vector<Batch> batches;
  for (int mu = 0; mu < dimensions; ++mu) {
    if (exchanged.has(mu)) {
      batches.push_back({Dimensions().with(mu), concat("exterior_", "xyzt"[mu])});
    }
  }
  return batches;
}

Buffer part_of(const std::optional<Vector>& vector, std::size_t domain) {
  return vector ? vector->buffers()[domain] : Buffer();
}

} // namespace

ScaledLinks::ScaledLinks(const Lattice& lattice, const CoarseOptions& options)
    : field_(lattice, options.n, options.links.value_or(options.precision)) {
  lattice.context().collectively(
      [&] { factors_ = Buffer(lattice.context(), sizeof(StencilFactors)); });
}

void ScaledLinks::publish(double kappa, double twist) const {
  const StencilFactors factors{.hop = -kappa * steps_.hop, .clover = steps_.clover, .twist = twist};
  factors_.write(std::span(&factors, 1));
}

StencilPipeline::StencilPipeline(Lattice lattice, const CoarseOptions& options)
    : lattice_(std::move(lattice)), n_(options.n),
      halo_precision_(options.halo.value_or(options.precision)), form_(options.form) {}

const Halo& StencilPipeline::halo(Parity parity) {
  return halos_.try_emplace(parity == Parity::both, lattice_, n_, halo_precision_, parity)
      .first->second;
}

void StencilPipeline::record(Program& program, const ScaledLinks& links, const Application& job) {
  const auto& domains = domains_of(lattice_);
  const Parity parity = job.out.shape().parity;
  const Dimensions exchanged =
      exchanged_dimensions(lattice_, job, Internals::of(program).domain_local());
  const std::vector<Batch> batches = batches_of(exchanged, form_);

  // One kernel a domain: the inner legs of all sites, the ghost legs of `ghost_hops`, or both.
  const auto record_kernels = [&](const std::string& name, bool inner, Dimensions ghost_hops) {
    for (std::size_t i = 0; i < domains.size(); ++i) {
      const Geometry& geometry = domains[i].geometry;
      const StencilPlan plan{.geometry = geometry,
                             .layout = links.field().layout(),
                             .n = n_,
                             .links = links.field().precision(),
                             .halo = halo_precision_,
                             .parity = parity,
                             .dagger = job.dagger,
                             .subtract_hops = job.subtract_hops,
                             .clover = inner && job.in_b,
                             .inner_hops = inner && job.in_a,
                             .cut = Internals::of(lattice_).cut(),
                             .ghost_hops = ghost_hops,
                             .exterior = inner ? Faces() : Faces(geometry, ghost_hops, parity),
                             .cache_sharers = static_cast<int>(domains.size())};
      program.add(stencil_codelet(
          name, plan,
          {.links = links.field().buffer(i),
           .factors = links.factors(),
           .in_a = inner ? part_of(job.in_a, i) : Buffer(),
           .in_b = inner ? part_of(job.in_b, i) : Buffer(),
           .ghosts = ghost_hops.empty() ? FaceBuffers() : halo(parity).ghosts(i, ghost_hops),
           .addend = inner ? part_of(job.addend, i) : job.out.buffers()[i],
           .out = job.out.buffers()[i],
           .guard = Internals::of(program).guard()}));
    }
  };

  if (job.in_a) {
    for (const Batch& batch : batches) {
      halo(parity).record(program, *job.in_a, batch.which);
    }
  }
  if (form_ == Form::fused) {
    record_kernels("fused", true, exchanged);
    return;
  }
  record_kernels("interior", true, {});
  for (const Batch& batch : batches) {
    record_kernels(batch.exterior_name, false, batch.which);
  }
}

} // namespace halograph::detail
