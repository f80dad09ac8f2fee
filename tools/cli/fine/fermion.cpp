#include "fine/fermion.hpp"

#include "common/names.hpp"

namespace halograph::cli {
namespace {

template <class Options>
Options completed(Options options, const Common& common, const Quark& quark) {
  options.mass = quark.kappa ? 0.5 / *quark.kappa - 4 : quark.mass.value_or(0);
  options.time_boundary = quark.time_boundary.value_or(TimeBoundary::antiperiodic);
  options.theta = quark.theta;
  options.precision = common.precision;
  options.f32_halo = std::max(common.halo.value_or(Precision::f32), Precision::f32);
  options.form = common.form;
  return options;
}

auto operator_of(const Lattice& lattice, const Common& common, const Quark& quark)
    -> std::variant<WilsonOperator, StaggeredOperator, DomainWallOperator> {
  Fermion::check(common, quark);
  if (quark.action == Action::wilson) {
    const WilsonOptions own{.csw = quark.csw,
                            .twisted_mass = quark.twisted_mass,
                            .space_hop = quark.space_hop,
                            .space_csw = quark.space_csw,
                            .cf = quark.cf};
    return WilsonOperator(lattice, completed(own, common, quark));
  }
  if (quark.action == Action::staggered) {
    return StaggeredOperator(
        lattice, completed(StaggeredOptions{.three_hop = quark.three_hop}, common, quark));
  }
  DomainWallOptions options;
  options.m5 = quark.m5.value_or(options.m5);
  options.ls = quark.ls.value_or(options.ls);
  return DomainWallOperator(lattice, completed(options, common, quark));
}

/// The action's own parameters, for a report and in words.
struct Parameters {
  Json report;
  std::string text;
};

Parameters parameters_of(const WilsonOptions& options) {
  return {
      {{"csw", options.csw},
       {"twisted_mass", options.twisted_mass},
       {"space_hop", options.space_hop},
       {"space_csw", options.space_csw.value_or(options.csw)},
       {"cf", options.cf}},
      std::string(options.csw != 0 ? "Wilson-clover" : "Wilson") +
          (options.twisted_mass != 0 ? " with twisted mass " + rounded(options.twisted_mass) : "")};
}

Parameters parameters_of(const StaggeredOptions& options) {
  return {{{"three_hop", options.three_hop}},
          options.three_hop ? "three-hop staggered" : "staggered"};
}

Parameters parameters_of(const DomainWallOptions& options) {
  return {{{"m5", options.m5}, {"ls", options.ls}},
          "domain wall with M5 " + rounded(options.m5) + " and Ls " + std::to_string(options.ls)};
}

} // namespace

void Fermion::check(const Common& common, const Quark& quark) {
  const auto refuse = [](bool wrong, const std::string& why) {
    if (wrong) {
      throw InvalidArgument(why);
    }
  };
  const bool is_wilson = quark.action == Action::wilson;
  const std::string action = "--action " + name_of(quark.action, action_names());
  refuse(is_wilson && quark.kappa.has_value() == quark.mass.has_value(),
         "one of --kappa and --mass is needed, and not both");
  refuse(!is_wilson && (quark.kappa || !quark.mass),
         action + " needs --mass, and takes no --kappa");
  for (const auto& [is_given, option] :
       {std::pair(quark.csw != 0, "--csw"),
        {quark.twisted_mass != 0, "--twisted-mass"},
        {quark.space_hop != 1, "--space-hop"},
        {quark.space_csw.has_value(), "--space-csw"},
        {quark.time_boundary == TimeBoundary::open, "--time-boundary open"},
        {quark.cf != 1, "--cf"}}) {
    refuse(!is_wilson && is_given, action + " takes no " + option);
  }
  refuse(quark.action != Action::domain_wall && (quark.m5 || quark.ls),
         "--m5 and --ls need --action dwf");
  refuse(quark.ls.value_or(0) % 2 != 0 || quark.ls > 256, "--ls must be even, and up to 256");
  refuse(quark.m5 > 4, "--m5 must be at most 4");
  refuse(common.precision == Precision::f32 &&
             (common.halo == Precision::f64 || common.links == Precision::f64),
         "--links f64 and --halo f64 need --precision f64");
}

Fermion::Fermion(const Lattice& lattice, const Common& common, const Quark& quark)
    : d_(operator_of(lattice, common, quark)) {}

FineOperator Fermion::fine() const {
  return std::visit([](const FineOperator& d) { return d; }, d_);
}

Fermion Fermion::in_f32() const {
  Fermion single = *this;
  std::visit([](auto& d) { d = d.in_f32(); }, single.d_);
  return single;
}

bool Fermion::vanishes_on(int t) const {
  return std::visit(
      [&](const auto& d) {
        return d.options().time_boundary == TimeBoundary::open &&
               (t == 0 || t == d.lattice().extents()[3] - 1);
      },
      d_);
}

Json Fermion::describe(const VectorShape& written, const HaloRoute& route) const {
  const FineOperator d = fine();
  Json report = cli::describe(d.lattice(), written);
  report["action"] = name_of(action(), action_names());
  report["mass"] = d.mass();
  std::visit(
      [&](const auto& each) {
        report.update(parameters_of(each.options()).report);
        report["time_boundary"] = name_of(each.options().time_boundary, boundary_names());
        report["theta"] = each.options().theta;
        report["halo"] = to_string(written.precision == Precision::f64 ? Precision::f64
                                                                       : each.options().f32_halo);
      },
      d_);
  report.update(cli::describe(d.lattice().context(), route));
  return report;
}

std::string Fermion::summary(const VectorShape& written, const HaloRoute& route) const {
  const FineOperator d = fine();
  const std::string title =
      std::visit([](const auto& each) { return parameters_of(each.options()).text; }, d_);
  return cli::summary(d.lattice(), written.n,
                      title + " at mass " + rounded(d.mass()) +
                          (written.sources > 1 ? ", " + counted(written.sources, "source") : "")) +
         cli::summary(d.lattice(), route);
}

} // namespace halograph::cli
