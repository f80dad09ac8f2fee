#include <halograph/operators/blas.hpp>

#include "fields/lattice_state.hpp"
#include "graph/program_state.hpp"
#include "operators/combine.hpp"

namespace halograph {
namespace detail {

void require_scalars(const char* argument, const Buffer& buffer, std::size_t count) {
  require(buffer.size() == count * sizeof(Scalar), argument, " has ", buffer.size(),
          " bytes, but must hold ", count, " std::complex<double>");
  require(Region::of(buffer).begin % sizeof(Scalar) == 0, argument,
          " must start at a multiple of 16 bytes");
}

void require_apart(const char* argument, std::span<const Vector> written,
                   std::span<const Vector> others) {
  for (std::size_t j = 0; j < written.size(); ++j) {
    const auto shares = [&](const Vector& other) { return overlap(written[j], other); };
    require(std::ranges::none_of(others, shares) && std::ranges::none_of(written.first(j), shares),
            argument, "[", j, "] shares its values with another vector of the call");
  }
}

void record_clear(Program& program, const Buffer& buffer) {
  const Arrays all{buffer, Precision::f32};
  program.add(combine_codelet({&all, 1}, {.factor = {}}, {}, {}));
}

} // namespace detail
namespace {

using detail::Weights;
using Vectors = std::span<const Vector>;

Weights weights_of(const Coefficient& a) {
  return {{a.factor().real(), a.factor().imag()}, a.buffer()};
}

void require_alike(Vectors x, Vectors y) {
  VectorShape shape = y[0].shape();
  for (const Vector& vector : y) {
    detail::require_shape("y", vector, y[0].lattice(), shape);
  }
  for (const Vector& vector : x) {
    shape.precision = x[0].shape().precision;
    detail::require_shape("x", vector, y[0].lattice(), shape);
  }
}

void record_combine(Program& program, Vectors y, const Weights& keep, Vectors x, const Weights& a,
                    int pitch = 1) {
  require_alike(x, y);
  for (std::size_t i = 0; i < y[0].buffers().size(); ++i) {
    program.add(
        detail::combine_codelet(detail::list_of(y, i), keep, detail::list_of(x, i), a, pitch));
  }
}

template <class Record, class... Arguments>
void at_once(const Vector& any, Record record, const Arguments&... arguments) {
  detail::run_once(any.lattice().context(),
                   [&](Program& program) { record(program, arguments...); });
}

} // namespace

Coefficient::Coefficient(Buffer buffer, std::complex<double> factor)
    : factor_(factor), buffer_(std::move(buffer)) {
  detail::require_scalars("a coefficient's buffer", buffer_, 1);
}

void record_zero(Program& program, const Vector& x) {
  record_scale(program, 0, x);
}

void record_copy(Program& program, const Vector& to, const Vector& from) {
  record_axpby(program, 1, from, 0, to);
}

void record_scale(Program& program, const Coefficient& a, const Vector& x) {
  record_combine(program, {&x, 1}, weights_of(a), {}, {});
}

void record_axpy(Program& program, const Coefficient& a, const Vector& x, const Vector& y) {
  record_axpby(program, a, x, 1, y);
}

void record_axpby(Program& program, const Coefficient& a, const Vector& x, const Coefficient& b,
                  const Vector& y) {
  record_combine(program, {&y, 1}, weights_of(b), {&x, 1}, weights_of(a));
}

void record_block_axpy(Program& program, const Buffer& a, Vectors x, Vectors y,
                       std::complex<double> factor) {
  detail::require_scalars("a", a, x.size() * y.size());
  if (x.empty() || y.empty()) {
    return;
  }
  require_alike(x, y);
  detail::require_apart("y", y, x);
  for (std::size_t j = 0; j < y.size(); j += detail::max_combine_outputs) {
    const Vectors columns = y.subspan(j, std::min(y.size() - j, detail::max_combine_outputs));
    for (std::size_t i = 0; i < x.size(); i += detail::max_combine_terms) {
      const Vectors rows = x.subspan(i, std::min(x.size() - i, detail::max_combine_terms));
      const Buffer tile =
          detail::scalars_in(a, i * y.size() + j, (rows.size() - 1) * y.size() + columns.size());
      record_combine(program, columns, {}, rows, {{factor.real(), factor.imag()}, tile},
                     static_cast<int>(y.size()));
    }
  }
}

void zero(const Vector& x) {
  at_once(x, record_zero, x);
}

void copy(const Vector& to, const Vector& from) {
  at_once(to, record_copy, to, from);
}

void scale(const Coefficient& a, const Vector& x) {
  at_once(x, record_scale, a, x);
}

void axpy(const Coefficient& a, const Vector& x, const Vector& y) {
  at_once(y, record_axpy, a, x, y);
}

void axpby(const Coefficient& a, const Vector& x, const Coefficient& b, const Vector& y) {
  at_once(y, record_axpby, a, x, b, y);
}

void block_axpy(std::span<const std::complex<double>> a, Vectors x, Vectors y) {
  detail::require(a.size() == x.size() * y.size(), "a has ", a.size(), " numbers, but must have ",
                  x.size(), " x ", y.size());
  if (a.empty()) {
    return;
  }
  const Buffer matrix = detail::Internals::of(y[0].lattice()).scratch("matrix", a.size_bytes());
  matrix.write(a);
  at_once(y[0], record_block_axpy, matrix, x, y, 1);
}

} // namespace halograph
