#include "operators/fine/wilson_state.hpp"

#include "fields/geometry/domains.hpp"
#include "fields/storage/vector_block.hpp"
#include "graph/util/text.hpp"
#include "operators/fine/given_clover.hpp"

namespace halograph::detail {
namespace {

bool builds_clover(const WilsonOptions& options) {
  return options.csw != 0 || options.space_csw.value_or(0) != 0 || options.cf != 1;
}

bool needs_blocks(const WilsonOptions& options) {
  return options.own_clover || builds_clover(options);
}

void validate_twist(const Lattice& lattice, double mu, const std::array<double, 2>& shifts) {
  require_common(lattice, "the twisted mass", mu);
  for (const double shift : shifts) {
    require_common(lattice, "a twist's shift", shift);
  }
  require(shifts[0] == shifts[1] || has_even_extents(lattice.extents()),
          "a twist that differs by parity needs even extents");
}

FineKind kind_of(const Lattice& lattice, const WilsonOptions& options) {
  require_common(lattice, "csw", options.csw);
  require_common(lattice, "space_csw", options.space_csw.value_or(options.csw));
  require_common(lattice, "space_hop", options.space_hop);
  require_common(lattice, "cf", options.cf);
  validate_twist(lattice, options.twisted_mass, options.twist_shifts);
  lattice.context().require_same("values of own_clover", concat(options.own_clover));
  require(options.cf == 1 || options.time_boundary == TimeBoundary::open,
          "cf needs an open boundary");
  require(!options.own_clover || !builds_clover(options),
          "own_clover takes the place of csw, space_csw and cf, and goes with none of them");
  return {.name = needs_blocks(options) ? "Wilson-clover" : "Wilson",
          .n = spinor_numbers,
          .ghosts = {half_spinor_numbers},
          .pack = site_pack_codelet<WilsonFace>,
          .may_be_open = true};
}

/// Of an X that is a number, and zero where that is.
DslashFactors inverse_of_number(DslashFactors x) {
  for (Scalar& each : x.twists) {
    const std::complex<double> number(x.clover, each.im);
    const std::complex<double> inverse = number != 0.0 ? 1.0 / number : 0;
    each = {inverse.real(), inverse.imag()};
  }
  x.clover = x.twists[0].re;
  for (Scalar& each : x.twists) {
    each.re -= x.clover;
  }
  return x;
}

} // namespace

WilsonState::WilsonState(const Lattice& lattice, const WilsonOptions& options)
    : FineStateWith(lattice, options, kind_of(lattice, options)),
      links_(allocate_links(HopMatrices<Scalar>::size(geometry()))),
      clover_(allocate_links(needs_blocks(options) ? CloverBlocks<Scalar>::size(geometry()) : 0)),
      inverses_(allocate(0)), twists_(allocate(0)) {
  refresh();
}

void WilsonState::set_links(std::span<const Source> links) {
  require(!options().own_clover, "the operator was made with own_clover, and needs that term too");
  take(links, {});
}

void WilsonState::set_links(const Source& links, const Source& clover) {
  require(options().own_clover, "the operator was made without own_clover");
  const GivenClover given(lattice(), clover, shape().precision);
  take({&links, 1}, [&] { given.store_in(first().clover_, first().shape().precision); });
}

void WilsonState::set_twisted_mass(double mu, const std::array<double, 2>& shifts) {
  validate_twist(lattice(), mu, shifts);
  first().given_.twisted_mass = mu;
  first().given_.twist_shifts = shifts;
  refresh_diagonals();
}

std::shared_ptr<const OwnKappa> WilsonState::untwisted() const {
  DslashFactors plain = latest_factors().plain;
  if (!std::exchange(plain.has_diagonal, false)) {
    return nullptr;
  }
  auto own = std::make_shared<const OwnKappa>(OwnKappa{1, DeviceFactors(lattice())});
  own->factors.publish(plain);
  return own;
}

void WilsonState::record_confine(Program& program, const Vector& vector) const {
  for (std::size_t i = 0; i < links_.size() && boundary(i).slices > 0; ++i) {
    program.add(
        clear_boundary_codelet(domains_of(lattice())[i].geometry, boundary(i), part_in(vector, i)));
  }
}

Precondition WilsonState::inverses_exist(Parity parity) {
  if (has_blocks() && !inverses_[0]) {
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
  FineState::record_scaled(program, {.out = *hops.in_a, .in_b = job.in_a, .dagger = true});
  record(program, hops);
}

void WilsonState::record_adjoint_scaled(Program& program, const Application& job) {
  FineState::record_scaled(program, daggered(job));
}

TimePhases WilsonState::time_phases(std::size_t domain) const {
  const Box& box = domains_of(lattice())[domain].box;
  const bool is_first = box.origin[3] == 0;
  const bool is_last = box.origin[3] + box.extents[3] == lattice().extents()[3];
  const unsigned at_ends = (is_first ? 1U << 3 : 0) | (is_last ? 1U << reversed(3) : 0);
  const Scalar phase = phases_of_hops().forward[3];
  return {options().time_boundary == TimeBoundary::antiperiodic ? at_ends : 0,
          phase * phase * phase};
}

OpenBoundary WilsonState::boundary(std::size_t domain) const {
  return {domains_of(lattice())[domain].box.origin[3],
          options().time_boundary == TimeBoundary::open ? lattice().extents()[3] : 0};
}

WilsonBuffers WilsonState::buffers(std::size_t domain, bool scaled) const {
  return {.links = links_[domain],
          .clover = (scaled ? inverses_ : clover_)[domain],
          .twist = scaled ? twists_[domain] : Buffer(),
          .phases = time_phases(domain),
          .scaled = scaled,
          .is_twisted = is_twisted_};
}

Codelet WilsonState::dslash(const DslashCall& call, std::size_t i, bool scaled) const {
  return wilson_codelet(call, buffers(i, scaled));
}

void WilsonState::store_links(std::span<const PaddedGauge> gauge) {
  const WilsonOptions now = options();
  plaquette_ = gauge[0].plaquette(lattice());
  for_domains([&](std::size_t i) {
    HopFactors factors{phases_of_hops().forward, boundary(i)};
    for (int mu = 0; mu < 3; ++mu) {
      factors.forward[mu] = now.space_hop * factors.forward[mu];
    }
    return build_hops_codelet(gauge[0].part(i), factors, links_[i], now.precision);
  });
  if (has_blocks() && !now.own_clover) {
    for_domains([&](std::size_t i) {
      return build_clover_codelet(
          gauge[0].part(i), {now.space_csw.value_or(now.csw), now.csw, boundary(i), now.cf - 1},
          clover_[i], now.precision);
    });
  }
}

void WilsonState::inspect_links() {
  const auto record = [&](Program& program, std::size_t i, const Buffer& found) {
    program.add(check_su3_codelet(domains_of(lattice())[i].geometry, links_[i], time_phases(i),
                                  shape().precision, found));
  };
  in_su3_ = !find_singular_sites(lattice(), record).first(Parity::both);
}

FineState::Factors WilsonState::factors() {
  const WilsonOptions now = options();
  const double diagonal = 1 + 3 * now.space_hop + now.mass;
  const double even = now.twisted_mass + now.twist_shifts[0];
  const double odd = now.twisted_mass + now.twist_shifts[1];
  const DslashFactors plain{.hop = -0.5,
                            .clover = diagonal,
                            .has_diagonal = even != 0 || odd != 0,
                            .in_su3 = in_su3_,
                            .twists = {{{0, even}, {0, odd}}}};
  if (plain.has_diagonal && !std::exchange(is_twisted_, true)) {
    revise();
  }
  if (!has_blocks()) {
    return {plain, inverse_of_number(plain),
            SingularSites::everywhere_if(diagonal == 0 && even == 0, diagonal == 0 && odd == 0)};
  }
  DslashFactors inverse = plain;
  inverse.clover = 0;
  inverse.twists = {{{0, -even}, {0, -odd}}};
  return {plain, inverse, invert_blocks({diagonal, {even, odd}})};
}

SingularSites WilsonState::invert_blocks(const CloverDiagonal& diagonal) {
  if (!inverses_[0]) {
    return {};
  }
  if (is_twisted_ && !twists_[0]) {
    twists_ = allocate(CloverBlocks<Scalar>::size(geometry()));
  }
  return find_singular_sites(lattice(), [&](Program& program, std::size_t i, const Buffer& found) {
    program.add(invert_clover_codelet(domains_of(lattice())[i].geometry, diagonal,
                                      {clover_[i], inverses_[i], twists_[i]}, shape().precision,
                                      found));
  });
}

} // namespace halograph::detail
