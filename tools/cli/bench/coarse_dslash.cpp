#include "bench/bench.hpp"

#include <solvers.hpp>

#include <algorithm>
#include <cmath>

namespace halograph::cli {
namespace {

Timing time_operator(const Lattice& lattice, const BenchOperator& command) {
  CoarseOperator m(lattice, operator_options(command.common, command.n));
  const std::int64_t vector_bytes = volume(lattice.local_box().extents) * command.n *
                                    command.sources * complex_bytes(command.common.precision);
  const auto input = [](int source) { return reference::random_field(seed_of(3, source)); };
  const auto time = [&](const LinearOperator& a, std::int64_t traffic, const auto& exact) {
    const Vector in = random_vector(lattice, a.shape(), command.sources, 3);
    const Vector out(lattice, in.shape());
    const auto record = command.dagger ? &LinearOperator::record_adjoint : &LinearOperator::record;
    const double seconds = seconds_in_chain(std::bind_front(record, &a), in, out);
    Json report = describe(m, out.shape());
    report["fingerprint"] = fingerprint(out);
    return Timing{.report = report,
                  .text = summary(m, out.shape()),
                  .seconds = seconds,
                  .error = sampled_error(out, exact),
                  .bound = error_bound(m.options()),
                  .link_bytes = m.link_bytes(),
                  .traffic = traffic};
  };
  if (command.schur) {
    // No eigenvalue is above 1.93, so that a chain stays in range.
    const reference::Operator plain =
        make_hard(m, command.symmetric, command.symmetric ? 0.23 : 0.93);
    const SchurOperator schur(m);
    const bool once = command.sources == 1 && !command.dagger && schur.uses_symmetry();
    const std::int64_t matrices = m.link_bytes() / (m.is_symmetric() ? 5 : 9) * (once ? 5 : 8);
    Timing timing =
        time(schur, matrices + vector_bytes * 5 / 2, [&](int source, const Extents& site) {
          return reference::schur_at(plain, input(source), {.dagger = command.dagger}, site);
        });
    timing.report["uses_symmetry"] = once;
    const Stopwatch clock;
    m.set_twisted_mass(plain.twisted_mass);
    timing.report["refresh_seconds"] = clock.seconds();
    return timing;
  }
  const double amplitude = 1 / std::sqrt(6.0 * command.n); // keeps the norm, on average
  const reference::Operator plain = make_random(m, command.symmetric, amplitude, amplitude);
  Timing timing = time(m, m.link_bytes() + 2 * vector_bytes, [&](int source, const Extents& site) {
    return reference::apply_at(plain, input(source), input(source), {.dagger = command.dagger},
                               site);
  });
  timing.report["field_bytes"] = m.link_bytes() + 4 * vector_bytes;
  timing.report["peak_bytes"] = lattice.context().counters().peak_device_bytes;
  return timing;
}

} // namespace

ExitStatus run(const BenchOperator& command) {
  const Context context = open_context(command.common);
  const Lattice lattice(context, command.lattice, command.common.lattice);
  print_timing(context, command.common, time_operator(lattice, command));
  return success;
}

} // namespace halograph::cli
