#include "operators/stencil_pipeline.hpp"

#include "codelets/both_hops.hpp"
#include "codelets/pack.hpp"
#include "graph/program_state.hpp"

namespace halograph::detail {
namespace {

/// The dimensions whose boundary hops come from ghosts. Self-halo does not make a dimension split.
Dimensions exchanged_dimensions(const Lattice& lattice, const Application& job, bool domain_local) {
  Dimensions exchanged;
  for (int mu = 0; mu < dimensions; ++mu) {
    if (Internals::of(lattice).cut().has(mu) &&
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

StencilPlan plan_of(const ScaledLinks& links, const Application& job, const Stage& stage,
                    std::size_t domain) {
  const LatticeState& lattice = Internals::of(links.field().lattice());
  const Geometry& geometry = lattice.domains()[domain].geometry;
  const Parity parity = job.out.shape().parity;
  const bool inner = stage.role != Role::exterior;
  return {.geometry = geometry,
          .n = links.field().n(),
          .sources = job.out.shape().sources,
          .symmetric = links.field().is_symmetric(),
          .links = links.field().precision(),
          .halo = stage.halo,
          .parity = parity,
          .dagger = job.dagger,
          .subtract_hops = job.subtract_hops,
          .clover = inner && job.in_b,
          .inner_hops = inner && job.in_a,
          .cut = lattice.cut(),
          .ghost_hops = stage.ghost_hops,
          .exterior = inner ? Faces() : Faces(geometry, stage.ghost_hops, parity),
          .cache_sharers = divide_up(static_cast<int>(lattice.domains().size()), lattice.gpus())};
}

StencilBuffers buffers_of(Program& program, const ScaledLinks& links, const Application& job,
                          const Stage& stage, std::size_t domain) {
  const bool inner = stage.role != Role::exterior;
  return {.links = links.field().buffers(domain),
          .factors = job.kappa ? job.kappa->factors.of(domain) : links.factors(domain),
          .in_a = inner ? part_of(job.in_a, domain) : Buffer(),
          .in_b = inner ? part_of(job.in_b, domain) : Buffer(),
          .ghosts = stage.ghost_hops.empty() ? FaceBuffers() : stage.ghosts(domain),
          .addend = inner ? part_of(job.addend, domain) : job.out.buffers()[domain],
          .out = job.out.buffers()[domain],
          .guard = Internals::of(program).guard()};
}

void record_stage(Program& program, const ScaledLinks& links, const Application& job,
                  const Stage& stage, Shares& shares) {
  const Lattice& lattice = job.out.lattice();
  const Gpus* gpus = Internals::of(lattice.context()).gpus();
  for (std::size_t i = 0; i < job.out.buffers().size(); ++i) {
    const StencilPlan plan = plan_of(links, job, stage, i);
    const StencilBuffers buffers = buffers_of(program, links, job, stage, i);
    if (!takes_both_hops(plan)) {
      program.add(stencil_codelet(stage.name, plan, buffers, stage.shape));
      continue;
    }
    const std::optional<StencilShape> shape =
        gpus == nullptr || stage.shape ? stage.shape : both_hops_shapes(plan, gpus->traits(0))[0];
    const Buffer room = shares[i].get(
        lattice.context(), buffers.out.size() * static_cast<std::size_t>(shares_of(plan, shape)),
        Memory::device, Internals::of(lattice).gpu_of(i));
    for (Codelet& codelet : both_hops_codelets(stage.name, plan, buffers, room, shape)) {
      program.add(std::move(codelet));
    }
  }
}

const GhostField& StencilPipeline::record_start(Program& program, const Vector& vector,
                                                Dimensions which) {
  const GhostShape shape{vector.shape().n, halo_, vector.shape().parity, which,
                         vector.shape().sources};
  const GhostField& field =
      ghost_fields_.try_emplace(which, vector.lattice(), shape, route_.transport).first->second;
  const std::vector<Domain>& domains = domains_of(vector.lattice());
  for (std::size_t i = 0; i < domains.size(); ++i) {
    Internals::of(program).add_harmless(pack_codelet(
        domains[i].geometry, which, vector.buffers()[i], vector.shape(), field.faces(i), halo_));
  }
  field.exchange().record_start(program);
  return field;
}

void StencilPipeline::record(Program& program, const ScaledLinks& links, const Application& job,
                             const Shapes& shapes) {
  const auto record_kernels = [&](Role role, const GhostField* field) {
    Stage stage{.role = role, .name = to_string(role), .halo = halo_, .shape = shapes(role)};
    if (field != nullptr) {
      field->exchange().record_finish(program);
      stage.ghost_hops = field->shape().which;
      stage.ghosts = [field](std::size_t domain) { return field->ghosts(domain); };
      if (route_.form == Form::split_by_dimension) {
        stage.name += "_" + to_string(stage.ghost_hops);
      }
    }
    record_stage(program, links, job, stage, shares_);
  };

  std::vector<const GhostField*> fields;
  if (job.in_a) {
    const bool domain_local = Internals::of(program).domain_local();
    for (const Dimensions which :
         batches_of(exchanged_dimensions(job.out.lattice(), job, domain_local), route_.form)) {
      fields.push_back(&record_start(program, *job.in_a, which));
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

} // namespace halograph::detail
