#include "solve.hpp"

#include <algorithm>
#include <cmath>

namespace halograph::cli {
namespace {

/// A source for a field that the reference describes.
Source source_of(const reference::Field& field, const Extents& lattice) {
  return Source::function(
      "the example", [=](const Box& box, std::span<std::complex<double>> values) {
        const std::int64_t per_site = std::ssize(values) / volume(box.extents);
        std::ranges::copy(reference::box_values(field, lattice, box.origin, box.extents, per_site),
                          values.begin());
      });
}

} // namespace

ExitStatus run(const Example& command) {
  const Context context = open_context(command.common);
  const Lattice lattice(context, command.lattice, command.common.lattice);
  const int n = command.n;
  System system = make_system(lattice, command.common, n, {});

  // The random part has its eigenvalues in the unit disc, and the diagonal moves that clear of 0.
  const double amplitude = 1 / std::sqrt(6.0 * n);
  const auto noise = reference::random_field(2, amplitude);
  const reference::Operator m{
      .lattice = command.lattice,
      .n = n,
      .links = reference::random_field(1, amplitude),
      .clover = [=](std::int64_t i) { return noise(i) + (i % n == i / n % n ? 1.2 : 0.0); }};
  set_links(system, Source::random(1, amplitude), source_of(m.clover, command.lattice));

  // The source is made from a known solution, by the plain reference.
  const auto solution = reference::random_field(3);
  const Vector b(lattice, system.exact.shape());
  const Box local = lattice.local_box();
  reference::Values source;
  for (std::int64_t i = 0; i < volume(local.extents); ++i) {
    const Extents site = reference::site_in_box(local.origin, local.extents, i);
    const reference::Values values = reference::apply_at(m, solution, solution, {}, site);
    source.insert(source.end(), values.begin(), values.end());
  }
  fill(b, Source::memory(source));

  const Vector x(lattice, b.shape());
  const double tolerance = command.common.precision == Precision::f64 ? 1e-10 : 1e-5;
  Outcome outcome = solve(system, x, b, {.tolerance = tolerance}, true, command.common);
  const Vector expected(lattice, b.shape());
  fill(expected, Source::random(3));
  axpy(-1, expected, x);
  const double error = norm(x) / norm(expected);
  outcome.report["error"] = error;
  print(context, command.common, outcome.report,
        outcome.text + "\ndistance from the known solution: " + rounded(error));
  if (outcome.status == success && !(error < 1000 * tolerance)) {
    throw Error("the solution is wrong");
  }
  return outcome.status;
}

} // namespace halograph::cli
