// The polynomial of GMRES for one residual, kept for all others (Liu, Morgan and Wilcox, SIAM J.
// Sci. Comput. 37, S407, 2015). With B = A - 1, which is minus two hops, Horner's rule is
//
//     y = c[m - 1] r,  then  y = c[k] r + B y  for k = m - 2, ..., 0
//
// and each step is the two kernels of one application of A. The spectrum of B lies around 0, so its
// powers are a stable basis. It is symmetric about the real axis, or with a twisted mass nearly
// so, and the c are real.

#include "solvers/multigrid/polynomial_smoother.hpp"

#include "codelets/fine/wilson_dslash.hpp"
#include "codelets/krylov/smoother_watch.hpp"
#include "graph/context/new_buffer.hpp"
#include "operators/even_odd/even_odd_form.hpp"
#include "operators/fine/half_wilson.hpp"

#include <halograph/operators/blas.hpp>
#include <halograph/operators/reductions.hpp>

#include <Eigen/Cholesky>

namespace halograph::detail {
namespace {

/// From the Gram matrix of r, B r, ..., B^m r.
Eigen::VectorXd least_squares(const Eigen::MatrixXd& gram) {
  const Eigen::Index m = gram.rows() - 1;
  const Eigen::MatrixXd with_images = gram.leftCols(m) + gram.rightCols(m);
  Eigen::MatrixXd normal = with_images.topRows(m) + with_images.bottomRows(m);
  // Step k's rounding error is about epsilon c[k] r, which then shrinks as B^k r does, but for its
  // small part in the lowest modes. It counts as residual too, and so keeps the c small.
  constexpr double epsilon = 5e-4;
  constexpr double lowest_modes = 1e-4;
  normal.diagonal().array() +=
      epsilon * epsilon * (gram.diagonal().head(m).array() + lowest_modes * gram(0, 0));
  const Eigen::VectorXd c = normal.ldlt().solve(with_images.row(0).transpose());
  return c.allFinite() ? c : Eigen::VectorXd::Zero(m);
}

/// The careful smoother is seldom needed, and so gets only as many vectors as take little memory.
int careful_basis(const Vector& like, int steps) {
  constexpr std::int64_t affordable_bytes = 128 << 20;
  const VectorShape& shape = like.shape();
  const std::int64_t bytes = volume(like.lattice().local_box().extents) * shape.n * shape.sources *
                             complex_bytes(shape.precision) / 2;
  return static_cast<int>(std::clamp<std::int64_t>(affordable_bytes / bytes, 1, steps));
}

/// Records `body` for a run in which the flag at `offset` is set.
void record_if(Program& program, const Buffer& choice, std::size_t offset,
               const std::function<void()>& body) {
  const Buffer flag = choice.slice(offset, sizeof(std::int32_t));
  program.repeat_while(flag, [&] {
    program.add(team_codelet("measure", {{flag, Mode::write}}, {}, [flag](const Operands& at) {
      return krylov::ClearFlag{at.get<std::int32_t>(flag)};
    }));
    body();
  });
}

} // namespace

PolynomialSmoother::PolynomialSmoother(SchurOperator a, std::optional<SchurOperator> half,
                                       int steps)
    : a_(std::move(a)), half_(std::move(half)), steps_(steps),
      weights_(new_buffer(a_.lattice().context(), std::max(steps - 1, 1) * sizeof(StepWeights))) {}

PolynomialSmoother PolynomialSmoother::of(SchurOperator a,
                                          std::optional<SchurOperator> half) const {
  PolynomialSmoother other = *this;
  other.a_ = std::move(a);
  other.half_ = std::move(half);
  return other;
}

void PolynomialSmoother::fit(const Vector& r, int rounds, const std::function<void()>& next) const {
  const VectorBlock block(r.lattice(), r.shape(), steps_);
  std::vector<Vector> powers{r};
  Program program(r.lattice().context());
  for (int k = 0; k < steps_; ++k) {
    even_odd_form_of(a_)->record_less_one(program, block[k], powers.back());
    powers.push_back(block[k]);
  }
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(steps_ + 1, steps_ + 1);
  for (int round = 0; round < rounds; ++round) {
    if (next) {
      next();
    }
    program.launch();
    const std::vector<std::complex<double>> dots = block_dot(powers, powers, {.hermitian = true});
    const Eigen::MatrixXd own =
        Eigen::Map<const Eigen::MatrixXcd>(dots.data(), steps_ + 1, steps_ + 1).real();
    if (own.allFinite() && own(0, 0) > 0) {
      // A later r may be all low modes, to which the smoothing of the rest must not be given up.
      gram += (round == 0 ? 1 : 0.1) / own(0, 0) * own;
    }
    const Eigen::VectorXd c = least_squares(gram);
    set_coefficients({c.data(), static_cast<std::size_t>(steps_)});
    if (round + 1 < rounds) { // r -= A p(A) r
      std::vector<std::complex<double>> along(powers.size() - 1);
      for (int k = 0; k < steps_; ++k) {
        along[k] = -c[k] - (k + 1 < steps_ ? c[k + 1] : 0);
      }
      scale(1 - c[0], r);
      block_axpy(along, std::span(powers).subspan(1), {&r, 1});
    }
  }
}

void PolynomialSmoother::set_coefficients(std::span<const double> c) const {
  coefficients_->assign(c.begin(), c.end());
  std::vector<StepWeights> weights;
  for (int k = std::max(steps_ - 2, 0); k >= 0; --k) {
    weights.push_back({.hops = 1, .addend = c[k]});
  }
  weights[0].hops = steps_ > 1 ? c[steps_ - 1] : 0;
  weights_.write(std::span(weights));
}

void PolynomialSmoother::record(Program& program, const Vector& x, const Vector& b,
                                const Vector& spare) const {
  const std::vector scales(static_cast<std::size_t>(x.shape().sources), krylov::norm_in_halves);
  const Work work{x, b, spare, Vector(x.lattice(), x.shape()),
                  new_buffer(x.lattice().context(), std::span(scales).size_bytes())};
  work.scales.write(std::span(scales));
  record_polynomial(program, work);
}

void PolynomialSmoother::record(const Run& run, const Vector& x, const Vector& spare) const {
  using krylov::SmootherChoice;
  const Context& context = x.lattice().context();
  const int sources = x.shape().sources;
  const VectorBlock powers = new_vectors(run, careful_basis(x, steps_));
  const Work work{x, run.r, spare, powers[0], new_buffer(context, sources * sizeof(float))};
  const Buffer choice = new_buffer(context, sizeof(SmootherChoice));
  const ScalarBuffers states{.state = run.scalars.state(0), .outbox = {}};
  run.program.add(team_codelet(
      "measure",
      {{states.state, Mode::read}, {choice, Mode::read_write}, {work.scales, Mode::write}}, {},
      [=, scales = work.scales](const Operands& at) {
        return krylov::WatchSolve{bound(states, sources, at), sources,
                                  at.get<SmootherChoice>(choice), at.get<float>(scales)};
      }));
  record_if(run.program, choice, offsetof(SmootherChoice, quick),
            [&] { record_polynomial(run.program, work); });
  record_if(run.program, choice, offsetof(SmootherChoice, careful),
            [&] { record_smoothing(run.program, a_, steps_, x, run.r, spare, powers); });
}

void PolynomialSmoother::record_polynomial(Program& program, const Work& work) const {
  const auto& [x, b, spare, room, scales] = work;
  a_.record(program, spare, x);
  if (!half_) {
    record_axpby(program, 1, b, -1, spare);
    record_horner(program, a_, room, spare);
    record_axpy(program, 1, room, x);
    return;
  }
  const VectorBlock halves = VectorBlock::within(room, packed_shape(room.shape()));
  record_to_halves(program, halves[0], b, spare, scales);
  record_horner(program, *half_, halves[1], halves[0]);
  record_add_halves(program, x, halves[1], scales);
}

void PolynomialSmoother::record_horner(Program& program, const SchurOperator& a, const Vector& y,
                                       const Vector& r) const {
  for (std::size_t at = 0; at < weights_.size(); at += sizeof(StepWeights)) {
    even_odd_form_of(a)->record_step(program, y, at == 0 ? r : y, r,
                                     weights_.slice(at, sizeof(StepWeights)));
  }
}

} // namespace halograph::detail
