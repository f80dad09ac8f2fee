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

/// With a diagonal of 1, so that a chain's values stay in range; or for the Schur operator with a
/// clover term that is positive for any links.
Quark with_masses(Quark quark, bool schur) {
  quark.mass = quark.action == Action::wilson ? -3 : 1;
  if (schur) {
    quark.mass = 0;
    quark.csw = 1;
  }
  if (quark.action == Action::domain_wall) {
    quark.mass = 0.1;
    quark.m5 = 4;
  }
  return quark;
}

/// Each link is one of a few thousand random matrices of SU(3), which are quick to make.
reference::Field random_su3_links() {
  constexpr std::int64_t kinds = 4099;
  const auto pool = std::make_shared<const reference::Values>(
      reference::values_of(reference::random_gauge(1, 3), 9 * kinds));
  return [pool](std::int64_t index) { return (*pool)[index % (9 * kinds)]; };
}

/// Sets random links, and gives the same operator for the reference. But for the Wilson operator's,
/// they are such that the hop term keeps the norm on average.
Plain set_random_links(const Fermion& fermion, const BenchFine& command) {
  FineOperator d = fermion.fine();
  const Extents lattice = d.lattice().extents();
  if (fermion.action() == Action::wilson) {
    const reference::Field su3 = random_su3_links();
    const reference::Wilson plain{lattice, su3, d.mass(),
                                  fermion.as<WilsonOperator>().options().csw};
    d.set_links(source_of("the links", plain.links, lattice));
    const Plain schur = [plain](const auto& in, const auto& /*flags*/, const Extents& site) {
      return reference::schur_at(plain, in, site);
    };
    return command.schur ? schur : plain_of(plain);
  }
  const bool three_hop = command.quark.three_hop;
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
  return plain_of(reference::Staggered{lattice, links, {}, d.mass()});
}

struct Timed {
  double seconds;
  Vector out;
  HaloRoute route;
};

Timed time_chain(const Fermion& fermion, const BenchFine& command, const Vector& in) {
  // A step on links of SU(3) makes values up to five times as large.
  const int lap = fermion.action() == Action::wilson ? 4 : std::numeric_limits<int>::max();
  const ApplyOptions options{.terms = command.terms, .dagger = command.dagger};
  const VectorShape& shape = in.shape();
  if (command.half) {
    const HalfWilson d(fermion.as<WilsonOperator>());
    const Vector start = d.packed(in);
    const Vector out(in.lattice(), start.shape());
    const Step step = [&](Program& program, const Vector& to, const Vector& from) {
      command.schur ? d.record_schur(program, to, from) : d.record(program, to, from, options);
    };
    const double seconds = seconds_in_chain(step, start, out, lap);
    return {seconds, d.unpacked(out), d.route(shape.parity, shape.sources)};
  }
  const FineOperator d = fermion.fine();
  const auto schur = command.schur ? std::optional(SchurOperator(d)) : std::nullopt;
  const Vector out(in.lattice(), shape);
  const Step step = [&](Program& program, const Vector& to, const Vector& from) {
    schur ? schur->record(program, to, from) : d.record(program, to, from, options);
  };
  return {seconds_in_chain(step, in, out, lap), out, d.route(shape.parity, shape.sources)};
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
  if (command.half && (command.common.links || command.common.halo)) {
    throw InvalidArgument("--precision half is that of links and halos too, so leave those out");
  }
  const Fermion fermion(lattice, command.common, with_masses(command.quark, command.schur));
  const Plain plain = set_random_links(fermion, command);
  VectorShape shape = fermion.fine().shape();
  shape.parity = command.schur ? Parity::even : Parity::both;
  const auto [seconds, out, route] =
      time_chain(fermion, command, random_vector(lattice, shape, command.sources, 3));
  const double error = sampled_error(
      out,
      [&](int source, const Extents& site) {
        return plain(reference::random_field(seed_of(3, source)),
                     {.clover = command.terms == Terms::all, .dagger = command.dagger}, site);
      },
      command.schur ? 16 : 1);

  // The matrix of each hop, and for each source a site's numbers in and out. The Schur operator
  // also reads X^-1, and on half of the sites its input again.
  const int numbers = (command.quark.three_hop ? 144 : 72) + 2 * shape.n * command.sources +
                      (command.schur ? 36 + shape.n / 2 * command.sources : 0);
  const std::int64_t traffic = volume(lattice.local_box().extents) * numbers *
                               complex_bytes(precision) / (command.half ? 2 : 1);
  Json report = fermion.describe(out.shape(), route);
  if (command.half) {
    report["precision"] = report["halo"] = "half";
  }
  report["fingerprint"] = fingerprint(out);
  print_timing(context, command.common,
               {.report = report,
                .text = fermion.summary(out.shape(), route),
                .seconds = seconds,
                .error = error,
                .bound = command.half
                             ? 2e-3
                             : error_bound({.precision = precision, .halo = command.common.halo}),
                .link_bytes = traffic,
                .traffic = traffic});
  return success;
}

} // namespace halograph::cli
