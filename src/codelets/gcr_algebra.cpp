#include "codelets/gcr_algebra.hpp"

#include <limits>

namespace halograph::detail {

Codelet gcr_codelet(const GcrScalars& scalars, GcrStage stage, int k) {
  const double epsilon = scalars.precision == Precision::f64
                             ? std::numeric_limits<double>::epsilon()
                             : std::numeric_limits<float>::epsilon();
  return team_codelet("gcr",
                      {{scalars.state, Mode::read_write},
                       {scalars.dots, Mode::read},
                       {scalars.weights, Mode::write},
                       {scalars.table, Mode::read_write}},
                      {}, [=](const Operands& at) {
                        return GcrAlgebra{.stage = stage,
                                          .k = k,
                                          .basis = scalars.basis,
                                          .epsilon = epsilon,
                                          .state = at.get<GcrState>(scalars.state),
                                          .dots = at.get<Complex<double>>(scalars.dots),
                                          .weights = at.get<Complex<double>>(scalars.weights),
                                          .table = at.get<Complex<double>>(scalars.table)};
                      });
}

} // namespace halograph::detail
