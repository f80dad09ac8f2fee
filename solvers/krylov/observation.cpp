#include "solvers/krylov/observation.hpp"

#include "graph/context/parts.hpp"
#include "graph/context/watchdog.hpp"
#include "graph/util/text.hpp"

namespace halograph::detail {

void throw_everywhere(const Context& context, const std::exception_ptr& error) {
  try {
    context.collectively([&] {
      if (error) {
        throw Error(concat("stopped by the progress callback of rank ", context.rank()));
      }
    });
  } catch (const Error&) {
    std::rethrow_exception(error ? error : std::current_exception());
  }
}

Observation::Observation(const Context& context, const KrylovScalars& scalars,
                         const std::function<void(const SolveProgress&)>& progress)
    : context_(&context), scalars_(&scalars) {
  if (!progress) {
    return;
  }
  context.wait(); // for loops that are not ours
  outer_ = watchdog_of(context).observe([&, shown = 0]() mutable {
    if (const SolveProgress now = scalars.glance(); now.iterations > shown && !thrown_) {
      shown = now.iterations;
      try {
        progress(now);
      } catch (...) {
        thrown_ = std::current_exception();
        scalars.stop();
      }
    }
  });
}

Observation::~Observation() {
  if (outer_) {
    watchdog_of(*context_).observe(std::move(*outer_));
  }
}

void Observation::conclude(SolveStatus status) {
  const std::exception_ptr thrown = std::exchange(thrown_, nullptr);
  if (thrown) {
    scalars_->resume();
  }
  if (scalars_->shares_sums() && status >= SolveStatus::not_finite) {
    throw_everywhere(*context_, thrown);
  }
  if (thrown) { // too late for the other ranks, if there are any
    std::rethrow_exception(thrown);
  }
}

} // namespace halograph::detail
