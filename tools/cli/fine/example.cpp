#include "bench/bench.hpp"
#include "fine/pion.hpp"

#include <wilson.hpp>

namespace halograph::cli {
namespace {

/// The largest |b - D x| by the plain reference, at the origin and at a few other sites. Each rank
/// applies it to its own part of x, and the results are added.
double reference_residual(const reference::Wilson& d, const Vector& x, int first) {
  const Box box = x.lattice().local_box();
  const reference::Values local = local_values(x);
  const std::int64_t sites = volume(d.lattice);
  double worst = 0;
  for (int source = 0; source < x.shape().sources; ++source) {
    const reference::Field part = [&](std::int64_t i) -> reference::Complex {
      Extents at = reference::site_coordinates(d.lattice, i / 12);
      for (std::size_t mu = 0; mu < at.size(); ++mu) {
        at[mu] -= box.origin[mu];
        if (at[mu] < 0 || at[mu] >= box.extents[mu]) {
          return 0;
        }
      }
      return local[(source * volume(box.extents) + reference::site_index(box.extents, at)) * 12 +
                   i % 12];
    };
    for (std::int64_t site = 0; site < sites; site += sites / 8 + 1) {
      reference::Values image =
          reference::apply_at(d, part, {}, reference::site_coordinates(d.lattice, site));
      add_over_ranks(x.lattice().context(), image);
      image[first + source] -= site == 0 ? 1 : 0;
      for (const reference::Complex value : image) {
        worst = worse(worst, std::abs(value));
      }
    }
  }
  return worst;
}

} // namespace

ExitStatus run(const Example& command) {
  const Context context = open_context(command.common);
  ProgressLine progress(context, command.common);
  const reference::Wilson plain{
      .lattice = command.lattice, .links = reference::random_gauge(1, 0.3), .mass = -0.2, .csw = 1};
  const Fermion d(Lattice(context, command.lattice, command.common.lattice), command.common,
                  {.mass = plain.mass, .csw = plain.csw});
  d.fine().set_links(source_of("the example's links", plain.links, command.lattice));

  double error = 0;
  Pion defaults;
  defaults.common = command.common;
  Outcome outcome = pion(d, defaults, progress, [&](const Vector& x, int first) {
    error = worse(error, reference_residual(plain, x, first));
  });
  outcome.report["error"] = error;
  print(context, command.common, outcome.report,
        outcome.text + "\nlargest residual by the plain reference: " + rounded(error));
  if (outcome.status == success) {
    require_right(error, command.common.precision == Precision::f64 ? 1e-10 : 1e-6);
  }
  return outcome.status;
}

} // namespace halograph::cli
