#include <halograph/operators/blas.hpp>

#include "fields/geometry/domains.hpp"
#include "graph/context/storage.hpp"
#include "graph/program/run_once.hpp"
#include "graph/util/text.hpp"
#include "operators/blas/combine.hpp"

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

/// From the `count` numbers of one source to the next, in a buffer that may have one set for all.
int source_pitch(const char* argument, const Buffer& buffer, std::size_t count, const Vector& y) {
  const bool shared = buffer.size() == count * sizeof(detail::Scalar);
  detail::require_scalars(argument, buffer,
                          shared ? count : count * static_cast<std::size_t>(y.shape().sources));
  return shared ? 0 : static_cast<int>(count);
}

Weights weights_of(const Coefficient& a, const Vector& y) {
  return {{a.factor().real(), a.factor().imag()},
          a.buffer(),
          a.buffer() ? source_pitch("a coefficient's buffer", a.buffer(), 1, y) : 0};
}

/// The even or the odd part of one source in one domain; the first is all, for a single parity.
detail::Arrays part_of(const Vector& vector, int source, std::size_t domain, bool second) {
  const detail::Arrays all = detail::arrays_of(vector, domain);
  const detail::Stack stack = stack_of(all);
  const auto bytes = [&](std::int64_t pairs) {
    return static_cast<std::size_t>(pairs * 2 * complex_bytes(all.precision));
  };
  const std::int64_t length = second ? stack.length - stack.even : stack.even;
  return {all.buffer.slice(bytes((second ? stack.sources * stack.even : 0) + source * length),
                           bytes(length)),
          all.precision};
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
  detail::start_once(any.lattice().context(),
                     [&](Program& program) { record(program, arguments...); });
}

} // namespace

Coefficient::Coefficient(Buffer buffer, std::complex<double> factor)
    : factor_(factor), buffer_(std::move(buffer)) {
  detail::require_scalars("a coefficient's buffer", buffer_,
                          std::max<std::size_t>(1, buffer_.size() / sizeof(detail::Scalar)));
}

void record_zero(Program& program, const Vector& x) {
  record_scale(program, 0, x);
}

void record_copy(Program& program, const Vector& to, const Vector& from) {
  record_axpby(program, 1, from, 0, to);
}

void record_copy_source(Program& program, const Vector& to, int to_source, const Vector& from,
                        int from_source) {
  const VectorShape& has = from.shape();
  detail::require_shape("from", from, to.lattice(),
                        {to.shape().n, has.precision, to.shape().parity, has.sources});
  detail::require_source("to_source", to_source, to.shape());
  detail::require_source("from_source", from_source, has);
  for (std::size_t i = 0; i < to.buffers().size(); ++i) {
    for (const bool second : {false, true}) {
      if (const std::array y{part_of(to, to_source, i, second)}; y[0].buffer.size() > 0) {
        program.add(detail::combine_codelet(y, {.factor = {}},
                                            std::array{part_of(from, from_source, i, second)}, {}));
      }
    }
  }
}

void record_scale(Program& program, const Coefficient& a, const Vector& x) {
  record_combine(program, {&x, 1}, weights_of(a, x), {}, {});
}

void record_axpy(Program& program, const Coefficient& a, const Vector& x, const Vector& y) {
  record_axpby(program, a, x, 1, y);
}

void record_axpby(Program& program, const Coefficient& a, const Vector& x, const Coefficient& b,
                  const Vector& y) {
  record_combine(program, {&y, 1}, weights_of(b, y), {&x, 1}, weights_of(a, y));
}

void record_chiral_sign(Program& program, const Vector& out, const Vector& in) {
  const VectorShape& shape = in.shape();
  detail::require_shape("out", out, in.lattice(), shape);
  detail::require(shape.n % 2 == 0, "a vector with n = ", shape.n, " has no chiralities");
  for (std::size_t i = 0; i < in.buffers().size(); ++i) {
    program.add(
        detail::chiral_sign_codelet(out.buffers()[i], in.buffers()[i], shape.n, shape.precision));
  }
}

void record_block_axpy(Program& program, const Buffer& a, Vectors x, Vectors y,
                       std::complex<double> factor) {
  const std::size_t entries = x.size() * y.size();
  if (entries == 0) {
    detail::require_scalars("a", a, 0);
    return;
  }
  const int pitch = source_pitch("a", a, entries, y[0]);
  require_alike(x, y);
  detail::require_apart("y", y, x);
  for (std::size_t j = 0; j < y.size(); j += detail::max_combine_outputs) {
    const Vectors columns = y.subspan(j, std::min(y.size() - j, detail::max_combine_outputs));
    for (std::size_t i = 0; i < x.size(); i += detail::max_combine_terms) {
      const Vectors rows = x.subspan(i, std::min(x.size() - i, detail::max_combine_terms));
      const std::size_t skipped = (i * y.size() + j) * sizeof(detail::Scalar);
      const Buffer tile = a.slice(skipped, a.size() - skipped);
      record_combine(program, columns, {}, rows, {{factor.real(), factor.imag()}, tile, pitch},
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

void copy_source(const Vector& to, int to_source, const Vector& from, int from_source) {
  at_once(to, record_copy_source, to, to_source, from, from_source);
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

void chiral_sign(const Vector& out, const Vector& in) {
  at_once(out, record_chiral_sign, out, in);
}

void block_axpy(std::span<const std::complex<double>> a, Vectors x, Vectors y) {
  const std::size_t entries = x.size() * y.size();
  const auto sources = static_cast<std::size_t>(y.empty() ? 1 : y[0].shape().sources);
  detail::require(a.size() == entries || a.size() == entries * sources, "a has ", a.size(),
                  " numbers, but must have ", x.size(), " x ", y.size(),
                  sources > 1 ? ", once or for each source" : "");
  if (a.empty()) {
    return;
  }
  const Buffer matrix = detail::scratch_of(y[0].lattice(), "matrix", a.size_bytes());
  matrix.write(a);
  at_once(y[0], record_block_axpy, matrix, x, y, 1);
}

} // namespace halograph
