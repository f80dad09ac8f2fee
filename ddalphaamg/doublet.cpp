// With R the rotation of flavours by half the angle, c and s the cosine and sine of the angle, and
// D(-twist) = g_5 D(twist)^+ g_5,
//
//     R^T A R = ( D(twist) - epsbar s    C                    )      C = -epsbar c + i g_5 mixing
//               ( C                      D(-twist) + epsbar s )
//
// The preconditioner is one sweep of block Gauss-Seidel, with a multigrid cycle for each D^-1.

#include "doublet.hpp"

#include <algorithm>
#include <cmath>

namespace halograph::ddalphaamg {
namespace {

using Complex = std::complex<double>;

/// to = R from, where R turns by `angle`.
void rotate(const Flavours& to, const Flavours& from, double angle) {
  const std::array<Complex, 4> transpose{std::cos(angle), std::sin(angle), -std::sin(angle),
                                         std::cos(angle)};
  std::ranges::for_each(to, zero);
  block_axpy(transpose, from, to);
}

} // namespace

RotatedMasses::RotatedMasses(const DoubletMasses& given) : epsbar(given.epsbar) {
  const double along = given.twist[0] + given.twist[1];
  const double across = given.mixing[0] + given.mixing[1];
  angle = std::atan2(along < 0 ? -across : across, std::abs(along));
  for (std::size_t p = 0; p < 2; ++p) {
    twist[p] = std::cos(angle) * given.twist[p] + std::sin(angle) * given.mixing[p];
    mixing[p] = std::cos(angle) * given.mixing[p] - std::sin(angle) * given.twist[p];
  }
}

/// R^T A R, on vectors that hold the flavours as two slices.
class Doublet::Operator final : public LinearOperator {
public:
  explicit Operator(const WilsonOperator& d)
      : d_(d), in_{flavour(), flavour()}, out_{flavour(), flavour()}, spare_(flavour()),
        both_(lattice(), {.n = d.shape().n, .sources = 2}) {
    lattice().context().collectively(
        [&] { numbers_ = Buffer(lattice().context(), sizeof(Numbers)); });
  }

  [[nodiscard]] const Lattice& lattice() const override { return d_.lattice(); }
  [[nodiscard]] VectorShape shape() const override { return {2 * d_.shape().n}; }

  /// Programs that were recorded earlier follow.
  void set(const RotatedMasses& masses) const {
    const Numbers numbers{Complex(0, masses.mixing[0]), Complex(0, masses.mixing[1]),
                          -masses.epsbar * std::cos(masses.angle),
                          -masses.epsbar * std::sin(masses.angle)};
    numbers_.write(std::span(numbers));
  }

  void record(Program& program, const Vector& out, const Vector& in) const override {
    record_joined(program, out, in, [&] { record_flavours(program, out_, in_, false); });
  }

  void record_adjoint(Program& program, const Vector& out, const Vector& in) const override {
    record_joined(program, out, in, [&] { record_flavours(program, out_, in_, true); });
  }

  /// out = K in, where `cycles` are near D^-1 and its adjoint.
  void record_gauss_seidel(Program& program, const Vector& out, const Vector& in,
                           const std::array<Solver, 2>& cycles) const {
    record_joined(program, out, in, [&] {
      cycles[0].record(program, out_[0], in_[0]);
      record_coupling(program, in_[1], out_[0], -1, false);
      record_chiral_sign(program, in_[1], in_[1]);
      cycles[1].record(program, out_[1], in_[1]);
      record_chiral_sign(program, out_[1], out_[1]);
    });
  }

  void record_flavours(Program& program, const Flavours& out, const Flavours& in,
                       bool dagger) const {
    d_.record(program, out[0], in[0], {.dagger = dagger});
    record_chiral_sign(program, spare_, in[1]);
    d_.record(program, out[1], spare_, {.dagger = !dagger});
    record_chiral_sign(program, out[1], out[1]);
    for (std::size_t f = 0; f < 2; ++f) {
      record_axpy(program, number(3, f == 0 ? 1 : -1), in[f], out[f]);
      record_coupling(program, out[f], in[1 - f], 1, dagger);
    }
  }

  void record_join(Program& program, const Vector& joined, const Flavours& flavours) const {
    for (int f = 0; f < 2; ++f) {
      record_copy_source(program, both_, f, flavours[f], 0);
    }
    record_embed(program, joined, both_, Embedding::slices);
  }

