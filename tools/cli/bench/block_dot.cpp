#include "bench/bench.hpp"

#include <cmath>

namespace halograph::cli {
namespace {

/// Against plain sums in f64: all of them where that is quick, else some of every row and column,
/// with the sources in turn.
double sampled_dot_error(const Lattice& lattice, const BenchDot& command,
                         const reference::Values& dots) {
  const Context& context = lattice.context();
  const auto [rows, columns] = command.block;
  const std::int64_t length = volume(lattice.extents()) * command.n;
  const std::int64_t all = std::int64_t{rows} * columns;
  const std::int64_t samples = all * length <= 1 << 26 ? all : std::max(rows, columns);
  double difference = 0;
  double size = 0;
  for (std::int64_t k = 0; k < samples; ++k) {
    const auto i = static_cast<int>(k % rows);
    const auto j = static_cast<int>(samples == all ? k / rows : columns - 1 - k % columns);
    const int source = command.sources - 1 - static_cast<int>(k % command.sources);
    const auto x = reference::random_field(seed_of(i, source));
    const auto y = reference::random_field(seed_of(rows + j, source));
    reference::Complex sum = 0;
    for (std::int64_t at = context.rank(); at < length; at += context.size()) {
      sum += std::conj(x(at)) * y(at);
    }
    sum = over_ranks(context, sum);
    difference += std::norm(dots[source * all + std::int64_t{i} * columns + j] - sum);
    size += std::norm(sum);
  }
  return std::sqrt(difference / size);
}

} // namespace

ExitStatus run(const BenchDot& command) {
  const Context context = open_context(command.common);
  const Lattice lattice(context, command.lattice, command.common.lattice);
  const VectorShape shape{command.n, command.common.precision, Parity::both, command.sources};
  std::vector<Vector> vectors;
  vectors.reserve(static_cast<std::size_t>(command.block[0]) + command.block[1]);
  for (int i = 0; i < command.block[0] + command.block[1]; ++i) {
    vectors.push_back(random_vector(lattice, shape, command.sources, i));
  }
  const auto x = std::span(vectors).first(static_cast<std::size_t>(command.block[0]));
  const auto y = std::span(vectors).subspan(x.size());
  reference::Values dots;
  const double seconds = seconds_per_call(
      context, [&] { dots = block_dot(x, y, {.reproducible = command.reproducible}); });
  const double error = sampled_dot_error(lattice, command, dots);

  const double bytes = static_cast<double>(volume(lattice.extents()) * std::ssize(vectors)) *
                       command.n * command.sources * complex_bytes(shape.precision);
  Json report = describe(lattice, shape);
  report["block"] = command.block;
  report["microseconds"] = seconds * 1e6;
  report["error"] = error;
  report["gb_per_second"] = bytes / seconds / 1e9;
  print(context, command.common, report,
        summary(lattice, shape.n, std::string(to_string(shape.precision)) + " vectors") + "\n" +
            rounded(seconds * 1e6) + " us a block, error " + rounded(error) + ", " +
            rounded(bytes / seconds / 1e9) + " GB/s");
  require_right(error, 1e-11); // sums are in f64 whatever the vectors are
  return success;
}

} // namespace halograph::cli
