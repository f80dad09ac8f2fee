#include <halograph/operators/domain_wall_operator.hpp>

#include "codelets/fine/domain_wall_dslash.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/util/text.hpp"
#include "operators/fine/fine_state.hpp"

#include <cmath>

namespace halograph {
namespace detail {
namespace {

FineKind kind_of(const Lattice& lattice, const DomainWallOptions& options) {
  const int ls = options.ls;
  lattice.context().require_same("values of ls", concat(ls));
  require(ls >= 2 && ls <= max_slices && ls % 2 == 0, "ls is ", ls,
          ", but must be even and from 2 to ", max_slices);
  require_common(lattice, "m5", options.m5);
  // Beyond that, the sweeps of `InvertFifth` would magnify their rounding errors.
  require(options.m5 <= dimensions, "m5 is ", options.m5, ", but must be at most ", dimensions);
  require_threads({}, domains_of(lattice)[0].geometry, ls);
  return {.name = concat("domain wall, ls ", ls),
          .n = spinor_numbers * ls,
          .ghosts = {.n = half_spinor_numbers, .slices = ls},
          .pack = site_pack_codelet<DomainWallFace>};
}

class DomainWallState final : public FineStateWith<DomainWallState, DomainWallOptions> {
public:
  DomainWallState(const Lattice& lattice, const DomainWallOptions& options)
      : FineStateWith(lattice, options, kind_of(lattice, options)),
        links_(allocate_links(SharedHopMatrices<Scalar>::size(geometry()))) {
    refresh();
  }

  /// X^-1 is dense along the slices, and so has a kernel of its own.
  void record_scaled(Program& program, const Application& job) override {
    Application hops = job;
    if (!job.in_a) {
      record_inverse(program, job);
    } else if (job.dagger) {
      hops.in_a = spare(job.in_a->shape());
      record_inverse(program, {.out = *hops.in_a, .in_b = job.in_a, .dagger = true});
      record(program, hops);
    } else {
      hops.addend = std::exchange(hops.in_b, std::nullopt);
      record(program, hops);
      record_inverse(program, {.out = job.out, .in_b = job.out, .addend = job.addend});
    }
  }

private:
  void record_inverse(Program& program, const Application& job) const {
    const Stage stage{.role = Role::interior, .name = "invert", .halo = shape().precision};
    for (std::size_t i = 0; i < links_.size(); ++i) {
      program.add(invert_fifth_codelet(call_for(program, job, stage, i, true)));
    }
  }

  [[nodiscard]] Codelet dslash(const DslashCall& call, std::size_t i,
                               bool /*scaled*/) const override {
    return domain_wall_codelet(call, links_[i]);
  }

  void store_links(std::span<const PaddedGauge> gauge) override {
    for_domains([&](std::size_t i) {
      return build_hops_codelet(gauge[0].part(i), phases_of_hops(), links_[i], shape().precision,
                                1);
    });
  }

  [[nodiscard]] Factors factors() override {
    const double diagonal = dimensions + 1 - options().m5;
    const double closing = 1 + mass() * std::pow(diagonal, -options().ls); // of the ring of slices
    const bool singular =
        std::abs(closing) < (shape().precision == Precision::f64 ? 0x1p-50 : 0x1p-21);
    return {.plain = {.hop = -0.5, .clover = diagonal, .wall = mass()},
            .inverse = {.hop = 0, .clover = 1 / diagonal, .wall = singular ? 0 : -mass() / closing},
            .singular = SingularSites::everywhere_if(singular)};
  }

  Field links_;
};

} // namespace
} // namespace detail

DomainWallOperator::DomainWallOperator(const Lattice& lattice, const DomainWallOptions& options)
    : FineOperator(std::make_shared<detail::DomainWallState>(lattice, options)) {}

DomainWallOptions DomainWallOperator::options() const {
  return detail::DomainWallState::of(*this).options();
}

DomainWallOperator DomainWallOperator::in_f32() const {
  return DomainWallOperator(state_in_f32()); // NOLINT(*-braced-init-list): it is explicit
}

} // namespace halograph
