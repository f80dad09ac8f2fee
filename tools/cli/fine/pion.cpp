#include "fine/pion.hpp"

#include "common/names.hpp"

#include <iomanip>
#include <numeric>
#include <sstream>

namespace halograph::cli {
namespace {

Extents source_site(const Fermion& fermion, const std::optional<Extents>& given,
                    ProgressLine& progress) {
  if (!given) {
    if (fermion.vanishes_on(0)) {
      progress.warn("quarks vanish on the open boundary, so the source is at 0,0,0,1");
      return {0, 0, 0, 1};
    }
    return {};
  }
  const Extents extents = fermion.fine().lattice().extents();
  if (!std::ranges::equal(*given, extents, std::less())) {
    throw InvalidArgument("--source-site " + to_text(*given) + " is outside the lattice " +
                          to_text(extents));
  }
  if (fermion.vanishes_on((*given)[3])) {
    throw InvalidArgument("--source-site " + to_text(*given) +
                          " is on the open boundary, where quarks vanish");
  }
  return *given;
}

std::string table_of(const std::vector<double>& correlator) {
  std::ostringstream text;
  text << "\n   t  C(t)" << std::scientific << std::setprecision(9);
  for (std::size_t t = 0; t < correlator.size(); ++t) {
    text << '\n' << std::setw(4) << t << "  " << correlator[t];
  }
  return text.str();
}

} // namespace

Outcome pion(const Fermion& fermion, const Pion& command, ProgressLine& progress,
             const Inspector& inspect) {
  const Extents site = source_site(fermion, command.source_site, progress);
  const int units = quark_numbers(fermion.action());
  Propagation how = command.how;
  if (how.batch && *how.batch < 3) {
    how.batch = std::gcd(*how.batch, units);
  }
  const auto fill = [&](const Vector& b, int first) {
    zero(b);
    for (int i = 0; i < std::min(b.shape().sources, units - first); ++i) {
      set_value(b, site, first + i, 1, i);
    }
  };
  auto [outcome, correlator] = propagate(fermion, how, command.multigrid, command.common, progress,
                                         {units, fill, inspect, "C(t)", site[3], true});
  outcome.report["correlator"] = correlator;
  outcome.text += outcome.status == success ? table_of(correlator) : "";
  return outcome;
}

ExitStatus run(const Pion& command) {
  check(command);
  const Context context = open_context(command.common);
  ProgressLine progress(context, command.common);
  const Fermion d = load_fermion(context, command, progress);
  check_outputs(d.fine().lattice(), command);
  const Outcome outcome = pion(d, command, progress);
  print(context, command.common, outcome.report, outcome.text);
  return outcome.status;
}

} // namespace halograph::cli
