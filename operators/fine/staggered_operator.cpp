#include <halograph/operators/staggered_operator.hpp>

#include "codelets/fine/staggered_dslash.hpp"
#include "graph/util/text.hpp"
#include "operators/fine/fine_state.hpp"

namespace halograph {
namespace detail {
namespace {

class StaggeredState final : public FineStateWith<StaggeredState, StaggeredOptions> {
public:
  StaggeredState(const Lattice& lattice, const StaggeredOptions& options)
      : FineStateWith(lattice, options,
                      {.name = options.three_hop ? "three-hop staggered" : "staggered",
                       .n = colours,
                       .ghosts = {.n = colours, .depth = options.three_hop ? 3 : 1},
                       .pack = site_pack_codelet<StaggeredFace>}) {
    lattice.context().require_same("staggered phases", concat(static_cast<int>(options.phases)));
    const std::int64_t numbers = HopMatrices<Scalar>::size(geometry());
    links_ = {allocate_links(numbers), allocate_links(options.three_hop ? numbers : 0)};
    refresh();
  }

private:
  [[nodiscard]] Codelet dslash(const DslashCall& call, std::size_t i,
                               bool /*scaled*/) const override {
    return staggered_codelet(call, links_[0][i], links_[1][i]);
  }

  [[nodiscard]] StaggeredPhases phases() const override { return options().phases; }

  void store_links(std::span<const PaddedGauge> gauge) override {
    for (std::size_t k = 0; k < gauge.size(); ++k) {
      for_domains([&](std::size_t i) {
        return build_hops_codelet(gauge[k].part(i), phases_of_hops(k == 0 ? 1 : 3), links_.at(k)[i],
                                  shape().precision);
      });
    }
  }

  [[nodiscard]] Factors factors() override {
    const double inverse = mass() != 0 ? 1 / mass() : 0;
    return {.plain = {.hop = 0.5, .clover = mass()},
            .inverse = {.hop = 0.5 * inverse, .clover = inverse},
            .singular = SingularSites::everywhere_if(mass() == 0)};
  }

  std::array<Field, 2> links_; ///< of one hop, and of three or empty
};

} // namespace
} // namespace detail

StaggeredOperator::StaggeredOperator(const Lattice& lattice, const StaggeredOptions& options)
    : FineOperator(std::make_shared<detail::StaggeredState>(lattice, options)) {}

StaggeredOptions StaggeredOperator::options() const {
  return detail::StaggeredState::of(*this).options();
}

StaggeredOperator StaggeredOperator::in_f32() const {
  return StaggeredOperator(state_in_f32()); // NOLINT(*-braced-init-list): it is explicit
}

// NOLINTNEXTLINE(*-member-function-const): it changes what the operator refers to
void StaggeredOperator::set_links(const Source& one_hop, const Source& three_hop) {
  detail::state_of(*this)->set_links(std::array{one_hop, three_hop});
}

} // namespace halograph
