#include "solvers/krylov/krylov_scalars.hpp"

#include "fields/geometry/domains.hpp"
#include "graph/context/storage.hpp"

namespace halograph::detail {
namespace {

SolveStatus status_of(Outcome outcome) {
  switch (outcome) {
  case Outcome::converged: return SolveStatus::converged;
  case Outcome::completed: return SolveStatus::completed;
  case Outcome::iteration_limit: return SolveStatus::iteration_limit;
  case Outcome::stagnated: return SolveStatus::stagnated;
  case Outcome::breakdown: return SolveStatus::breakdown;
  case Outcome::not_finite: return SolveStatus::not_finite;
  case Outcome::singular: return SolveStatus::singular;
  case Outcome::underflow: return SolveStatus::underflow;
  default: throw InvalidArgument("there is no report, because no solve has ended");
  }
}

} // namespace

KrylovScalars::KrylovScalars(Lattice lattice, Scope scope, int sources,
                             const KrylovSettings& settings, const MethodScalars& method,
                             bool can_stop)
    : lattice_(std::move(lattice)), scope_(scope), sources_(sources), settings_(settings) {
  const Context& context = lattice_.context();
  const std::size_t sets = scope == Scope::domain ? domains_of(lattice_).size() : 1;
  const auto count = static_cast<std::size_t>(sources);
  settings_.history =
      std::min({settings.max_iterations, 1 << 16, (1 << 20) / static_cast<int>(sets) / sources}) +
      1;
  const std::size_t history_bytes =
      divide_up(static_cast<std::size_t>(settings_.history), 2UL) * 2 * sizeof(double);
  const std::size_t method_bytes =
      method.initial.size() + static_cast<std::size_t>(method.table_size) * sizeof(Scalar);
  settings_.method_bytes = static_cast<int>(method_bytes);
  const std::size_t state_bytes = count * (sizeof(KrylovState) + method_bytes + history_bytes);
  const std::size_t summary_bytes = count * (sizeof(SolveSummary) + history_bytes);
  context.collectively([&] {
    states_ = Buffer(context, sets * state_bytes);
    // A program that has the states keeps these alive too, and with them the request for a stop.
    const Buffer summaries(context, sets * summary_bytes + sizeof(std::int32_t), Memory::host);
    stop_ = summaries.slice(sets * summary_bytes, sizeof(std::int32_t));
    for (std::size_t i = 0; i < sets; ++i) {
      sets_.push_back({states_.slice(i * state_bytes, state_bytes),
                       summaries.slice(i * summary_bytes, summary_bytes)});
    }
  });
  settings_.stop = can_stop ? address_of<std::int32_t>(stop_) : nullptr;
  settings_.shares_sums = scope == Scope::global && context.size() > 1;
  set_tolerance(settings.tolerance);
  write_states(sizeof(KrylovState), method.initial);
  write_summaries(Outcome::running, 0);
}

Buffer KrylovScalars::part_of(const Buffer& all, std::int64_t source) const {
  const std::size_t bytes = all.size() / static_cast<std::size_t>(sources_);
  return all.slice(bytes * static_cast<std::size_t>(source), bytes);
}

void KrylovScalars::write_summaries(Outcome outcome, double residual) const {
  const SolveSummary summary{.residual = residual, .iterations = 0, .outcome = outcome};
  for (const ScalarBuffers& set : sets_) {
    for (int source = 0; source < sources_; ++source) {
      const Buffer outbox = part_of(set.outbox, source);
      outbox.write(std::span(&summary, 1));
      outbox.slice(sizeof(SolveSummary), sizeof(double)).write(std::span(&residual, 1));
    }
  }
}

void KrylovScalars::set_tolerance(double tolerance) {
  settings_.tolerance = settings_.fixed ? 0 : tolerance;
  write_states(0, std::as_bytes(std::span(&settings_, 1)));
}

void KrylovScalars::write_states(std::size_t offset, std::span<const std::byte> bytes) const {
  for (const ScalarBuffers& set : sets_) {
    for (int source = 0; source < sources_; ++source) {
      part_of(set.state, source).slice(offset, bytes.size()).write(bytes);
    }
  }
}

void KrylovScalars::record_dots(Program& program, const BlockDotKernels& kernels,
                                const std::vector<VectorBlock>& x,
                                const std::vector<VectorBlock>& y, bool hermitian,
                                const ReductionTarget& target) const {
  const int columns = count_of(list_of(y, 0));
  record_reduction(program, lattice_, count_of(list_of(x, 0)) * columns, sources_, target,
                   [&](std::size_t i, const ReductionBuffers& buffers) {
                     add_block_dot(program, lattice_, i, kernels,
                                   {.x = list_of(x, i),
                                    .y = list_of(y, i),
                                    .copies = {},
                                    .place = {.pitch = columns, .hermitian = hermitian}},
                                   buffers);
                   });
}

void KrylovScalars::axpby(Program& program, std::size_t offset, const Vector& x, double keep,
                          const Vector& y) const {
  for (std::size_t i = 0; i < y.buffers().size(); ++i) {
    program.add(combine_codelet(
        std::array{arrays_of(y, i)}, {.factor = {keep, 0}}, std::array{arrays_of(x, i)},
        {.values = state(i).slice(offset, state(i).size() - offset),
         .source_pitch = static_cast<int>(part_of(state(i), 0).size() / sizeof(Scalar))}));
  }
}

void KrylovScalars::repeat_while(Program& program, std::size_t offset,
                                 const std::function<void()>& body, int unroll) const {
  const std::size_t count = sets_.size() * static_cast<std::size_t>(sources_);
  if (count == 1) {
    program.repeat_while(states_.slice(offset, sizeof(std::int32_t)), body, unroll);
    return;
  }
  const Buffer any(lattice_.context(), sizeof(std::int32_t));
  const Codelet gather = team_codelet("reduce", {{any, Mode::write}, {states_, Mode::read}}, {},
                                      [any, offset, states = states_, count](const Operands& at) {
                                        return AnyFlag{.count = static_cast<int>(count),
                                                       .stride = states.size() / count,
                                                       .first = at.get<std::byte>(states) + offset,
                                                       .any = at.get<std::int32_t>(any)};
                                      });
  program.add(gather);
  program.repeat_while(
      any,
      [&] {
        body();
        program.add(gather);
      },
      unroll);
}

std::pair<int, SolveReport> KrylovScalars::report(Range sources) const {
  Buffer worst;
  int its_source = 0;
  SolveSummary summary{};
  for (const ScalarBuffers& set : sets_) {
    for (std::int64_t source = sources.begin; source < sources.end; ++source) {
      SolveSummary its{};
      part_of(set.outbox, source).read(std::span(&its, 1));
      if (!worst ||
          std::pair(its.outcome, its.residual) > std::pair(summary.outcome, summary.residual)) {
        worst = part_of(set.outbox, source);
        its_source = static_cast<int>(source);
        summary = its;
      }
    }
  }
  SolveReport report{status_of(summary.outcome), summary.iterations, summary.residual};
  report.history.resize(
      static_cast<std::size_t>(std::min(summary.iterations, settings_.history - 1)) + 1);
  worst.slice(sizeof(SolveSummary), report.history.size() * sizeof(double))
      .read(std::span(report.history));
  return {its_source, std::move(report)};
}

SolveProgress KrylovScalars::glance() const {
  SolveProgress progress;
  for (int source = 0; source < sources_; ++source) {
    const auto& summary =
        *address_of<const volatile SolveSummary>(part_of(sets_[0].outbox, source));
    if (summary.outcome == Outcome::running) { // else the last solve's, or the end of this one
      progress = {std::max(progress.iterations, int{summary.iterations}),
                  std::max(progress.residual, double{summary.residual})};
    }
  }
  return progress;
}

void KrylovScalars::stop() const {
  *address_of<volatile std::int32_t>(stop_) = 1;
}

void KrylovScalars::resume() const {
  constexpr std::array<std::byte, sizeof(std::int32_t)> zeros{};
  stop_.write(std::span(zeros));
  write_states(offsetof(KrylovState, stopping), std::span(zeros).first<sizeof(bool)>());
}

std::function<Codelet(const Buffer&)> KrylovScalars::spoiler() const {
  if (settings_.stop == nullptr || !shares_sums()) {
    return {};
  }
  return [states = states_, sources = sources_](const Buffer& sums) {
    return team_codelet(
        "reduce", {{sums, Mode::read_write}, {states, Mode::read}}, {.items = sources},
        [=](const Operands& at) {
          return SpoilSums{.states = bound(ScalarBuffers{states, {}}, sources, at),
                           .sums = at.get<Scalar>(sums),
                           .sums_each = static_cast<int>(sums.size() / sizeof(Scalar)) / sources};
        });
  };
}

} // namespace halograph::detail
