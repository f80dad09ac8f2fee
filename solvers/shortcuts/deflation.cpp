// Deflation as in GCRO (de Sturler, J. Comput. Appl. Math. 67, 15, 1996). With C = A U orthonormal
// and Q = 1 - C C^+, a run for A x = r becomes
//
//     Q A y = Q r,  x = y + U C^+ (r - A y)
//
// Its residual is that of x, and the least that any part in U can leave. So a poor U does no harm,
// and one that was found for another mass needs only a new C.

#include "solvers/shortcuts/deflation.hpp"

#include "codelets/krylov/add_modes.hpp"
#include "graph/context/new_buffer.hpp"
#include "graph/program/run_once.hpp"
#include "graph/util/text.hpp"
#include "solvers/krylov/methods.hpp"

#include <halograph/operators/blas.hpp>

namespace halograph::detail {
namespace {

/// A vector's sources one by one: in place, or as a copy if its two parities keep them apart.
VectorBlock record_sources(Program& program, const Vector& v) {
  VectorShape one = v.shape();
  const int count = std::exchange(one.sources, 1);
  if (one.parity != Parity::both || count == 1) {
    return VectorBlock::within(v, one);
  }
  const VectorBlock each(v.lattice(), one, count);
  for (int i = 0; i < count; ++i) {
    record_copy_source(program, each[i], 0, v, i);
  }
  return each;
}

/// Room for C^+ v. Collective.
Buffer new_weights(const Vector& v) {
  const auto sources = static_cast<std::size_t>(v.shape().sources);
  return new_buffer(v.lattice().context(), sizeof(Scalar) * Deflation::max_size * sources);
}

/// v += sign modes weights
void record_sum(Program& program, const Vector& v, int sign, const VectorBlock& modes,
                const Buffer& weights) {
  for (std::size_t i = 0; i < v.buffers().size(); ++i) {
    program.add(krylov::add_modes_codelet(arrays_of(v, i), sign, arrays_of(modes, i), weights));
  }
}

} // namespace

Deflation::Deflation(const HeldOperator& of)
    : Follower(of), u_(a().lattice(), a().shape(), 0), c_(u_) {}

void Deflation::validate(int count, std::int64_t rows) {
  require(count >= 0 && count <= most_for(rows), "deflate is ", count, ", but must be from 0 to ",
          most_for(rows));
}

void Deflation::keep(int count) {
  kept_ = count;
  links_seen_.reset();
  outdate();
}

void Deflation::adopt(const VectorBlock& modes) {
  u_ = modes;
  c_ = VectorBlock(a().lattice(), a().shape(), modes.count());
  outdate();
  revise();
}

void Deflation::adapt(int count, const RoughInverse& preconditioner) {
  const bool stays = std::exchange(adapted_, count) == count; // and so need no new capture
  const int errors = stays ? size() - count : 0;
  improve(count, count + errors, preconditioner);
  const std::vector<Vector> images = c_.range(0, count).vectors();
  orthonormalise_images(a(), u_.range(0, count).vectors(), images);
  const std::vector<Vector> more = worst_corrections(
      a(), preconditioner, images, errors, stays ? errors : most_for(rows_of(a())) - count);
  resize(count + static_cast<int>(more.size()));
  for (int i = 0; i < std::ssize(more); ++i) {
    copy(u_[count + i], more[i]);
  }
  catch_up();
}

void Deflation::improve(int count, int room, const RoughInverse& inverse) {
  const bool is_cold = count > size();
  outdate();
  resize(room);
  improve_low_modes(a(), inverse, u_.range(0, count).vectors(), c_.range(0, count).vectors(),
                    is_cold);
}

void Deflation::resize(int count) {
  if (count == size()) {
    return;
  }
  const VectorBlock u(a().lattice(), a().shape(), count);
  c_ = VectorBlock(a().lattice(), a().shape(), count);
  for (int i = 0; i < std::min(count, size()); ++i) {
    copy(u[i], u_[i]);
  }
  u_ = u;
  revise();
}

void Deflation::recompute() {
  if (kept_ > 0 && links_seen_ != changes().links) {
    // One cycle of GCR, which leaves the modes that the runs are slow on. A better inverse would
    // favour no side of the origin, and so leave more mixtures.
    improve(kept_, kept_, [&](Program& program, const Vector& x, const Vector& b) {
      record_rough_solve(program, a(),
                         {.tolerance = 0.01, .max_iterations = 16, .sources = x.shape().sources}, x,
                         b);
    });
    links_seen_ = changes().links;
  }
  if (size() > 0) {
    start_once(a().lattice().context(), [&](Program& program) {
      for (const Vector& mode : u_.vectors()) {
        held().record_confine(program, mode);
      }
    });
    orthonormalise_images(a(), u_.vectors(), c_.vectors());
  }
  if (kept_ > 0) { // which is for runs with no preconditioner, or a weak one
    drop_mixtures(u_.vectors(), c_.vectors());
  }
}

void Deflation::record_weights(Program& program, const Buffer& weights, const Vector& v) const {
  const VectorBlock sources = record_sources(program, v);
  const int count = size() * sources.count();
  record_reduction(program, v.lattice(), count, 1,
                   {.totals = scalars_in(weights, 0, static_cast<std::size_t>(count))},
                   [&](std::size_t i, const ReductionBuffers& buffers) {
                     add_block_dot(program, v.lattice(), i, block_dot_kernels<AllRows>(),
                                   {.x = {arrays_of(c_, i)},
                                    .y = {arrays_of(sources, i)},
                                    .copies = {},
                                    .place = {.pitch = sources.count()}},
                                   buffers);
                   });
}

void Deflation::record_projection(Program& program, const Vector& v) {
  record_revisable(program, [this, v](Program& into) {
    if (size() > 0) {
      const Buffer weights = new_weights(v);
      record_weights(into, weights, v);
      record_sum(into, v, -1, c_, weights);
    }
  });
}

void Deflation::record(const Run& run, void (*method)(const Run&)) {
  const Buffer of_r = new_weights(run.r);
  record_revisable(run.program, [this, of_r, r = run.r](Program& into) {
    if (size() > 0) {
      record_weights(into, of_r, r);
      record_sum(into, r, -1, c_, of_r);
    }
  });
  Run deflated = run;
  deflated.deflation = this;
  method(deflated);
  record_revisable(run.program, [this, of_r, x = run.x, image = run.r](Program& into) {
    if (size() > 0) {
      const Buffer of_image = new_weights(image);
      a().record(into, image, x);
      record_weights(into, of_image, image);
      into.add(combine_codelet(std::array{Arrays{of_r}}, {}, std::array{Arrays{of_image}},
                               {.factor = {-1, 0}}));
      record_sum(into, x, 1, u_, of_r);
    }
  });
}

} // namespace halograph::detail
