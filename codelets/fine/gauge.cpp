#include "codelets/fine/gauge.hpp"

namespace halograph::detail {
namespace {

template <class Real, int Tile>
Codelet build_hops(const PaddedPart& gauge, const HopFactors& factors, const Buffer& hops) {
  return with_thread_body(
      {.name = "store_links", .accesses = {{gauge.buffer, Mode::read}, {hops, Mode::write}}},
      {.items = gauge.padded.domain().sites(), .bytes_per_item = directions * sizeof(GaugeLink)},
      [=](const Operands& at) {
        return BuildHops<Real, Tile>{bound(gauge, at), factors, {at.get<Complex<Real>>(hops)}};
      });
}

} // namespace

Codelet sum_plaquettes_codelet(const PaddedPart& gauge, const Buffer& sums) {
  return with_thread_body(
      {.name = "measure", .accesses = {{gauge.buffer, Mode::read}, {sums, Mode::write}}},
      {.items = static_cast<int>(sums.size() / sizeof(double)),
       .bytes_per_item = sizeof(GaugeLink) * 24 * SumPlaquettes::sites},
      [=](const Operands& at) { return SumPlaquettes{bound(gauge, at), at.get<double>(sums)}; });
}

Codelet check_su3_codelet(const Geometry& geometry, const Buffer& hops, const TimePhases& phases,
                          Precision precision, const Buffer& found) {
  return with_real(precision, [&]<class Real>(Real) {
    return with_thread_body(
        {.name = "measure", .accesses = {{hops, Mode::read}, {found, Mode::read_write}}},
        {.items = geometry.sites(), .bytes_per_item = directions * sizeof(GaugeLink)},
        [=](const Operands& at) {
          return CheckSu3<Real>{
              geometry, {at.get<Complex<Real>>(hops)}, phases, at.get<std::uint64_t>(found)};
        });
  });
}

Codelet store_gauge_codelet(const StagedChunk& from, const PaddedPart& gauge,
                            const DomainSigns& signs) {
  const Chunk& chunk = from.chunk;
  return with_thread_body({.name = "store_links",
                           .accesses = {{from.staging, Mode::read}, {gauge.buffer, Mode::write}}},
                          workload_of(chunk, chunk.sites * dimensions), [=](const Operands& at) {
                            return StoreGauge{chunk, gauge.padded, signs,
                                              at.get<GaugeLink>(gauge.buffer)};
                          });
}

Codelet copy_gauge_face_codelet(const PaddedPart& gauge, int direction, int first_place,
                                const Buffer& message, bool to_message) {
  const Workload work{.items = static_cast<int>(message.size() / sizeof(GaugeLink)),
                      .bytes_per_item = sizeof(GaugeLink)};
  return with_thread_body({.name = "pack_links",
                           .accesses = {{gauge.buffer, to_message ? Mode::read : Mode::write},
                                        {message, to_message ? Mode::write : Mode::read}}},
                          work, [=](const Operands& at) {
                            return CopyGaugeFace{gauge.padded.whole(),
                                                 gauge.padded.depth(),
                                                 direction,
                                                 first_place,
                                                 to_message,
                                                 at.get<GaugeLink>(gauge.buffer),
                                                 at.get<GaugeLink>(message)};
                          });
}

Codelet build_hops_codelet(const PaddedPart& gauge, const HopFactors& factors, const Buffer& hops,
                           Precision precision, int tile) {
  return with_real(precision, [&]<class Real>(Real) {
    return (tile == 1 ? build_hops<Real, 1> : build_hops<Real, site_tile>)(gauge, factors, hops);
  });
}

} // namespace halograph::detail
