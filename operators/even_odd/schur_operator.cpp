#include <halograph/operators/schur_operator.hpp>

#include "fields/storage/vector_block.hpp"
#include "graph/program/recorder.hpp"
#include "graph/program/run_once.hpp"
#include "graph/util/text.hpp"
#include "operators/coarse/coarse_state.hpp"
#include "operators/dslash/replay.hpp"
#include "operators/even_odd/even_odd_form.hpp"
#include "operators/fine/fine_state.hpp"

namespace halograph {
namespace detail {

/// What a `SchurOperator` refers to. Below, H is X^-1 D, and the kept parity is called even.
class SchurState final : public EvenOddForm {
public:
  SchurState(std::shared_ptr<Dirac> m, const SchurOptions& options)
      : m_(std::move(m)), options_(options) {
    validate(lattice(), shape(options.parity));
    inverses_exist_ =
        m_->inverses_exist(options.symmetric ? Parity::both : opposite(options.parity));
  }

  [[nodiscard]] Dirac& full() const override { return *m_; }
  [[nodiscard]] const Lattice& lattice() const { return m_->lattice(); }
  [[nodiscard]] bool symmetric() const { return options_.symmetric; }
  [[nodiscard]] bool has_unit_diagonal() const override { return symmetric(); }
  [[nodiscard]] Parity parity() const { return options_.parity; }

  [[nodiscard]] VectorShape shape(Parity parity, int sources = 1) const {
    return {m_->shape().n, m_->shape().precision, parity, sources};
  }

  void check(const char* out_name, const Vector& out, Parity out_parity, const char* in_name,
             const Vector& in, Parity in_parity) const {
    require_shape(out_name, out, lattice(), shape(out_parity, out.shape().sources));
    require_shape(in_name, in, lattice(), shape(in_parity, out.shape().sources));
    require(!overlap(out, in), out_name, " shares its values with ", in_name);
  }

  void record(Program& program, const Vector& out, const Vector& in, bool dagger) {
    check("out", out, parity(), "in", in, parity());
    require_inverses(program);
    const Vector odd = spare(opposite(parity()), out);
    if (symmetric()) { // 1 - H H
      m_->record_schur_hops(program, {out, in, in, odd, dagger, options_.comm_dim});
    } else if (!dagger) { // X - D H
      add_scaled(program, {.out = odd, .in_a = in});
      add_plain(program, {.out = out, .in_a = odd, .in_b = in, .subtract_hops = true});
    } else { // X^+ - H^+ D^+
      const Vector even = spare(parity(), out);
      add_plain(program, {.out = odd, .in_a = in, .dagger = true});
      add_plain(program, {.out = even, .in_b = in, .dagger = true});
      add_scaled(program,
                 {.out = out, .in_a = odd, .addend = even, .subtract_hops = true, .dagger = true});
    }
  }

  void record_less_one(Program& program, const Vector& out, const Vector& in) override {
    require_inverses(program);
    m_->record_schur_hops(program,
                          {out, in, {}, spare(opposite(parity()), out), false, options_.comm_dim});
  }

  void record_step(Program& program, const Vector& out, const Vector& in, const Vector& r,
                   const Buffer& weights) override {
    require_inverses(program);
    m_->record_schur_hops(
        program, {out, in, r, spare(opposite(parity()), out), false, options_.comm_dim, weights});
  }

  /// b_e - D X^-1 b_o, and for the symmetric form X^-1 times that.
  void record_prepare(Program& program, const Vector& reduced, const Vector& b) override {
    check("reduced", reduced, parity(), "b", b, Parity::both);
    require_inverses(program);
    const Vector kept = b.view(parity());
    const Vector odd = spare(opposite(parity()), b);
    add_scaled(program, {.out = odd, .in_b = b.view(opposite(parity()))});
    if (symmetric()) {
      add_scaled(program, {.out = reduced, .in_a = odd, .in_b = kept, .subtract_hops = true});
    } else {
      add_plain(program, {.out = reduced, .in_a = odd, .addend = kept, .subtract_hops = true});
    }
  }

  /// x_o = X^-1 b_o - H x_e
  void record_reconstruct(Program& program, const Vector& x, const Vector& b) override {
    check("x", x, Parity::both, "b", b, Parity::both);
    require_inverses(program);
    const Parity other = opposite(parity());
    add_scaled(program, {.out = x.view(other),
                         .in_a = x.view(parity()),
                         .in_b = b.view(other),
                         .subtract_hops = true});
  }

