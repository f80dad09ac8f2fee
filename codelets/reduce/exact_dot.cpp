#include "codelets/reduce/exact_dot.hpp"

namespace halograph::detail {

Codelet add_site_dots_codelet(const Buffer& sums, const DotOperands& operands, int n) {
  const Precision precision = operands.x[0].precision;
  constexpr int stretch = 4;
  const Stack pairs = stack_of(operands.x[0]);
  const Stretches sites({2 * pairs.length / n, 2 * pairs.even / n, pairs.sources}, stretch);
  const int dots_each = static_cast<int>(sums.size() / sizeof(ExactDot)) / pairs.sources;
  const int dots = count_of(operands.x) * count_of(operands.y);
  const Workload work{.items = sites.count(),
                      .bytes_per_item = std::int64_t{16} * stretch * n * dots,
                      .flops = 8.0 * dots * n * static_cast<double>(sites.stack().size())};
  std::vector<Access> accesses{{sums, Mode::read_write}};
  const ArrayList x(operands.x, accesses, Mode::read);
  const ArrayList y(operands.y, accesses, Mode::read);
  return with_real(precision, [&]<class Real>(Real) {
    return team_codelet("dot", accesses, work, [=, place = operands.place](const Operands& at) {
      AddSiteDots<Real> body{sites, n, x, y, place, dots_each, at.get<ExactDot>(sums)};
      body.x.bind(at);
      body.y.bind(at);
      return body;
    });
  });
}

Codelet round_dots_codelet(const Buffer& totals, const Buffer& sums, const DotPlace& place,
                           int sources) {
  const auto dots = static_cast<int>(totals.size() / sizeof(Scalar));
  const auto bytes = static_cast<std::int64_t>(sums.size()) / dots;
  const auto copies = static_cast<int>(bytes / std::int64_t{sizeof(ExactDot)});
  return team_codelet("reduce", {{totals, Mode::write}, {sums, Mode::read}},
                      {.items = dots, .bytes_per_item = bytes}, [=](const Operands& at) {
                        return RoundDots{dots,  dots / sources,         copies,
                                         place, at.get<ExactDot>(sums), at.get<Scalar>(totals)};
                      });
}

} // namespace halograph::detail
