#include "operators/dslash/dslash_pipeline.hpp"

#include "fields/geometry/domains.hpp"
#include "graph/program/recorder.hpp"

namespace halograph {

std::string_view to_string(Form form) {
  switch (form) {
  case Form::automatic: return "auto";
  case Form::fused: return "fused";
  case Form::split: return "split";
  case Form::split_by_dimension: return "split-by-dimension";
  }
  return "unknown";
}

namespace detail {
namespace {

/// The dimensions whose boundary hops come from ghosts. Self-halo does not make a dimension split.
Dimensions exchanged_dimensions(const Lattice& lattice, const Application& job, bool domain_local) {
  Dimensions exchanged;
  for (int mu = 0; mu < dimensions; ++mu) {
    const bool hops = (job.hops & (1U << mu | 1U << reversed(mu))) != 0;
    if (cut_of(lattice).has(mu) && hops &&
        ((job.comm_dim[mu] && !domain_local) || lattice.grid()[mu] == 1)) {
      exchanged = exchanged.with(mu);
    }
  }
  return exchanged;
}

/// The sets of dimensions that are packed, exchanged and added to the result together.
std::vector<Dimensions> batches_of(Dimensions exchanged, Form form) {
  if (form != Form::split_by_dimension && !exchanged.empty()) {
    return {exchanged};
  }
  std::vector<Dimensions> batches;
  for (int mu = 0; mu < dimensions; ++mu) {
    if (exchanged.has(mu)) {
      batches.push_back(Dimensions().with(mu));
    }
  }
  return batches;
}

Buffer part_of(const std::optional<Vector>& vector, std::size_t domain) {
  return vector ? vector->buffers()[domain] : Buffer();
}

} // namespace

std::string to_string(Role role) {
  return std::array{"interior", "exterior", "fused"}[static_cast<std::size_t>(role)];
}

DslashPlan plan_of(const Application& job, const Stage& stage, std::size_t domain) {
  const Lattice& lattice = job.out.lattice();
  const Geometry& geometry = domains_of(lattice)[domain].geometry;
  const Parity parity = job.out.shape().parity;
  const bool inner = stage.role != Role::exterior;
  return {.geometry = geometry,
          .n = job.out.shape().n,
          .sources = job.out.shape().sources,
          .links = job.out.shape().precision,
          .halo = stage.halo,
          .parity = parity,
          .dagger = job.dagger,
          .subtract_hops = job.subtract_hops,
          .clover = inner && job.in_b,
          .inner_hops = inner && job.in_a,
          .cut = cut_of(lattice),
          .ghost_hops = stage.ghost_hops,
          .hops = job.hops,
          .exterior = inner ? Faces() : Faces(geometry, stage.ghost_hops, parity, stage.depth),
          .cache_sharers =
              divide_up(static_cast<int>(domains_of(lattice).size()), gpu_count(lattice))};
}

DslashBuffers buffers_of(Program& program, const Application& job, const Stage& stage,
                         std::size_t domain) {
  const bool inner = stage.role != Role::exterior;
  return {.links = {},
          .factors = {},
          .in_a = inner ? part_of(job.in_a, domain) : Buffer(),
          .in_b = inner ? part_of(job.in_b, domain) : Buffer(),
          .ghosts = stage.ghost_hops.empty() ? FaceBuffers() : stage.ghosts(domain),
          .addend = inner ? part_of(job.addend, domain) : job.out.buffers()[domain],
          .out = job.out.buffers()[domain],
          .guard = recorder_of(program).guard()};
}

const GhostField& DslashPipeline::record_start(Program& program, const DslashKernels& kernels,
                                               const Vector& vector, bool dagger,
                                               Dimensions which) {
  const GhostShape shape{kernels.ghost_layout(), halo_, vector.shape().parity, which,
                         vector.shape().sources};
  const GhostField& field =
      ghost_fields_.try_emplace(which, vector.lattice(), shape, route_.policy).first->second;
  field.record_send(program, [&](std::size_t domain, const FaceBuffers& faces) {
    return kernels.pack(vector, dagger, shape, domain, faces);
  });
  return field;
}

void DslashPipeline::record(Program& program, const DslashKernels& kernels, const Application& job,
                            const Shapes& shapes) {
  const auto record_kernels = [&](Role role, const GhostField* field) {
    Stage stage{.role = role,
                .name = to_string(role),
                .halo = halo_,
                .depth = kernels.ghost_layout().depth,
                .shape = shapes(role)};
    if (field != nullptr) {
      field->record_wait(program);
      stage.ghost_hops = field->shape().which;
      stage.ghosts = [field](std::size_t domain) { return field->ghosts(domain); };
      if (route_.form == Form::split_by_dimension) {
        stage.name += "_" + to_string(stage.ghost_hops);
      }
    }
    kernels.record(program, job, stage, shares_);
  };

  std::vector<const GhostField*> fields;
  if (job.in_a) {
    const bool domain_local = recorder_of(program).domain_local();
    for (const Dimensions which :
         batches_of(exchanged_dimensions(job.out.lattice(), job, domain_local), route_.form)) {
      fields.push_back(&record_start(program, kernels, *job.in_a, job.dagger, which));
    }
  }
  if (route_.form == Form::fused) {
    record_kernels(Role::fused, fields.empty() ? nullptr : fields[0]);
    return;
  }
  record_kernels(Role::interior, nullptr);
  for (const GhostField* field : fields) {
    record_kernels(Role::exterior, field);
  }
}

} // namespace detail
} // namespace halograph