  void record_split(Program& program, const Flavours& flavours, const Vector& joined) const {
    record_extract(program, both_, joined, Embedding::slices);
    for (int f = 0; f < 2; ++f) {
      record_copy_source(program, flavours[f], 0, both_, f);
    }
  }

  /// Vectors that are free between its applications.
  [[nodiscard]] const Flavours& idle() const { return in_; }

private:
  using Numbers = std::array<Complex, 4>; ///< i mixing by parity, -epsbar c and -epsbar s

  [[nodiscard]] Vector flavour() const { return {lattice(), d_.shape()}; }

  [[nodiscard]] Coefficient number(std::size_t i, double factor) const {
    return {numbers_.slice(i * sizeof(Complex), sizeof(Complex)), factor};
  }

  /// y += sign C x
  void record_coupling(Program& program, const Vector& y, const Vector& x, double sign,
                       bool dagger) const {
    record_axpy(program, number(2, sign), x, y);
    record_chiral_sign(program, spare_, x);
    for (const Parity parity : {Parity::even, Parity::odd}) {
      record_axpy(program, number(static_cast<std::size_t>(parity), dagger ? -sign : sign),
                  spare_.view(parity), y.view(parity));
    }
  }

  /// `middle` goes from `in_` to `out_`.
  void record_joined(Program& program, const Vector& out, const Vector& in,
                     const std::function<void()>& middle) const {
    record_split(program, in_, in);
    middle();
    record_join(program, out, out_);
  }

  WilsonOperator d_;
  Flavours in_;
  Flavours out_;
  Vector spare_;
  Vector both_;
  Buffer numbers_;
};

class Doublet::Preconditioner final : public LinearOperator {
public:
  Preconditioner(const Operator& a, const Multigrid& multigrid)
      : a_(&a), cycles_{multigrid.solver(one_step), multigrid.solver(one_step, {.dagger = true})} {}

  [[nodiscard]] const Lattice& lattice() const override { return a_->lattice(); }
  [[nodiscard]] VectorShape shape() const override { return a_->shape(); }

  void record(Program& program, const Vector& out, const Vector& in) const override {
    a_->record_gauss_seidel(program, out, in, cycles_);
  }

private:
  static inline const SolverOptions one_step{.fixed_steps = 1, .basis = 1};

  const Operator* a_;
  std::array<Solver, 2> cycles_;
};

Doublet::Doublet(const WilsonOperator& d)
    : operator_(std::make_shared<Operator>(d)),
      joined_{Vector(d.lattice(), operator_->shape()), Vector(d.lattice(), operator_->shape())} {}

void Doublet::apply(const RotatedMasses& masses, const Flavours& out, const Flavours& in) const {
  operator_->set(masses);
  rotate(out, in, -masses.angle / 2);
  Program program(operator_->lattice().context());
  operator_->record_flavours(program, in, out, false);
  program.launch();
  rotate(out, in, masses.angle / 2);
}

SolveReport Doublet::solve(const Multigrid& multigrid, const RotatedMasses& masses,
                           const Flavours& x, const Flavours& b, double tolerance) {
  const Operator& a = *operator_;
  const auto& [solution, source] = joined_;
  a.set(masses);
  if (!gcr_) {
    const Preconditioner k(a, multigrid);
    gcr_.emplace(
        a, SolverOptions{
               .max_iterations = 200, .basis = 8, .initial_guess = true, .preconditioner = &k});
  }
  rotate(a.idle(), b, -masses.angle / 2);
  rotate(b, x, -masses.angle / 2);
  Program join(a.lattice().context());
  a.record_join(join, source, a.idle());
  a.record_join(join, solution, b);
  join.launch();

  gcr_->set_tolerance(tolerance);
  SolveReport report = gcr_->solve(solution, source);
  // Where epsbar outweighs the twist, the one-flavour cycle may be no help. CGNR always converges.
  if (report.status != SolveStatus::converged && report.status != SolveStatus::not_finite) {
    if (!cgnr_) {
      cgnr_.emplace(
          a,
          SolverOptions{.method = Method::cgnr, .max_iterations = 100000, .initial_guess = true});
    }
    cgnr_->set_tolerance(tolerance);
    const int so_far = report.iterations;
    report = cgnr_->solve(solution, source);
    report.iterations += so_far;
  }

  Program split(a.lattice().context());
  a.record_split(split, b, solution);
  split.launch();
  rotate(x, b, masses.angle / 2);
  return report;
}

} // namespace halograph::ddalphaamg
