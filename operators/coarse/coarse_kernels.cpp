#include "operators/coarse/coarse_kernels.hpp"

#include "codelets/dslash/halo_pack.hpp"
#include "codelets/dslash/multi_rhs_dslash.hpp"
#include "codelets/dslash/symmetric_dslash.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/context/parts.hpp"
#include "graph/util/text.hpp"

namespace halograph::detail {

DslashPlan CoarseKernels::completed(DslashPlan plan) const {
  plan.symmetric = is_symmetric();
  plan.links = field().precision();
  return plan;
}

DslashBuffers CoarseKernels::buffers(Program& program, const Application& job, const Stage& stage,
                                     std::size_t domain) const {
  DslashBuffers all = buffers_of(program, job, stage, domain);
  all.links = field().buffers(domain);
  all.factors = job.kappa ? job.kappa->factors.of(domain) : links_->factors(domain);
  return all;
}

Codelet CoarseKernels::pack(const Vector& vector, bool /*dagger*/, const GhostShape& shape,
                            std::size_t domain, const FaceBuffers& faces) const {
  return halo_pack_codelet(domains_of(vector.lattice())[domain].geometry, part_in(vector, domain),
                           shape, faces);
}

void CoarseKernels::record(Program& program, const Application& job, const Stage& stage,
                           Shares& shares) const {
  const Lattice& lattice = job.out.lattice();
  const GpuTraits* gpu = gpu_traits_of(lattice.context());
  for (std::size_t i = 0; i < job.out.buffers().size(); ++i) {
    const DslashPlan its = plan(job, stage, i);
    const DslashBuffers used = buffers(program, job, stage, i);
    if (!is_symmetric_dslash(its)) {
      program.add(coarse_dslash_codelet(stage.name, its, used, stage.shape));
      continue;
    }
    const std::optional<DslashShape> shape =
        gpu == nullptr || stage.shape ? stage.shape : symmetric_dslash_shapes(its, *gpu)[0];
    const Buffer room = shares[i].get(
        lattice.context(), used.out.size() * static_cast<std::size_t>(shares_of(its, shape)),
        Memory::device, gpu_of(lattice, i));
    for (Codelet& codelet : symmetric_dslash_codelets(stage.name, its, used, room, shape)) {
      program.add(std::move(codelet));
    }
  }
}

TuningKey CoarseKernels::key() const {
  return {{"n", concat(field().n())}, {"links", concat(to_string(field().precision()))}};
}

std::vector<DslashShape> CoarseKernels::shapes(const DslashPlan& outline, Role role,
                                               const GpuTraits& gpu) const {
  const DslashPlan plan = completed(outline);
  if (plan.sources > 1) {
    return multi_rhs_shapes(plan, gpu);
  }
  if (!plan.symmetric) {
    return shapes_for(plan, gpu);
  }
  const bool reads_links_once = plan.parity == Parity::both && role != Role::exterior;
  return reads_links_once ? symmetric_dslash_shapes(plan, gpu) : std::vector<DslashShape>();
}

} // namespace halograph::detail
