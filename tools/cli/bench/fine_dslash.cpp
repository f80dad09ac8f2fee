#include "bench/bench.hpp"
#include "fine/fermion.hpp"

#include <domain_wall.hpp>
#include <staggered.hpp>

namespace halograph::cli {
namespace {

using Plain = std::function<reference::Values(const reference::Field& in,
                                              const reference::Flags& flags, const Extents& site)>;

template <class Operator>
Plain plain_of(const Operator& d) {
  return [d](const auto&... arguments) { return reference::apply_at(d, arguments...); };
}

/// With a diagonal of 1, so that a chain's values stay in range.
Quark with_masses(Quark quark) {
  quark.mass = quark.action == Action::wilson ? -3 : 1;
  if (quark.action == Action::domain_wall) {
    quark.mass = 0.1;
    quark.m5 = 4;
  }
  return quark;
}

/// Sets random links, with which the hop term keeps the norm on average, and gives the same
/// operator for the reference.
Plain set_random_links(const Fermion& fermion, bool three_hop) {
  FineOperator d = fermion.fine();
  const Extents lattice = d.lattice().extents();
  const bool is_naive = fermion.action() == Action::staggered && !three_hop;
  const double amplitude = std::sqrt(is_naive ? 0.25 : 0.125);
  const reference::Field links = reference::random_field(1, amplitude);
  if (three_hop) {
    fermion.as<StaggeredOperator>().set_links(Source::random(1, amplitude),
                                              Source::random(2, amplitude));
    return plain_of(
        reference::Staggered{lattice, links, reference::random_field(2, amplitude), d.mass()});
  }
  d.set_links(Source::random(1, amplitude));
  if (fermion.action() == Action::domain_wall) {
    const DomainWallOptions options = fermion.as<DomainWallOperator>().options();
    return plain_of(reference::DomainWall{lattice, links, d.mass(), options.m5, options.ls});
  }
  return is_naive ? plain_of(reference::Staggered{lattice, links, {}, d.mass()})
                  : plain_of(reference::Wilson{lattice, links, d.mass()});
}

} // namespace

ExitStatus run(const BenchFine& command) {
  const Context context = open_context(command.common);
  const Lattice lattice(context, command.lattice, command.common.lattice);
  const Precision precision = command.common.precision;
  if (command.common.links.value_or(precision) != precision ||
      (precision == Precision::f64 && command.common.halo.value_or(precision) != precision)) {
    throw InvalidArgument("--links, and in f64 --halo, must be as --precision for a fine operator");
  }
  const Fermion fermion(lattice, command.common, with_masses(command.quark));
  const Plain plain = set_random_links(fermion, command.quark.three_hop);
  const FineOperator d = fermion.fine();

  const Vector in = random_vector(lattice, d.shape(), command.sources, 3);
  const Vector out(lattice, in.shape());
  const double seconds = seconds_in_chain(
      [&](Program& program, const Vector& to, const Vector& from) {
        d.record(program, to, from, {.terms = command.terms, .dagger = command.dagger});
      },
      in, out);
  const double error = sampled_error(out, [&](int source, const Extents& site) {
    return plain(reference::random_field(seed_of(3, source)),
                 {.clover = command.terms == Terms::all, .dagger = command.dagger}, site);
  });

  // The matrix of each hop, and for each source a site's numbers in and out.
  const std::int64_t traffic =
      volume(lattice.local_box().extents) * complex_bytes(precision) *
      ((command.quark.three_hop ? 144 : 72) + 2 * d.shape().n * command.sources);
  Json report = fermion.describe(out.shape());
  report["fingerprint"] = fingerprint(out);
  print_timing(context, command.common,
               {.report = report,
                .text = fermion.summary(out.shape()),
                .seconds = seconds,
                .error = error,
                .bound = error_bound({.precision = precision, .halo = command.common.halo}),
                .link_bytes = traffic,
                .traffic = traffic});
  return success;
}

} // namespace halograph::cli
