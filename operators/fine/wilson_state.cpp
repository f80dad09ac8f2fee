#include "operators/fine/wilson_state.hpp"

#include "codelets/fine/clover.hpp"
#include "fields/geometry/domains.hpp"

namespace halograph::detail {

WilsonState::WilsonState(const Lattice& lattice, const WilsonOptions& options)
    : FineStateWith(lattice, options,
                    {.name = options.csw != 0 ? "Wilson-clover" : "Wilson",
                     .n = spinor_numbers,
                     .ghosts = {half_spinor_numbers},
                     .pack = site_pack_codelet<WilsonFace>}) {
  require_common(lattice, "csw", options.csw);
  const std::int64_t blocks = options.csw != 0 ? CloverBlocks<Scalar>::size(geometry()) : 0;
  links_ = allocate_links(HopMatrices<Scalar>::size(geometry()));
  clover_ = allocate_links(blocks);
  inverses_ = allocate(0);
  refresh();
}

Precondition WilsonState::inverses_exist(Parity parity) {
  if (clover_[0] && !inverses_[0]) {
    inverses_ = allocate(CloverBlocks<Scalar>::size(geometry()));
    refresh();
  }
  return FineState::inverses_exist(parity);
}

void WilsonState::record_scaled(Program& program, const Application& job) {
  if (!job.dagger || !job.in_a) {
    FineState::record_scaled(program, job);
    return;
  }
  // The adjoint of X^-1 D takes X^-1 before the hops.
  Application hops = job;
  hops.in_a = spare(job.in_a->shape());
  FineState::record_scaled(program, {.out = *hops.in_a, .in_b = job.in_a});
  record(program, hops);
}

unsigned WilsonState::flipped(std::size_t domain) const {
  if (options().time_boundary != TimeBoundary::antiperiodic) {
    return 0;
  }
  const Box& box = domains_of(lattice())[domain].box;
  const bool is_first = box.origin[3] == 0;
  const bool is_last = box.origin[3] + box.extents[3] == lattice().extents()[3];
  return (is_first ? 1U << 3 : 0) | (is_last ? 1U << reversed(3) : 0);
}

WilsonBuffers WilsonState::buffers(std::size_t domain, bool scaled) const {
  return {links_[domain], (scaled ? inverses_ : clover_)[domain], flipped(domain), scaled};
}

Codelet WilsonState::dslash(const DslashCall& call, std::size_t i, bool scaled) const {
  return wilson_codelet(call, buffers(i, scaled));
}

void WilsonState::store_links(std::span<const PaddedGauge> gauge) {
  const Precision precision = shape().precision;
  for_domains(
      [&](std::size_t i) { return build_hops_codelet(gauge[0].part(i), links_[i], precision); });
  if (clover_[0]) {
    for_domains([&](std::size_t i) {
      return build_clover_codelet(gauge[0].part(i), options().csw, clover_[i], precision);
    });
  }
}

void WilsonState::inspect_links() {
  const auto record = [&](Program& program, std::size_t i, const Buffer& found) {
    program.add(check_su3_codelet(domains_of(lattice())[i].geometry, links_[i], flipped(i),
                                  shape().precision, found));
  };
  in_su3_ = !find_singular_sites(lattice(), record).first(Parity::both);
}

FineState::Factors WilsonState::factors() const {
  const double diagonal = dimensions + mass();
  const bool is_number = !clover_[0];
  const auto invert = [&](Program& program, std::size_t i, const Buffer& found) {
    program.add(invert_clover_codelet(domains_of(lattice())[i].geometry, diagonal, clover_[i],
                                      inverses_[i], shape().precision, found));
  };
  const double inverse = is_number && diagonal != 0 ? 1 / diagonal : 0;
  return {.plain = {.hop = -0.5, .clover = diagonal, .in_su3 = in_su3_},
          .inverse = {.hop = -0.5, .clover = inverse, .in_su3 = in_su3_},
          .singular = inverses_[0] ? find_singular_sites(lattice(), invert)
                                   : SingularSites::everywhere_if(is_number && diagonal == 0)};
}

} // namespace halograph::detail
