#include <halograph/operators/schur_operator.hpp>

#include "fields/vector_block.hpp"
#include "operators/coarse_state.hpp"
#include "operators/unit_diagonal.hpp"

namespace halograph {
namespace detail {

/// What a `SchurOperator` refers to. Below, H is X^-1 D, and the kept parity is called even.
class SchurState {
public:
  SchurState(std::shared_ptr<CoarseState> m, const SchurOptions& options)
      : m_(std::move(m)), options_(options), odd_(m_->lattice(), shape(opposite(options.parity))),
        scaled_(&m_->even_odd().links()),
        inverses_exist_(m_->even_odd().inverses_exist(
            options.symmetric ? Parity::both : opposite(options.parity))) {
    if (!options.symmetric) {
      even_.emplace(lattice(), shape(options.parity));
    }
  }

  [[nodiscard]] const Lattice& lattice() const { return m_->lattice(); }
  [[nodiscard]] bool symmetric() const { return options_.symmetric; }
  [[nodiscard]] Parity parity() const { return options_.parity; }

  [[nodiscard]] VectorShape shape(Parity parity) const {
    return {m_->options().n, m_->options().precision, parity};
  }

  void record(Program& program, const Vector& out, const Vector& in, bool dagger) {
    check("out", out, parity(), "in", in, parity());
    require_inverses(program);
    const ScaledLinks& plain = m_->links();
    const auto add = [&](const ScaledLinks& links, Application job) {
      job.dagger = dagger;
      this->add(program, links, std::move(job));
    };
    if (!even_) { // 1 - H H
      add(*scaled_, {.out = odd_, .in_a = in});
      add(*scaled_, {.out = out, .in_a = odd_, .addend = in, .subtract_hops = true});
    } else if (!dagger) { // X - D H
      add(*scaled_, {.out = odd_, .in_a = in});
      add(plain, {.out = out, .in_a = odd_, .in_b = in, .subtract_hops = true});
    } else { // X^+ - H^+ D^+
      add(plain, {.out = odd_, .in_a = in});
      add(plain, {.out = *even_, .in_b = in});
      add(*scaled_, {.out = out, .in_a = odd_, .addend = even_, .subtract_hops = true});
    }
  }

  void record_less_one(Program& program, const Vector& out, const Vector& in) {
    require_inverses(program);
    add(program, *scaled_, {.out = odd_, .in_a = in});
    add(program, *scaled_, {.out = out, .in_a = odd_, .subtract_hops = true});
  }

  void apply(const Vector& out, const Vector& in, bool dagger) {
    check("out", out, parity(), "in", in, parity());
    std::optional<Replay>& replay = replays_[dagger ? 1 : 0];
    if (!replay) {
      replay.emplace(Replay::Vectors{out, in}, [&](Program& program, const Replay::Vectors& slots) {
        record(program, slots[0], slots[1], dagger);
      });
    }
    replay->launch({out, in});
  }

  /// b_e - D X^-1 b_o, and for the symmetric form X^-1 times that.
  void record_prepare(Program& program, const Vector& reduced, const Vector& b) {
    check("reduced", reduced, parity(), "b", b, Parity::both);
    require_inverses(program);
    const Vector kept = b.view(parity());
    add(program, *scaled_, {.out = odd_, .in_b = b.view(opposite(parity()))});
    if (options_.symmetric) {
      add(program, *scaled_, {.out = reduced, .in_a = odd_, .in_b = kept, .subtract_hops = true});
    } else {
      add(program, m_->links(),
          {.out = reduced, .in_a = odd_, .addend = kept, .subtract_hops = true});
    }
  }

  /// x_o = X^-1 b_o - H x_e
  void record_reconstruct(Program& program, const Vector& x, const Vector& b) {
    check("x", x, Parity::both, "b", b, Parity::both);
    require_inverses(program);
    const Parity other = opposite(parity());
    add(program, *scaled_,
        {.out = x.view(other),
         .in_a = x.view(parity()),
         .in_b = b.view(other),
         .subtract_hops = true});
  }

private:
  void check(const char* out_name, const Vector& out, Parity out_parity, const char* in_name,
             const Vector& in, Parity in_parity) const {
    require_shape(out_name, out, lattice(), shape(out_parity));
    require_shape(in_name, in, lattice(), shape(in_parity));
    require(!overlap(out, in), out_name, " shares its values with ", in_name);
  }

  void require_inverses(Program& program) const { Internals::of(program).add(inverses_exist_); }

  void add(Program& program, const ScaledLinks& links, Application job) {
    job.comm_dim = options_.comm_dim;
    m_->stencil().record(program, links, job);
  }

  std::shared_ptr<CoarseState> m_;
  SchurOptions options_;
  Vector odd_;
  std::optional<Vector> even_; ///< for the asymmetric form
  const ScaledLinks* scaled_;
  Precondition inverses_exist_; ///< one for all uses, so that a program checks it once a run
  std::array<std::optional<Replay>, 2> replays_; ///< of the operator and of its adjoint
};

bool has_unit_diagonal(const LinearOperator& a) {
  const auto* schur = dynamic_cast<const SchurOperator*>(&a);
  return schur != nullptr && Internals::of(*schur).symmetric();
}

void record_less_one(const LinearOperator& a, Program& program, const Vector& out,
                     const Vector& in) {
  Internals::of(dynamic_cast<const SchurOperator&>(a)).record_less_one(program, out, in);
}

} // namespace detail

SingularClover::SingularClover(const Extents& site)
    : Error("the clover term is singular at the site x,y,z,t = " + detail::join(site, ",")),
      site_(site) {}

SchurOperator::SchurOperator(const CoarseOperator& m, const SchurOptions& options) {
  detail::require(options.parity != Parity::both, "a Schur operator's parity is even or odd");
  state_ = std::make_shared<detail::SchurState>(detail::Internals::shared(m), options);
}

const Lattice& SchurOperator::lattice() const {
  return state_->lattice();
}

VectorShape SchurOperator::shape() const {
  return state_->shape(state_->parity());
}

void SchurOperator::apply(const Vector& out, const Vector& in) const {
  state_->apply(out, in, false);
}

void SchurOperator::apply_adjoint(const Vector& out, const Vector& in) const {
  state_->apply(out, in, true);
}

void SchurOperator::record(Program& program, const Vector& out, const Vector& in) const {
  state_->record(program, out, in, false);
}

void SchurOperator::record_adjoint(Program& program, const Vector& out, const Vector& in) const {
  state_->record(program, out, in, true);
}

void SchurOperator::prepare(const Vector& reduced, const Vector& b) const {
  detail::run_once(lattice().context(),
                   [&](Program& program) { record_prepare(program, reduced, b); });
}

void SchurOperator::record_prepare(Program& program, const Vector& reduced, const Vector& b) const {
  state_->record_prepare(program, reduced, b);
}

void SchurOperator::reconstruct(const Vector& x, const Vector& b) const {
  detail::run_once(lattice().context(),
                   [&](Program& program) { record_reconstruct(program, x, b); });
}

void SchurOperator::record_reconstruct(Program& program, const Vector& x, const Vector& b) const {
  state_->record_reconstruct(program, x, b);
}

} // namespace halograph
