#include "bench.hpp"

#include <algorithm>
#include <cmath>

namespace halograph::cli {

double median_seconds(const Context& context, int calls, const std::function<void()>& call) {
  std::array<double, 7> seconds{};
  for (double& taken : seconds) {
    over_ranks(context, 0, MPI_MAX); // starts the ranks together
    const Stopwatch clock;
    for (int i = 0; i < calls; ++i) {
      call();
    }
    context.wait();
    taken = over_ranks(context, clock.seconds(), MPI_MAX);
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2] / calls;
}

double seconds_per_call(const Context& context, const std::function<void()>& call) {
  const double guess = median_seconds(context, 1, call);
  return median_seconds(context, static_cast<int>(std::clamp(repeat_seconds / guess, 1.0, 4096.0)),
                        call);
}

double error_bound(const CoarseOptions& options) {
  constexpr std::array bounds{1e-13, 1e-5, 5e-4, 3e-2};
  return bounds[static_cast<int>(std::max(options.links.value_or(options.precision),
                                          options.halo.value_or(options.precision)))];
}

std::array<double, 2> fingerprint(const Vector& values) {
  const Vector probe(values.lattice(), values.shape());
  fill(probe, Source::random(4));
  const std::complex<double> product = dot(probe, values) / norm(values);
  return {product.real(), product.imag()};
}

void require_right(double error, double bound) {
  if (!(error <= bound)) {
    throw Error("the result is wrong: its error should be under " + rounded(bound));
  }
}

reference::Operator make_hard(CoarseOperator& m) {
  // A sum of k random entries of amplitude a has the variance 2 k a^2 / 3. X is a twisted mass of 1
  // and noise of radius 0.2, which makes |X^-1|^2 about 1 / 0.96.
  const int n = m.options().n;
  const double hop = std::sqrt(0.93 * 0.96 * 3 / (16 * n));
  const double noise = 0.2 * std::sqrt(3.0 / (2 * n));
  m.set_twisted_mass(1);
  m.set_links(Source::random(1, hop), Source::random(2, noise));
  return {.lattice = m.lattice().extents(),
          .n = n,
          .links = reference::random_field(1, hop),
          .clover = reference::random_field(2, noise),
          .twisted_mass = 1};
}

} // namespace halograph::cli
