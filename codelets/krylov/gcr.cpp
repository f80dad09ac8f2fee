#include "codelets/krylov/gcr.hpp"

namespace halograph::detail {
namespace {

constexpr int update_stretch = 32;

/// For an update that reads `bytes` in all.
Workload workload_of(const Arrays& x, std::size_t bytes) {
  const int items = Stretches(stack_of(x), update_stretch).count();
  return {.items = items,
          .bytes_per_item = static_cast<std::int64_t>(bytes) / items,
          .flops = 8.0 * static_cast<double>(bytes) / complex_bytes(x.precision)};
}

} // namespace

Codelet gcr_update_codelet(const GcrVectors& vectors, const Buffer& state) {
  const std::vector<Access> accesses{{vectors.x.buffer, Mode::read_write},
                                     {vectors.r, Mode::read_write},
                                     {vectors.qs, Mode::read_write},
                                     {vectors.zs, Mode::read_write},
                                     {vectors.z, Mode::read},
                                     {vectors.w, Mode::read},
                                     {state, Mode::read}};
  const Workload work = workload_of(vectors.x, vectors.qs.size() / 2 + 4 * vectors.r.size());
  return with_real(vectors.x.precision, [&]<class Real>(Real) {
    return team_codelet("axpy", accesses, work, [=](const Operands& at) {
      const auto get = [&](const Buffer& buffer) { return at.get<Pair<Real>>(buffer); };
      return GcrUpdate<Real>{.stretches = {stack_of(vectors.x), update_stretch},
                             .sets = bound(ScalarBuffers{state, {}}, vectors.x.sources, at),
                             .x = get(vectors.x.buffer),
                             .r = get(vectors.r),
                             .qs = get(vectors.qs),
                             .zs = get(vectors.zs),
                             .z = get(vectors.z),
                             .w = get(vectors.w)};
    });
  });
}

Codelet ca_gcr_update_codelet(const Arrays& x, const Buffer& r, const Buffer& powers,
                              const Buffer& state) {
  const std::vector<Access> accesses{{x.buffer, Mode::read_write},
                                     {r, Mode::read_write},
                                     {powers, Mode::read},
                                     {state, Mode::read}};
  return with_real(x.precision, [&]<class Real>(Real) {
    return team_codelet(
        "axpy", accesses, workload_of(x, 2 * powers.size()), [=](const Operands& at) {
          return CaGcrUpdate<Real>{.stretches = {stack_of(x), update_stretch},
                                   .sets = bound(ScalarBuffers{state, {}}, x.sources, at),
                                   .x = at.get<Pair<Real>>(x.buffer),
                                   .r = at.get<Pair<Real>>(r),
                                   .powers = at.get<Pair<Real>>(powers)};
        });
  });
}

} // namespace halograph::detail
