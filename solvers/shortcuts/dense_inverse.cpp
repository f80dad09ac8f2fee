#include "solvers/shortcuts/dense_inverse.hpp"

#include "graph/context/new_buffer.hpp"
#include "graph/program/run_once.hpp"
#include "graph/util/text.hpp"
#include "operators/blas/combine.hpp"

#include <halograph/operators/blas.hpp>
#include <halograph/operators/reductions.hpp>
#include <halograph/operators/vector_io.hpp>

namespace halograph::detail {
namespace {

Buffer matrix_for(const LinearOperator& a) {
  const auto bytes =
      static_cast<std::size_t>(rows_of(a) * rows_of(a) * complex_bytes(a.shape().precision));
  return new_buffer(a.lattice().context(), bytes);
}

} // namespace

std::int64_t most_direct_rows(const Context& context) {
  return context.backend() == Backend::cuda ? 16384 : 8192;
}

void require_direct(const Context& context, std::int64_t rows) {
  require(rows <= most_direct_rows(context), "too large: a direct solve is limited to ",
          most_direct_rows(context), " rows on this backend, and the system has ", rows);
}

void DenseInverse::keep() {
  const Context& context = a().lattice().context();
  require_direct(context, rows_of(a()));
  require(a().shape().n % 2 == 0, "a direct solve needs an even n");
  if (volume(a().lattice().grid()) > 1) {
    agglomeration_.emplace(a().lattice());
  }
  const auto rows = static_cast<int>(rows_of(a()));
  const Buffer pivots = new_buffer(context, rows * sizeof(std::int32_t));
  matrix_ = {matrix_for(a()), pivots, rows, a().shape().precision};
  outdate();
}

void DenseInverse::recompute() {
  if (!matrix_) {
    return;
  }
  const Context& context = a().lattice().context();
  assemble(*matrix_);
  const Buffer room = context.backend() == Backend::cuda ? matrix_for(a()) : Buffer();
  context.collectively([&] {
    run_once(context, [&](Program& program) { program.add(factor_codelet(*matrix_, room)); });
  });
  if (is_accurate(*matrix_) != exists_) {
    exists_ = !exists_;
    revise();
  }
}

Vector DenseInverse::whole_for(const Vector& v) const {
  return agglomeration_ ? Vector(agglomeration_->whole(), v.shape()) : v;
}

void DenseInverse::assemble(const DenseMatrix& matrix) const {
  VectorShape shape = a().shape();
  shape.sources = std::min(matrix.rows, 96);
  const Vector units(a().lattice(), shape);
  const Vector columns(a().lattice(), shape);
  const Vector whole_units = whole_for(units);
  const Vector whole_columns = whole_for(columns);
  run_once(a().lattice().context(), [&](Program& program) {
    for (int first = 0; first < matrix.rows; first += shape.sources) {
      program.add(unit_vectors_codelet(arrays_of(whole_units, 0), first));
      if (agglomeration_) {
        agglomeration_->record_scatter(program, units, whole_units);
      }
      a().record(program, columns, units);
      if (agglomeration_) {
        agglomeration_->record_gather(program, whole_columns, columns);
      }
      program.add(store_columns_codelet(matrix, first, arrays_of(whole_columns, 0)));
    }
  });
}

// A solve reduces the error by the spectral radius of 1 - A^-1 A, which is about the condition
// number times the precision. One mode of many is enough to spoil it, so this takes a power.
bool DenseInverse::is_accurate(const DenseMatrix& matrix) const {
  const VectorBlock vectors(a().lattice(), a().shape(), 3);
  const Vector error = vectors[0];
  fill(error, Source::random(0));
  double size = norm(error);
  for (int power = 0; power < 3; ++power) {
    scale(size > 0 && std::isfinite(size) ? 1 / size : 1, error);
    run_once(a().lattice().context(), [&](Program& program) {
      a().record(program, vectors[1], error);
      record_solve(program, matrix, vectors[2], vectors[1]);
      record_axpy(program, -1, vectors[2], error);
    });
    size = norm(error);
  }
  return !on_any_rank(a().lattice(), !(size < 0.1));
}

void DenseInverse::record_solve(Program& program, const DenseMatrix& matrix, const Vector& x,
                                const Vector& b) const {
  const Vector source = whole_for(b);
  const Vector solution = whole_for(x);
  if (agglomeration_) {
    agglomeration_->record_gather(program, source, b);
  }
  program.add(dense_solve_codelet(matrix, arrays_of(solution, 0), arrays_of(source, 0)));
  if (agglomeration_) {
    agglomeration_->record_scatter(program, x, solution);
  }
}

void DenseInverse::record(Program& program, const Vector& x, const Vector& b,
                          const Script::Step& otherwise) {
  record_revisable(program, [=, this](Program& into) {
    if (matrix_ && exists_) {
      record_solve(into, *matrix_, x, b);
    } else {
      otherwise(into);
    }
  });
}

} // namespace halograph::detail
