#include "codelets/fine/clover.hpp"

#include "codelets/simd/lanes.hpp"

namespace halograph::detail {

Codelet build_clover_codelet(const PaddedPart& gauge, const CloverCoefficients& csw,
                             const Buffer& clover, Precision precision) {
  const Workload work{.items = gauge.padded.domain().sites(),
                      .bytes_per_item = 96 * sizeof(GaugeLink)};
  return with_real(precision, [&]<class Real>(Real) {
    Codelet codelet{.name = "clover",
                    .accesses = {{gauge.buffer, Mode::read}, {clover, Mode::write}}};
    const auto bind = [=](const Operands& at) {
      return BuildClover<Real>{bound(gauge, at), csw, {at.get<Complex<Real>>(clover)}};
    };
    simd::add_lanes_body<double>(codelet, work, bind);
    add_gpu_threads(codelet, work.items, bind);
    return codelet;
  });
}

Codelet check_hermitian_codelet(const StagedChunk& from, const Buffer& found) {
  const Chunk& chunk = from.chunk;
  return with_thread_body(
      {.name = "measure", .accesses = {{from.staging, Mode::read}, {found, Mode::read_write}}},
      workload_of(chunk, 2 * chunk.sites),
      [=](const Operands& at) { return CheckHermitian{{chunk}, at.get<std::uint64_t>(found)}; });
}

Codelet store_clover_codelet(const StagedChunk& from, const Buffer& clover, Precision precision) {
  const Chunk& chunk = from.chunk;
  return with_real(precision, [&]<class Real>(Real) {
    return with_thread_body(
        {.name = "clover", .accesses = {{from.staging, Mode::read}, {clover, Mode::write}}},
        workload_of(chunk, 2 * chunk.sites), [=](const Operands& at) {
          return StoreClover<Real>{{chunk}, {at.get<Complex<Real>>(clover)}};
        });
  });
}

Codelet invert_clover_codelet(const Geometry& geometry, const CloverDiagonal& diagonal,
                              const CloverBuffers& blocks, Precision precision,
                              const Buffer& singular) {
  return with_real(precision, [&]<class Real>(Real) {
    return with_thread_body({.name = "invert",
                             .accesses = {{blocks.clover, Mode::read},
                                          {blocks.inverses, Mode::write},
                                          {blocks.twists, Mode::write},
                                          {singular, Mode::read_write}}},
                            {.items = 2 * geometry.sites(), .bytes_per_item = 4096},
                            [=](const Operands& at) {
                              return InvertClover<Real>{geometry,
                                                        diagonal,
                                                        {at.get<Complex<Real>>(blocks.clover)},
                                                        {at.get<Complex<Real>>(blocks.inverses)},
                                                        {at.get<Complex<Real>>(blocks.twists)},
                                                        at.get<std::uint64_t>(singular)};
                            });
  });
}

} // namespace halograph::detail
