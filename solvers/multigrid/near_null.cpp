#include "solvers/multigrid/near_null.hpp"

#include "fields/geometry/divisor.hpp"
#include "fields/storage/vector_block.hpp"
#include "graph/program/run_once.hpp"
#include "solvers/krylov/methods.hpp"

#include <halograph/operators/blas.hpp>
#include <halograph/operators/reductions.hpp>
#include <halograph/operators/vector_io.hpp>

namespace halograph::detail {

NearNullVectors::NearNullVectors(const Level& level, int count, std::uint32_t seed)
    : level_(&level), next_seed_(seed << 16) {
  const VectorBlock block(level.lattice(), level.shape(1), count);
  for (int i = 0; i < count; ++i) {
    fill(vectors_.emplace_back(block[i]), Source::random(next_seed_++));
  }
}

void NearNullVectors::inherit(const Vector& above, const Transfer& transfer) {
  VectorShape shape = transfer.coarse_shape();
  shape.sources = above.shape().sources;
  const Vector restricted(level_->lattice(), shape);
  transfer.restrict_to(restricted, above);
  for (int i = 0; i < std::min(shape.sources, static_cast<int>(vectors_.size())); ++i) {
    copy_source(vectors_[i], 0, restricted.view(vectors_[i].shape().parity), i);
  }
}

void NearNullVectors::relax() {
  // A round may shrink a vector by 1e-7, so only a few go by before it is normalised.
  constexpr int steps = 7;
  constexpr int rounds = 3;
  constexpr int sweeps = 2;
  in_batches(sweeps, rounds, [&](Program& program, const Vector& batch) {
    const Vector zeros(batch.lattice(), batch.shape());
    record_smoothing(program, level_->a(), steps, batch, zeros,
                     Vector(batch.lattice(), batch.shape()));
  });
}

void NearNullVectors::iterate(const LinearOperator& inverse) {
  in_batches(1, 1, [&](Program& program, const Vector& batch) {
    const Vector image(batch.lattice(), batch.shape());
    inverse.record(program, image, batch);
    record_copy(program, batch, image);
  });
}

void NearNullVectors::in_batches(int sweeps, int rounds,
                                 const std::function<void(Program&, const Vector&)>& record) {
  const auto count = static_cast<int>(vectors_.size());
  const int size = largest_divisor(count, 12);
  const Vector batch(level_->lattice(), level_->shape(size));
  Program program(level_->lattice().context());
  record(program, batch);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (int first = 0; first < count; first += size) {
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
    orthonormalise();
  }
}

void NearNullVectors::orthonormalise() {
  for (std::size_t i = 0; i < vectors_.size(); ++i) {
    const std::span earlier(vectors_.data(), i);
    if (i > 0) {
      std::vector<std::complex<double>> along = block_dot(earlier, {&vectors_[i], 1});
      std::ranges::transform(along, along.begin(), std::negate{});
      block_axpy(along, earlier, {&vectors_[i], 1});
    }
    if (const double size = norm(vectors_[i]); size > 1e-30) {
      scale(1 / size, vectors_[i]);
    } else { // A is so near a multiple of 1 that any vector will do
      fill(vectors_[i], Source::random(next_seed_++));
      scale(1 / norm(vectors_[i]), vectors_[i]);
    }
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