  /// x_o = -H x_e
  void record_completion(Program& program, const Vector& x) override {
    add_scaled(
        program,
        {.out = x.view(opposite(parity())), .in_a = x.view(parity()), .subtract_hops = true});
  }

  void record_unscaled(Program& program, const Vector& out, const Vector& r) override {
    add_plain(program, {.out = out, .in_b = r});
  }

private:
  void require_inverses(Program& program) const { recorder_of(program).add(inverses_exist_); }

  /// A vector of the operator's own, with as many sources as `like`.
  const Vector& spare(Parity parity, const Vector& like) {
    const int sources = like.shape().sources;
    return spares_.try_emplace({parity, sources}, lattice(), shape(parity, sources)).first->second;
  }

  /// With Y and X.
  void add_plain(Program& program, Application job) {
    job.comm_dim = options_.comm_dim;
    m_->record(program, job);
  }

  /// With X^-1 Y and X^-1.
  void add_scaled(Program& program, Application job) {
    job.comm_dim = options_.comm_dim;
    m_->record_scaled(program, job);
  }

  std::shared_ptr<Dirac> m_;
  SchurOptions options_;
  std::map<std::pair<Parity, int>, Vector> spares_;
  Precondition inverses_exist_; ///< one for all uses, so that a program checks it once a run
};

namespace {

void apply_schur(SchurState& state, Replays& replays, const Vector& out, const Vector& in,
                 bool dagger) {
  state.check("out", out, state.parity(), "in", in, state.parity());
  replays.launch({.dagger = dagger}, {out, in},
                 [&](Program& program, const Replay::Vectors& slots) {
                   state.record(program, slots[0], slots[1], dagger);
                 });
}

} // namespace

// `Solver` is given a `LinearOperator`, and a new virtual function there would break the classes
// that drivers have compiled against it. So this, and `hold`, ask for the type.

EvenOddForm* even_odd_form_of(const LinearOperator& a) {
  const auto* schur = dynamic_cast<const SchurOperator*>(&a);
  return schur != nullptr ? &Internals::of(*schur) : nullptr;
}

} // namespace detail

SingularClover::SingularClover(const Extents& site)
    : Error("the clover term is singular at the site x,y,z,t = " + detail::join(site, ",")),
      site_(site) {}

SchurOperator::SchurOperator(const CoarseOperator& m, const SchurOptions& options)
    : SchurOperator(detail::state_of(m), options) {}

SchurOperator::SchurOperator(const FineOperator& d, const SchurOptions& options)
    : SchurOperator(detail::state_of(d), options) {}

SchurOperator::SchurOperator(const std::shared_ptr<detail::Dirac>& m, const SchurOptions& options)
    : replays_(std::make_shared<detail::Replays>()) {
  detail::require(options.parity != Parity::both, "a Schur operator's parity is even or odd");
  state_ = std::make_shared<detail::SchurState>(m, options);
}

const Lattice& SchurOperator::lattice() const {
  return state_->lattice();
}

VectorShape SchurOperator::shape() const {
  return state_->shape(state_->parity());
}

bool SchurOperator::uses_symmetry() const {
  return state_->symmetric() && state_->full().uses_symmetry();
}

void SchurOperator::apply(const Vector& out, const Vector& in) const {
  detail::apply_schur(*state_, *replays_, out, in, false);
}

void SchurOperator::apply_adjoint(const Vector& out, const Vector& in) const {
  detail::apply_schur(*state_, *replays_, out, in, true);
}

void SchurOperator::record(Program& program, const Vector& out, const Vector& in) const {
  state_->record(program, out, in, false);
}

void SchurOperator::record_adjoint(Program& program, const Vector& out, const Vector& in) const {
  state_->record(program, out, in, true);
}

void SchurOperator::prepare(const Vector& reduced, const Vector& b) const {
  detail::start_once(lattice().context(),
                     [&](Program& program) { record_prepare(program, reduced, b); });
}

void SchurOperator::record_prepare(Program& program, const Vector& reduced, const Vector& b) const {
  state_->record_prepare(program, reduced, b);
}

void SchurOperator::reconstruct(const Vector& x, const Vector& b) const {
  detail::start_once(lattice().context(),
                     [&](Program& program) { record_reconstruct(program, x, b); });
}

void SchurOperator::record_reconstruct(Program& program, const Vector& x, const Vector& b) const {
  state_->record_reconstruct(program, x, b);
}

} // namespace halograph
