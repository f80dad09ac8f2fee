#include "operators/fine/half_wilson.hpp"

#include "codelets/fine/half_fields.hpp"
#include "fields/storage/vector_block.hpp"
#include "graph/program/run_once.hpp"
#include "graph/util/text.hpp"
#include "operators/fine/wilson_state.hpp"

namespace halograph {
namespace detail {
namespace {

/// The copy of an operator in f32. To the halo pipeline and its tuner, its vectors and ghosts are
/// f32 ones of half the size.
class HalfWilsonState final : public FineState {
public:
  explicit HalfWilsonState(const WilsonState& single)
      : FineState(single.lattice(), options_of(single.options()),
                  {.name = single.has_blocks() ? "half Wilson-clover" : "half Wilson",
                   .n = packed_spinor_numbers,
                   .ghosts = {packed_spinor_numbers / 2},
                   .pack = site_pack_codelet<HalfWilsonFace, float>,
                   .may_be_open = true}),
        single_(&single), links_(allocate_links(HopMatrices<Scalar>::size(geometry()) / 2)),
        inverses_(allocate_blocks(has_clover())), twists_(allocate_blocks(false)) {}

  [[nodiscard]] bool has_clover() const { return single_->has_blocks(); }

  void record_adjoint_scaled(Program& program, const Application& job) override {
    record_scaled(program, daggered(job));
  }

private:
  static FineOptions options_of(const WilsonOptions& given) {
    return {given.mass,     given.time_boundary, Precision::f32,
            Precision::f32, given.form,          given.theta};
  }

  [[nodiscard]] Field allocate_blocks(bool are_needed) const {
    return allocate(are_needed ? CloverBlocks<Scalar>::size(geometry()) / 2 : 0);
  }

  /// Whether the twist changes X^-1 by no more than 16 bits do.
  [[nodiscard]] bool is_twist_negligible() const {
    const DslashFactors& plain = single_->latest_factors().plain;
    return std::ranges::all_of(plain.twists, [&](Scalar twist) {
      return std::abs(twist.im) <= 0x1p-10 * std::abs(plain.clover);
    });
  }

  [[nodiscard]] Codelet dslash(const DslashCall& call, std::size_t i, bool scaled) const override {
    WilsonBuffers buffers = single_->buffers(i, scaled);
    buffers.links = links_[i];
    buffers.clover = inverses_[i]; // which also stand in for X in the tuner's trials
    buffers.twist = twists_[i];
    buffers.is_twisted = is_twisted_;
    return wilson_codelet(call, buffers);
  }

  void take_links(const FineState& /*single*/) override {
    for_domains([&](std::size_t i) {
      return halve_links_codelet(single_->buffers(i, true).links, links_[i]);
    });
  }

  [[nodiscard]] Factors factors() override {
    const bool twists = !is_twist_negligible();
    if (twists && !is_twisted_) {
      twists_ = allocate_blocks(has_clover());
      is_twisted_ = true;
      revise();
    }
    for_domains([&](std::size_t i) {
      return halve_clover_codelet(single_->buffers(i, true).clover, inverses_[i]);
    });
    if (twists) {
      for_domains([&](std::size_t i) {
        return halve_clover_codelet(single_->buffers(i, true).twist, twists_[i]);
      });
    }
    Factors found = single_->latest_factors();
    found.plain.has_diagonal = found.inverse.has_diagonal = twists;
    return found;
  }

  const WilsonState* single_;
  Field links_;
  Field inverses_;
  Field twists_;
  bool is_twisted_ = false; ///< now or earlier
};

std::shared_ptr<FineState> half_state(const WilsonOperator& d) {
  std::shared_ptr<FineState> single = state_of(d.in_f32());
  std::ignore = single->inverses_exist(Parity::both);
  return {single, &single->copy([&] {
            return std::make_unique<HalfWilsonState>(static_cast<const WilsonState&>(*single));
          })};
}

SchurOperator schur_of(const std::shared_ptr<Dirac>& half) {
  return Internals::make<SchurOperator>(half, SchurOptions{});
}

VectorShape spinors_like(const Vector& vector) {
  return {spinor_numbers, Precision::f32, vector.shape().parity, vector.shape().sources};
}

} // namespace

SchurOperator half_schur(const WilsonOperator& d, bool dagger) {
  return schur_of(dagger ? adjoint_of(half_state(d)) : half_state(d));
}

VectorShape packed_shape(VectorShape shape) {
  shape.n = packed_spinor_numbers;
  return shape;
}

void record_to_halves(Program& program, const Vector& packed, const Vector& vector,
                      const std::optional<Vector>& less, const Buffer& scales) {
  for (std::size_t i = 0; i < packed.buffers().size(); ++i) {
    program.add(to_halves_codelet({vector.buffers()[i], packed.buffers()[i], scales},
                                  less ? less->buffers()[i] : Buffer()));
  }
}

void record_add_halves(Program& program, const Vector& vector, const Vector& packed,
                       const Buffer& scales) {
  for (std::size_t i = 0; i < packed.buffers().size(); ++i) {
    program.add(add_halves_codelet({vector.buffers()[i], packed.buffers()[i], scales}));
  }
}

} // namespace detail

HalfWilson::HalfWilson(const WilsonOperator& d)
    : state_(detail::half_state(d)), schur_(std::make_shared<std::optional<SchurOperator>>()) {}

Vector HalfWilson::packed(const Vector& vector) const {
  const Lattice& lattice = state_->lattice();
  detail::require_shape("vector", vector, lattice, detail::spinors_like(vector));
  Vector result(lattice, detail::packed_shape(vector.shape()));
  detail::run_once(lattice.context(), [&](Program& program) {
    detail::record_to_halves(program, result, vector, {}, {});
  });
  return result;
}

Vector HalfWilson::unpacked(const Vector& vector) const {
  const Lattice& lattice = state_->lattice();
  const VectorShape shape = detail::spinors_like(vector);
  detail::require_shape("vector", vector, lattice, detail::packed_shape(shape));
  Vector result(lattice, shape);
  detail::run_once(lattice.context(), [&](Program& program) {
    for (std::size_t i = 0; i < result.buffers().size(); ++i) {
      program.add(detail::from_halves_codelet({result.buffers()[i], vector.buffers()[i], {}}));
    }
  });
  return result;
}

HaloRoute HalfWilson::route(Parity parity, int sources) const {
  return state_->route({detail::packed_spinor_numbers, Precision::f32, parity, sources});
}

void HalfWilson::record(Program& program, const Vector& out, const Vector& in,
                        const ApplyOptions& options) const {
  detail::require(options.terms == Terms::hop ||
                      !static_cast<const detail::HalfWilsonState&>(*state_).has_clover(),
                  "the clover term is kept in 16 bits only as its inverse");
  state_->record(program, state_->checked_application(out, in, options));
}

void HalfWilson::record_schur(Program& program, const Vector& out, const Vector& in) const {
  std::optional<SchurOperator>& schur = *schur_;
  if (!schur) {
    schur = detail::schur_of(state_);
  }
  schur->record(program, out, in);
}

} // namespace halograph
