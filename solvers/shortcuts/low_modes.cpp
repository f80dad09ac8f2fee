// Preconditioned inverse iteration on a subspace (Bramble, Pasciak and Knyazev, Adv. Comput. Math.
// 6, 159, 1996). With V orthonormal and K a rough inverse of A, a round is
//
//     R = A V - V (V^+ A V),  V -= K R
//
// For K = A^-1 that is inverse iteration. But K acts only on the residual, so its error does not
// limit the accuracy, and it may be wrong on the very modes that V holds.
//
// Blocks are made orthonormal by SVQB (Stathopoulos and Wu, SIAM J. Sci. Comput. 23, 2165, 2002).

#include "solvers/shortcuts/low_modes.hpp"

#include "fields/geometry/divisor.hpp"
#include "fields/geometry/domains.hpp"
#include "fields/storage/vector_block.hpp"

#include <halograph/operators/blas.hpp>
#include <halograph/operators/reductions.hpp>
#include <halograph/operators/vector_io.hpp>

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace halograph::detail {
namespace {

using Modes = std::span<const Vector>;
using Mixing = Eigen::MatrixXcd;

/// x^+ y, or zeros if that is not finite.
Mixing overlaps(Modes x, Modes y) {
  const auto dots = block_dot(x, y, {.hermitian = x.data() == y.data()});
  Mixing all = Eigen::Map<const Mixing>(dots.data(), std::ssize(y), std::ssize(x)).transpose();
  return all.allFinite() ? all : all.setZero();
}

/// y += x a
void add_mixed(Modes y, Modes x, const Mixing& a) {
  const Mixing by_rows = a.transpose();
  block_axpy({by_rows.data(), static_cast<std::size_t>(a.size())}, x, y);
}

/// y = x a
void set_mixed(Modes y, Modes x, const Mixing& a) {
  std::ranges::for_each(y, [](const Vector& each) { zero(each); });
  add_mixed(y, x, a);
}

/// x = x a
void mix(Modes x, const Mixing& a, Modes spare) {
  set_mixed(spare, x, a);
  for (std::size_t i = 0; i < x.size(); ++i) {
    copy(x[i], spare[i]);
  }
}

/// The rising singular values and the right vectors of a block, from its Gram matrix. Those values
/// that the matrix does not resolve are raised.
struct Singular {
  explicit Singular(const Mixing& gram) {
    const Eigen::SelfAdjointEigenSolver<Mixing> solver(gram);
    const double least = std::max(1e-14 * solver.eigenvalues().maxCoeff(), 1e-290);
    vectors = solver.eigenvectors();
    values = solver.eigenvalues().cwiseMax(least).cwiseSqrt();
  }

  /// What makes the block orthonormal.
  [[nodiscard]] Mixing whitening() const { return vectors * values.cwiseInverse().asDiagonal(); }

  Mixing vectors;
  Eigen::VectorXd values;
};

/// An orthonormal basis of what is orthogonal to some independent columns.
Mixing complement(const Mixing& columns) {
  const Mixing q = columns.householderQr().householderQ();
  return q.rightCols(columns.rows() - columns.cols());
}

/// Noise takes the place of what is zero or not finite.
void orthonormalise(Modes v, Modes spare) {
  for (std::uint32_t seed = 1U << 30; const Vector& each : v) {
    double size = norm(each);
    ++seed;
    if (on_any_rank(each.lattice(), !std::isnormal(static_cast<float>(size)))) {
      fill(each, Source::random(seed));
      size = norm(each);
    }
    scale(1 / size, each);
  }
  mix(v, Singular(overlaps(v, v)).whitening(), spare);
}

/// A map that takes vectors a dozen at a time.
class Batches {
public:
  Batches(Modes like, const RoughInverse& record)
      : in_(like[0].lattice(), shape_of(like)), out_(in_.lattice(), in_.shape()),
        program_(in_.lattice().context()) {
    record(program_, out_, in_);
  }

  Batches(Modes like, const LinearOperator& a)
      : Batches(like, [&](Program& program, const Vector& out, const Vector& in) {
          a.record(program, out, in);
        }) {}

  void apply(Modes out, Modes in) {
    const int size = in_.shape().sources;
    for (int first = 0; first < std::ssize(in); first += size) {
      const int count = std::min(size, static_cast<int>(in.size()) - first);
      for (int i = 0; i < count; ++i) {
        copy_source(in_, i, in[first + i], 0);
      }
      program_.launch();
      for (int i = 0; i < count; ++i) {
        copy_source(out[first + i], 0, out_, i);
      }
    }
  }

private:
  static VectorShape shape_of(Modes like) {
    const auto count = static_cast<int>(like.size());
    VectorShape shape = like[0].shape();
    shape.sources = divide_up(count, divide_up(count, 12));
    return shape;
  }

  Vector in_;
  Vector out_;
  Program program_;
};

std::vector<Vector> more_like(Modes v) {
  return VectorBlock(v[0].lattice(), v[0].shape(), static_cast<int>(v.size())).vectors();
}

} // namespace

void improve_low_modes(const LinearOperator& a, const RoughInverse& inverse, Modes u, Modes spare,
                       bool is_cold) {
  const int least_rounds = is_cold ? 6 : 0; // which low modes take to show in noise
  constexpr int most_rounds = 40;
  const std::vector<Vector> residuals = more_like(u);
  Batches by_a(u, a);
  Batches by_inverse(u, inverse);
  // The product of the singular values of A V falls for as long as any mode has an error that
  // matters beside its own eigenvalue.
  double volume = HUGE_VAL;
  for (int round = 0, calm = 0; round < most_rounds && (round < least_rounds || calm < 2);
       ++round) {
    orthonormalise(u, spare);
    by_a.apply(spare, u);
    const Singular s(overlaps(spare, spare));
    const double before = std::exchange(volume, s.values.array().log().sum());
    const double least_gain = 0.1 + 0.01 * static_cast<double>(u.size());
    calm = on_any_rank(a.lattice(), before - volume > least_gain) ? 0 : calm + 1;
    add_mixed(spare, u, -overlaps(u, spare));
    // K is not linear, so it takes an orthonormal basis of R. That keeps the errors of the slow
    // modes out of those that have converged.
    const Singular r(overlaps(spare, spare));
    set_mixed(residuals, spare, r.whitening());
    by_inverse.apply(spare, residuals);
    add_mixed(u, spare, -(r.values.asDiagonal() * r.vectors.adjoint()));
  }
}

void orthonormalise_images(const LinearOperator& a, Modes u, Modes c) {
  const std::vector<Vector> spare = more_like(u);
  Batches by_a(u, a);
  orthonormalise(u, spare);
  by_a.apply(c, u);
  const Singular images(overlaps(c, c));
  mix(u, images.whitening(), spare);
  by_a.apply(c, u);

  // That has left c orthonormal but for rounding error, which a lost vector consists of.
  const Mixing unit = Mixing::Identity(std::ssize(u), std::ssize(u));
  Mixing gram = overlaps(c, c);
  Mixing kept = unit;
  for (Eigen::Index j = 0; j < gram.cols(); ++j) {
    if (std::abs(gram(j, j).real() - 1) > 0.1) {
      gram.col(j) = unit.col(j);
      gram.row(j) = unit.row(j);
      kept(j, j) = 0;
    }
  }
  const Singular nearly(gram);
  const Mixing finish = kept * nearly.whitening() * nearly.vectors.adjoint();
  mix(u, finish + (unit - kept) * images.values.asDiagonal(), spare);
  mix(c, finish, spare);
}

void drop_mixtures(Modes u, Modes c) {
  constexpr double least_cosine = 0.4;
  const Mixing metric = overlaps(u, u);
  const Mixing across = overlaps(c, u);
  // The columns are orthonormal, and say which combinations stay.
  Mixing kept = Mixing::Identity(metric.rows(), metric.cols());
  while (kept.cols() > 0) {
    const Singular lengths(kept.adjoint() * metric * kept);
    kept *= lengths.vectors; // or a long vector's rounding error would spread to the others
    const Mixing inner =
        kept.adjoint() * across * kept * lengths.values.cwiseInverse().asDiagonal();
    const Singular cosines(inner.adjoint() * inner);
    const Eigen::Index count = (cosines.values.array() < least_cosine).count();
    if (count == 0) {
      break;
    }
    const Mixing normals = lengths.values.asDiagonal() * cosines.vectors.leftCols(count);
    kept = (kept * complement(normals)).eval();
  }
  Mixing all = Mixing::Zero(metric.rows(), metric.cols());
  all.leftCols(kept.cols()) = kept;
  const std::vector<Vector> spare = more_like(u);
  mix(c, all, spare);
  all.rightCols(all.cols() - kept.cols()) = complement(kept);
  mix(u, all, spare);
}

std::vector<Vector> worst_corrections(const LinearOperator& a, const RoughInverse& k, Modes c,
                                      int least, int most) {
  const std::vector<Vector> corrections = more_like(c);
  const std::vector<Vector> errors = more_like(c);
  Batches(c, k).apply(corrections, c);
  Batches(c, a).apply(errors, corrections);
  add_mixed(errors, c, -overlaps(c, errors));
  const Singular s(overlaps(errors, errors));
  constexpr double usual_error = 0.5; // of a cycle, for a residual of 1
  int count = least;
  while (count < std::min(most, static_cast<int>(c.size())) &&
         on_any_rank(a.lattice(), s.values.reverse()[count] > usual_error)) {
    ++count;
  }
  if (count == 0) {
    return {};
  }
  const std::vector<Vector> worst = more_like(c.first(static_cast<std::size_t>(count)));
  add_mixed(worst, corrections, s.vectors.rightCols(count));
  return worst;
}

} // namespace halograph::detail
