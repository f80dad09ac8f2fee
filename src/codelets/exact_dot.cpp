#include "codelets/exact_dot.hpp"

namespace halograph::detail {

Codelet add_site_dots_codelet(const Buffer& sums, const DotOperands& operands, int n) {
  const Precision precision = operands.x[0].precision;
  const Stretches sites{.length = pairs_of(operands.x[0]) / (n / 2), .stretch = 4};
  const int dots = count_of(operands.x) * count_of(operands.y);
  const Workload work{.items = sites.count(),
                      .bytes_per_item = std::int64_t{16} * sites.stretch * n * dots,
                      .flops = 8.0 * dots * n * static_cast<double>(sites.length)};
  std::vector<Access> accesses{{sums, Mode::read_write}};
  declare(accesses, operands.x, Mode::read);
  declare(accesses, operands.y, Mode::read);
  return with_real(precision, [&]<class Real>(Real) {
    return team_codelet("dot", accesses, work, [=](const Operands& at) {
      return AddSiteDots<Real>{.sites = sites,
                               .site_pairs = n / 2,
                               .x = {operands.x, at},
                               .y = {operands.y, at},
                               .place = operands.place,
                               .sums = at.get<ExactDot>(sums)};
    });
  });
}

Codelet round_dots_codelet(const Buffer& totals, const Buffer& sums, const DotPlace& place) {
  const auto dots = static_cast<int>(totals.size() / sizeof(Scalar));
  const auto bytes = static_cast<std::int64_t>(sums.size()) / dots;
  const auto copies = static_cast<int>(bytes / std::int64_t{sizeof(ExactDot)});
  return team_codelet("reduce", {{totals, Mode::write}, {sums, Mode::read}},
                      {.items = dots, .bytes_per_item = bytes}, [=](const Operands& at) {
                        return RoundDots{dots, copies, place, at.get<ExactDot>(sums),
                                         at.get<Scalar>(totals)};
                      });
}

} // namespace halograph::detail
