#include "operators/transfer/coarsenable.hpp"

#include "fields/storage/vector_block.hpp"
#include "graph/util/text.hpp"
#include "operators/coarse/coarse_state.hpp"
#include "operators/fine/fine_state.hpp"
#include "operators/fine/half_wilson.hpp"
#include "operators/transfer/galerkin.hpp"

#include <halograph/operators/reductions.hpp>
#include <halograph/operators/vector_io.hpp>

namespace halograph::detail {
namespace {

template <class Operator>
class CoarsenableOperator final : public Coarsenable {
public:
  CoarsenableOperator(Operator m, std::optional<Precision> halo) : m_(std::move(m)), halo_(halo) {}

  [[nodiscard]] const LinearOperator& full() const override { return m_; }
  [[nodiscard]] const Changes& changes() const override { return state_of(m_)->changes(); }
  [[nodiscard]] Diagonal diagonal() const override {
    if constexpr (is_wilson) {
      const WilsonOptions now = m_.options();
      return {now.mass, now.twisted_mass + 0.5 * (now.twist_shifts[0] + now.twist_shifts[1])};
    } else {
      return state_of(m_)->diagonal();
    }
  }
  [[nodiscard]] SchurOperator schur(const SchurOptions& options, bool dagger) const override {
    const std::shared_ptr<Dirac> state = state_of(m_);
    return Internals::make<SchurOperator>(dagger ? adjoint_of(state) : state, options);
  }
  [[nodiscard]] bool takes_polynomials() const override { return is_wilson; }
  [[nodiscard]] std::optional<SchurOperator>
  half_schur([[maybe_unused]] bool dagger) const override {
    if constexpr (is_wilson) {
      return detail::half_schur(m_, dagger);
    }
    return std::nullopt;
  }
  [[nodiscard]] CoarseOptions coarse_options() const override {
    return {.halo = halo_, .form = m_.options().form};
  }
  void coarsen(CoarseOperator& coarse, const Transfer& p) const override {
    set_galerkin_links(coarse, *state_of(m_), Internals::of(p), Twist::left_out);
  }
  [[nodiscard]] std::complex<double> fingerprint() const override {
    const VectorBlock vectors(m_.lattice(), m_.shape(), 2);
    fill(vectors[0], Source::random(1));
    m_.apply(vectors[1], vectors[0], {.terms = Terms::hop});
    fill(vectors[0], Source::random(2));
    return dot(vectors[0], vectors[1]) / norm(vectors[0]);
  }

private:
  static constexpr bool is_wilson = std::is_same_v<Operator, WilsonOperator>;

  Operator m_;
  std::optional<Precision> halo_;
};

} // namespace

std::shared_ptr<const Coarsenable> coarsenable(const WilsonOperator& d) {
  require(state_of(d)->has_links(), "d has no links to adapt to: set them first");
  return std::make_shared<CoarsenableOperator<WilsonOperator>>(d, d.options().f32_halo);
}

std::shared_ptr<const Coarsenable> coarsenable(const CoarseOperator& m) {
  require(state_of(m)->changes().links > 0, "m has no links to adapt to: set them first");
  return std::make_shared<CoarsenableOperator<CoarseOperator>>(m, m.options().halo);
}

CoarseOperator in_f32(const CoarseOperator& m, Precision links) {
  CoarseOptions options = m.options();
  if (options.precision == Precision::f32) {
    return m;
  }
  options.precision = Precision::f32;
  options.links = links;
  options.halo = std::min(links, Precision::i16);
  const CoarseOperator copy(m.lattice(), options);
  state_of(m)->keep_up(state_of(copy));
  return copy;
}

void set_diagonal(const CoarseOperator& m, const Diagonal& diagonal) {
  if (state_of(m)->diagonal() != diagonal) {
    state_of(m)->set_diagonal(diagonal);
  }
}

} // namespace halograph::detail
