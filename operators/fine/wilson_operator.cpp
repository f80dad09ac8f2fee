#include <halograph/operators/wilson_operator.hpp>

#include "codelets/fine/clover.hpp"
#include "fields/geometry/domains.hpp"
#include "operators/fine/fine_state.hpp"

namespace halograph {
namespace detail {
namespace {

class WilsonState final : public FineStateWith<WilsonState, WilsonOptions> {
public:
  WilsonState(const Lattice& lattice, const WilsonOptions& options)
      : FineStateWith(lattice, options,
                      {.name = options.csw != 0 ? "Wilson-clover" : "Wilson",
                       .n = spinor_numbers,
                       .ghosts = {half_spinor_numbers},
                       .pack = site_pack_codelet<WilsonFace>}) {
    require_common(lattice, "csw", options.csw);
    const std::int64_t blocks = options.csw != 0 ? CloverBlocks<Scalar>::size(geometry()) : 0;
    links_ = allocate_links(HopMatrices<Scalar>::size(geometry()));
    clover_ = allocate_links(blocks);
    inverses_ = allocate(blocks);
    refresh();
  }

  [[nodiscard]] bool is_gamma5_hermitian() const override { return true; }

  void record_scaled(Program& program, const Application& job) override {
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

private:
  [[nodiscard]] Codelet dslash(const DslashCall& call, std::size_t i, bool scaled) const override {
    return wilson_codelet(call, links_[i], scaled ? inverses_[i] : clover_[i], scaled);
  }

  void store_links(std::span<const PaddedGauge> gauge) override {
    const Precision precision = shape().precision;
    for_domains(
        [&](std::size_t i) { return build_hops_codelet(gauge[0].part(i), links_[i], precision); });
    if (clover_[0]) {
      for_domains([&](std::size_t i) {
        return build_clover_codelet(gauge[0].part(i), options().csw, clover_[i], precision);
      });
    }
  }

  [[nodiscard]] Factors factors() const override {
    const double diagonal = dimensions + mass();
    const bool is_number = !clover_[0];
    return {.plain = {.hop = -0.5, .clover = diagonal},
            .inverse = {.hop = -0.5, .clover = is_number && diagonal != 0 ? 1 / diagonal : 0},
            .singular =
                is_number ? SingularSites::everywhere_if(diagonal == 0) : invert_clover(diagonal)};
  }

  [[nodiscard]] SingularSites invert_clover(double diagonal) const {
    return find_singular_sites(
        lattice(), [&](Program& program, std::size_t i, const Buffer& found) {
          program.add(invert_clover_codelet(domains_of(lattice())[i].geometry, diagonal, clover_[i],
                                            inverses_[i], shape().precision, found));
        });
  }

  Field links_;
  Field clover_;   ///< without the mass; or empty
  Field inverses_; ///< likewise
};

} // namespace
} // namespace detail

WilsonOperator::WilsonOperator(const Lattice& lattice, const WilsonOptions& options)
    : FineOperator(std::make_shared<detail::WilsonState>(lattice, options)) {}

WilsonOptions WilsonOperator::options() const {
  return detail::WilsonState::of(*this).options();
}

WilsonOperator WilsonOperator::in_f32() const {
  return WilsonOperator(state_in_f32()); // NOLINT(*-braced-init-list): it is explicit
}

} // namespace halograph
