#include "bench.hpp"

#include <solvers.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace halograph::cli {
namespace {

/// Times a recorded chain in which each output is the next input. `first_result` keeps the first.
double seconds_per_application(const LinearOperator& a, bool dagger, const Vector& start,
                               const Vector& first_result) {
  const Context& context = a.lattice().context();
  const std::array links{Vector(a.lattice(), start.shape()), Vector(a.lattice(), start.shape())};
  const auto record = dagger ? &LinearOperator::record_adjoint : &LinearOperator::record;
  const auto time_chain = [&](int length, int launches) {
    Program chain(context);
    (a.*record)(chain, first_result, start);
    for (int i = 1; i < length; ++i) {
      (a.*record)(chain, links[1 - i % 2], i == 1 ? first_result : links[i % 2]);
    }
    chain.launch();
    context.wait();
    return median_seconds(context, launches, [&] { chain.launch(); }) / length;
  };
  // A chain stays short enough that its values, which keep their size only roughly, stay in range.
  constexpr int longest_chain = 64;
  const int count = static_cast<int>(std::clamp(repeat_seconds / time_chain(2, 1), 4.0, 4096.0));
  const int length = std::min(count, longest_chain);
  return time_chain(length, count / length);
}

struct Timing {
  Json report;
  std::string text;
  double seconds;
  double error;
  double bound;
  std::int64_t link_bytes;
  std::int64_t traffic; ///< the bytes that one application must move on this rank
};

Timing time_operator(const Lattice& lattice, const BenchOperator& command) {
  CoarseOperator m(lattice, operator_options(command.common, command.n));
  const std::int64_t vector_bytes = volume(lattice.local_box().extents) * command.n *
                                    command.sources * complex_bytes(command.common.precision);
  const auto input = [](int source) { return reference::random_field(seed_of(3, source)); };
  const auto time = [&](const LinearOperator& a, std::int64_t traffic, const auto& exact) {
    const Vector in = random_vector(lattice, a.shape(), command.sources, 3);
    const Vector out(lattice, in.shape());
    const double seconds = seconds_per_application(a, command.dagger, in, out);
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

/// Of all devices, taking a rank's GPUs to be like its first. The operator is gone by now, so the
/// probe needs no memory of its own.
double read_bandwidth(const Context& context, std::int64_t link_bytes) {
  const std::vector<int>& ids = context.placement().gpus;
  const std::size_t gpus = std::max<std::size_t>(1, std::set(ids.begin(), ids.end()).size());
  const double one = measure_read_bandwidth(context, static_cast<std::size_t>(link_bytes) / gpus);
  return over_ranks(context, one * static_cast<double>(gpus), MPI_SUM);
}

} // namespace

ExitStatus run(const BenchOperator& command) {
  const Context context = open_context(command.common);
  const Lattice lattice(context, command.lattice, command.common.lattice);
  auto [report, text, seconds, error, bound, link_bytes, traffic] = time_operator(lattice, command);

  const double rate = static_cast<double>(traffic) * context.size() / seconds;
  report["microseconds"] = seconds * 1e6;
  report["error"] = error;
  report["gb_per_second"] = rate / 1e9;
  text += "\n" + rounded(seconds * 1e6) + " us an application, error " + rounded(error) + "\n" +
          rounded(rate / 1e9) + " GB/s";
  if (command.common.context.trace.empty()) { // which the probe would swamp
    const double ceiling = read_bandwidth(context, link_bytes);
    report["read_gb_per_second"] = ceiling / 1e9;
    report["share_of_read_bandwidth"] = rate / ceiling;
    text += ", which is " + rounded(100 * rate / ceiling) + "% of the " + rounded(ceiling / 1e9) +
            " GB/s measured for a plain read";
  }
  print(context, command.common, report, text);
  require_right(error, bound);
  return success;
}

} // namespace halograph::cli
