#include "operators/coarse/symmetric_schur.hpp"

#include "codelets/dslash/symmetric_schur.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/context/parts.hpp"
#include "graph/tuning/tuner.hpp"

namespace halograph::detail {
namespace {

using namespace std::chrono_literals;

} // namespace

void record_symmetric_schur(Program& program, CoarseState& m, const SchurHops& job) {
  const ScaledLinks& inverses = m.even_odd().links();
  const CoarseKernels kernels(m.links());
  const Stage whole_domain{.role = Role::fused, .name = "", .halo = Precision::f64};
  const Application whole{.out = job.out, .in_a = job.in, .addend = job.addend};
  const SymmetricSchurBuffers buffers{.hop = kernels.buffers(program, whole, whole_domain, 0),
                                      .inverses = inverses.field().buffers(0),
                                      .inverse_factors = inverses.factors(0),
                                      .shares = scratch_of(m.lattice(), "shares",
                                                           directions * job.out.buffers()[0].size(),
                                                           Memory::device, 0)};
  const DslashPlan plan = kernels.plan({.out = job.middle, .in_a = job.in}, whole_domain, 0);
  for (Codelet& codelet : symmetric_schur_codelets(plan, buffers)) {
    program.add(std::move(codelet));
  }
}

bool prefers_symmetric_schur(CoarseState& m) {
  const LinkField& field = m.links().field();
  const Context& context = m.lattice().context();
  const GpuTraits* gpu = gpu_traits_of(context);
  // In i8, Y and X^-1 Y are rounded to operators that are visibly apart.
  if (!field.is_symmetric() || m.lattice().has_halos() || field.precision() == Precision::i8) {
    return false;
  }
  // Below this, both ways find their links in a cache.
  const bool is_large = field.domain_bytes() >= 16 << 20;
  const bool on_gpu = gpu != nullptr;
  const DslashPlan plan{.geometry = {}, .n = field.n(), .links = field.precision()};
  if (!(on_gpu ? symmetric_schur_fits(plan, *gpu) : is_large)) {
    return false;
  }
  // It saves bytes and no arithmetic, which is no gain for a core with much bandwidth to itself.
  const bool by_rule = on_gpu && is_large;
  std::vector<Vector> vectors;
  const auto candidate = [&](bool symmetric) -> Candidate {
    return {symmetric ? "each link once" : "X^-1 Y", [&, symmetric](Program& program, int times) {
              while (vectors.size() < 3) {
                vectors.emplace_back(m.lattice(),
                                     VectorShape{field.n(), m.options().precision,
                                                 vectors.size() < 2 ? Parity::even : Parity::odd});
              }
              for (int i = 0; i < times; ++i) {
                const Vector& in = vectors[1 - i % 2];
                const SchurHops job{vectors[i % 2], in, in, vectors[2], false, {}};
                if (symmetric) {
                  record_symmetric_schur(program, m, job);
                } else {
                  m.Dirac::record_schur_hops(program, job);
                }
              }
            }};
  };
  const TuningProblem problem{.key =
                                  key_of("Schur operator", m.lattice(), CoarseKernels(m.links())),
                              .kernels_only = true,
                              .budget = on_gpu ? 150ms : 700ms};
  const std::size_t best = tuner_of(context).choose(
      context, problem, std::array{candidate(by_rule), candidate(!by_rule)});
  return (best == 0) == by_rule;
}

} // namespace halograph::detail
