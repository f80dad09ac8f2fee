#include "codelets/launch/pass.hpp"

namespace halograph::detail {

Codelet pass_codelet(const PassKernels& kernels, std::span<const Arrays> vectors,
                     const ReductionBuffers& reduction) {
  const PassShape& shape = kernels.shape;
  const Precision precision = vectors[0].precision;
  const Stack pairs = stack_of(vectors[0]);
  const int parts = pass_parts(pairs);
  const int streams = shape.vectors + shape.written - shape.fresh;
  Codelet codelet{.name = kernels.name,
                  .accesses = {},
                  .items = parts * pairs.sources,
                  .tile = tile_for(parts * pairs.sources,
                                   pairs.length / parts * 2 * streams * complex_bytes(precision)),
                  .flops = 16.0 * (shape.written + shape.sums) * static_cast<double>(pairs.size())};
  codelet.accesses.reserve(vectors.size() + 4);
  declare(codelet.accesses, vectors.first(shape.written), Mode::read_write);
  declare(codelet.accesses, vectors.subspan(shape.written), Mode::read);
  declare(codelet.accesses, reduction);

  const auto bind = [=, kept = std::vector(vectors.begin(), vectors.end())](const Operands& at) {
    Pass pass{.vectors = {},
              .pairs = pairs,
              .parts = parts,
              .reductions = bound(reduction, pairs.sources, at)};
    for (std::size_t v = 0; v < kept.size(); ++v) {
      pass.vectors[v] = at.get(kept[v].buffer);
    }
    return pass;
  };
  const auto shared = std::make_shared<const decltype(bind)>(bind);
  codelet.cpu = [shared, run = kernels.cpu[precision == Precision::f64 ? 0 : 1]](const Operands& at,
                                                                                 Range range) {
    const Pass pass = (*shared)(at);
    for_each_source(range, pass.parts, [&](int source, Range some) { run(pass, source, some); });
  };
  if (kernels.cuda != nullptr) {
    codelet.cuda = [shared, precision, launch = kernels.cuda](const Operands& at,
                                                              CudaQueue& queue) {
      launch((*shared)(at), precision, queue);
    };
  }
  return codelet;
}

} // namespace halograph::detail
