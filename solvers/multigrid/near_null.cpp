#include "solvers/multigrid/near_null.hpp"

#include "fields/geometry/divisor.hpp"
#include "fields/storage/vector_block.hpp"
#include "graph/program/run_once.hpp"
#include "solvers/krylov/methods.hpp"

#include <halograph/operators/blas.hpp>
#include <halograph/operators/reductions.hpp>
#include <halograph/operators/vector_io.hpp>

#include <cmath>

namespace halograph::detail {
namespace {

constexpr int relaxation_steps = 42;
constexpr int least_degree = 7;

} // namespace

NearNullVectors::NearNullVectors(const Level& level, int count, std::uint32_t seed)
    : level_(&level), next_seed_(seed << 16),
      vectors_(VectorBlock(level.lattice(), level.shape(1), count).vectors()) {
  for (const Vector& vector : vectors_) {
    fill(vector, Source::random(next_seed_++));
  }
}

NearNullVectors::NearNullVectors(const Level& level, const VectorBlock& given)
    : level_(&level), next_seed_(0), vectors_(given.vectors()) {}

void NearNullVectors::inherit(const Vector& given) {
  for (int i = 0; i < std::min(given.shape().sources, static_cast<int>(vectors_.size())); ++i) {
    copy_source(vectors_[i], 0, given.view(vectors_[i].shape().parity), i);
  }
  given.shape().sources < std::ssize(vectors_) ? relax() : orthonormalise();
}

void NearNullVectors::relax() {
  // Polynomials that reached much further than the lattice would remove its lowest modes too.
  const auto extent = static_cast<int>(std::sqrt(std::sqrt(volume(level_->lattice().extents()))));
  const int degree = std::clamp(extent, least_degree, 30);
  if (const std::optional<PolynomialSmoother> polynomial = level_->polynomial(degree)) {
    relax(*polynomial,
          divide_up(std::clamp(3 * extent, 2 * least_degree, relaxation_steps), degree));
    return;
  }
  // A round may shrink a vector by 1e-7, so only a few go by before it is normalised.
  constexpr int sweeps = 2;
  const Vector batch = new_batch();
  const VectorBlock spares(batch.lattice(), batch.shape(), 2); // the first stays zero
  Program program(batch.lattice().context());
  record_smoothing(program, level_->a(), least_degree, batch, spares[0], spares[1],
                   {batch.lattice(), batch.shape(), least_degree});
  for (int i = 0; i < sweeps; ++i) {
    sweep(program, batch, relaxation_steps / least_degree / sweeps);
    orthonormalise();
  }
}

void NearNullVectors::relax(const PolynomialSmoother& polynomial, int sweeps) {
  const Vector batch = new_batch();
  const VectorBlock spares(batch.lattice(), batch.shape(), 2); // the first stays zero
  Program program(batch.lattice().context());
  polynomial.record(program, batch, spares[0], spares[1]);
  for (int i = 0; i < sweeps; ++i) {
    if (i < 2) { // they are still far from parallel
      std::ranges::for_each(vectors_, [&](const Vector& vector) { normalise(vector); });
    } else {
      orthonormalise();
    }
    // It would magnify modes that the vector lacks, so that is the roughest, and it runs only once.
    polynomial.fit(vectors_.back());
    sweep(program, batch, 1);
  }
  orthonormalise();
}

void NearNullVectors::iterate(const LinearOperator& inverse) {
  const Vector batch = new_batch();
  const Vector image(batch.lattice(), batch.shape());
  Program program(batch.lattice().context());
  inverse.record(program, image, batch);
  record_copy(program, batch, image);
  sweep(program, batch, 1);
  orthonormalise();
}

Vector NearNullVectors::new_batch() const {
  return {level_->lattice(), level_->shape(largest_divisor(static_cast<int>(vectors_.size()), 12))};
}

void NearNullVectors::sweep(Program& program, const Vector& batch, int rounds) const {
  const int size = batch.shape().sources;
  for (int first = 0; first < std::ssize(vectors_); first += size) {
    for (int i = 0; i < size; ++i) {
      copy_source(batch, i, vectors_[first + i], 0);
    }
    for (int round = 0; round < rounds; ++round) {
      program.launch();
    }
    for (int i = 0; i < size; ++i) {
      copy_source(vectors_[first + i], 0, batch, i);
    }
  }
}

void NearNullVectors::normalise(const Vector& vector) {
  if (const double size = norm(vector); size > 1e-30 && size < 1e30) {
    scale(1 / size, vector);
  } else { // A is so near a multiple of 1, or so large, that any vector will do
    fill(vector, Source::random(next_seed_++));
    scale(1 / norm(vector), vector);
  }
}

void NearNullVectors::orthonormalise() {
  // Gram-Schmidt by halves, which reads each vector log(count) times and not count.
  for (std::size_t i = 0; i < vectors_.size(); ++i) {
    if (const std::size_t half = i & (~i + 1); half > 0) {
      const std::span earlier(&vectors_[i - half], half);
      const std::span later(&vectors_[i], std::min(half, vectors_.size() - i));
      std::vector<std::complex<double>> along = block_dot(earlier, later);
      std::ranges::transform(along, along.begin(), std::negate{});
      block_axpy(along, earlier, later);
    }
    normalise(vectors_[i]);
  }
}

Vector NearNullVectors::completed() const {
  VectorShape shape = level_->shape(static_cast<int>(vectors_.size()));
  const Parity kept = std::exchange(shape.parity, Parity::both);
  Vector all(level_->lattice(), shape);
  run_once(level_->lattice().context(), [&](Program& program) {
    for (int i = 0; i < shape.sources; ++i) {
      record_copy_source(program, all.view(kept), i, vectors_[i], 0);
    }
    level_->record_completion(program, all);
  });
  return all;
}

} // namespace halograph::detail
