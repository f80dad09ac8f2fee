#include "session.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace halograph::cli {
namespace {

/// The median over repeats of the slowest rank's time for `launches` runs, until they have ended.
double median_seconds(const Context& context, Program& program, int launches) {
  std::array<double, 7> seconds{};
  for (double& taken : seconds) {
    over_ranks(0, MPI_MAX);
    const Stopwatch clock;
    for (int i = 0; i < launches; ++i) {
      program.launch();
    }
    context.wait();
    taken = over_ranks(clock.seconds(), MPI_MAX);
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

/// Times a recorded chain in which each output is the next input.
double seconds_per_application(const CoarseOperator& m, const ApplyOptions& options,
                               const Vector& start, const Vector& first_result) {
  const Context& context = m.lattice().context();
  const std::array links{Vector(m.lattice(), m.shape()), Vector(m.lattice(), m.shape())};
  const auto record_chain = [&](int length) {
    Program chain(context);
    m.record(chain, first_result, start, start, options);
    for (int i = 1; i < length; ++i) {
      const Vector& in = i == 1 ? first_result : links[i % 2];
      m.record(chain, links[1 - i % 2], in, in, options);
    }
    return chain;
  };
  // A repeat lasts some tens of milliseconds. A chain stays short enough that its values, which
  // keep their size only on average, stay in range.
  constexpr double repeat_seconds = 0.03;
  constexpr int longest_chain = 64;
  Program pair = record_chain(2);
  const double guess = median_seconds(context, pair, 1) / 2;
  const int count = static_cast<int>(std::clamp(repeat_seconds / guess, 4.0, 4096.0));
  const int length = std::min(count, longest_chain);
  const int launches = count / length;
  Program chain = record_chain(length);
  chain.launch();
  context.wait();
  return median_seconds(context, chain, launches) / (length * launches);
}

/// A few times the rounding error of the least precise part.
double error_bound(const CoarseOptions& options) {
  constexpr std::array bounds{1e-13, 1e-5, 5e-4, 3e-2};
  return bounds[static_cast<int>(std::max(options.links.value_or(options.precision),
                                          options.halo.value_or(options.precision)))];
}

} // namespace

ExitStatus run(const BenchApply& command) {
  const Context context(command.common.context);
  const Lattice lattice(context, command.lattice, command.common.lattice);
  Json report;
  std::string text;
  double error = 0;
  double bound = 0;
  double seconds = 0;
  std::int64_t link_bytes = 0;
  {
    CoarseOperator m(lattice, operator_options(command.common, command.n));
    const double amplitude = 1 / std::sqrt(6.0 * command.n); // keeps the norm, on average
    m.set_links(Source::random(1, amplitude), Source::random(2, amplitude));
    const Vector in(lattice, m.shape());
    const Vector out(lattice, m.shape());
    fill(in, Source::random(3));
    seconds = seconds_per_application(m, {.dagger = command.dagger}, in, out);

    const reference::Operator exact{command.lattice, command.n,
                                    reference::random_field(1, amplitude),
                                    reference::random_field(2, amplitude)};
    const auto input = reference::random_field(3);
    error = sampled_error(out, [&](const Extents& site) {
      return reference::apply_at(exact, input, input, {.dagger = command.dagger}, site);
    });
    bound = error_bound(m.options());
    link_bytes = m.link_bytes();
    report = describe(m);
    text = summary(m);
  }
  const std::int64_t vector_bytes =
      volume(lattice.local_box().extents) * command.n * complex_bytes(command.common.precision);
  const double rate = static_cast<double>(link_bytes + 2 * vector_bytes) * context.size() / seconds;
  report["microseconds"] = seconds * 1e6;
  report["error"] = error;
  report["field_bytes"] = link_bytes + 4 * vector_bytes;
  report["peak_bytes"] = context.counters().peak_device_bytes;

  // The operator is gone by now, so the probe needs no memory of its own.
  const double ceiling =
      over_ranks(measure_read_bandwidth(context, static_cast<std::size_t>(link_bytes)), MPI_SUM);
  report["gb_per_second"] = rate / 1e9;
  report["read_gb_per_second"] = ceiling / 1e9;
  report["share_of_read_bandwidth"] = rate / ceiling;
  print(context, command.common, report,
        text + "\n" + rounded(seconds * 1e6) + " us an application, error " + rounded(error) +
            "\n" + rounded(rate / 1e9) + " GB/s, which is " + rounded(100 * rate / ceiling) +
            "% of the " + rounded(ceiling / 1e9) + " GB/s measured for a plain read");
  if (!(error <= bound)) {
    throw Error("the result is wrong: its error should be under " + rounded(bound));
  }
  return success;
}

} // namespace halograph::cli
