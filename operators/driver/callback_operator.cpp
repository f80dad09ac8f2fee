#include <halograph/operators/callback_operator.hpp>

#include "fields/storage/vector_block.hpp"
#include "graph/program/recorder.hpp"
#include "graph/util/text.hpp"

#include <halograph/operators/blas.hpp>

#include <exception>

namespace halograph {
namespace {

/// `step` may communicate.
void fail_together(const Context& context, const std::function<void()>& step) {
  std::exception_ptr error;
  try {
    step();
  } catch (...) {
    error = std::current_exception();
  }
  context.collectively([&] {
    if (error) {
      std::rethrow_exception(error);
    }
  });
}

void record_call(Program& program, const LinearOperator& a,
                 const CallbackOperator::Function& function, const Vector& out, const Vector& in) {
  detail::require_shape("out", out, a.lattice(), a.shape());
  detail::require_shape("in", in, a.lattice(), a.shape());
  detail::require(!detail::overlap(out, in), "out shares its values with in");
  const auto with_values = [&](const Vector& vector) {
    return detail::storage_of(vector.buffers()[0]).is_slot() ? Vector(a.lattice(), a.shape())
                                                             : vector;
  };
  const Vector to = with_values(out);
  const Vector from = with_values(in);
  if (from.buffers() != in.buffers()) {
    record_copy(program, from, in);
  }
  detail::Recorder& recorder = detail::recorder_of(program);
  std::function<void()> call = std::bind_front(function, to, from);
  if (!recorder.domain_local()) { // where ranks take different numbers of steps
    call = std::bind_front(fail_together, a.lattice().context(), call);
  }
  recorder.add(detail::Callback{call});
  if (to.buffers() != out.buffers()) {
    record_copy(program, out, to);
  }
}

} // namespace

CallbackOperator::CallbackOperator(const Lattice& lattice, const VectorShape& shape,
                                   Function function, Function adjoint)
    : lattice_(lattice), shape_(shape), function_(std::move(function)),
      adjoint_(std::move(adjoint)) {
  lattice.context().collectively([&] {
    detail::validate(lattice, shape);
    detail::require(function_ != nullptr, "the operator's function is empty");
  });
}

void CallbackOperator::record(Program& program, const Vector& out, const Vector& in) const {
  record_call(program, *this, function_, out, in);
}

void CallbackOperator::record_adjoint(Program& program, const Vector& out, const Vector& in) const {
  detail::require(adjoint_ != nullptr, "this operator has no adjoint");
  record_call(program, *this, adjoint_, out, in);
}

} // namespace halograph
