#include <halograph/operators/blas.hpp>

#include "fields/lattice_state.hpp"
#include "graph/program_state.hpp"
#include "operators/block_blas.hpp"

#include <cmath>

namespace halograph {
namespace {

void require_scalar(const char* argument, const Buffer& buffer) {
  detail::require(buffer.size() == detail::scalar_bytes, argument, " has ", buffer.size(),
                  " bytes, but must hold one std::complex<double>");
}

} // namespace

std::complex<double> dot(const Vector& x, const Vector& y) {
  const Buffer result = detail::Internals::of(x.lattice()).scratch("dot", detail::scalar_bytes);
  detail::run_once(x.lattice().context(),
                   [&](Program& program) { record_dot(program, result, x, y); });
  std::complex<double> value;
  result.read(std::span(&value, 1));
  return value;
}

double norm(const Vector& x) {
  return std::sqrt(dot(x, x).real());
}

void axpy(std::complex<double> a, const Vector& x, const Vector& y) {
  detail::run_once(y.lattice().context(), [&](Program& program) {
    detail::record_combine(program, y, y, {.factor = {a.real(), a.imag()}}, x);
  });
}

void copy(const Vector& to, const Vector& from) {
  detail::scaled_copy(to, 1, from);
}

void record_dot(Program& program, const Buffer& result, const Vector& x, const Vector& y) {
  require_scalar("result", result);
  detail::record_dots(program, result, {{x, y}});
}

void record_axpy(Program& program, const Buffer& a, const Vector& x, const Vector& y) {
  require_scalar("a", a);
  detail::record_combine(program, y, y, {.coefficients = a}, x);
}

} // namespace halograph
