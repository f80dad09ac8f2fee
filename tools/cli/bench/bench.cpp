#include "bench/bench.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace halograph::cli {
namespace {

/// Of all devices, taking a rank's GPUs to be like its first.
double read_bandwidth(const Context& context, std::int64_t link_bytes) {
  const std::vector<int>& ids = context.placement().gpus;
  const std::size_t gpus = std::max<std::size_t>(1, std::set(ids.begin(), ids.end()).size());
  const double one = measure_read_bandwidth(context, static_cast<std::size_t>(link_bytes) / gpus);
  return over_ranks(context, one * static_cast<double>(gpus), MPI_SUM);
}

} // namespace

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

double seconds_in_chain(const Step& record, const Vector& start, const Vector& first_result,
                        int lap) {
  const Context& context = start.lattice().context();
  const std::array links{Vector(start.lattice(), start.shape()),
                         Vector(start.lattice(), start.shape())};
  const auto time_chain = [&](int length, int launches) {
    Program chain(context);
    record(chain, first_result, start);
    for (int i = 1; i < length; ++i) {
      const Vector& last = i == 1 ? first_result : links[i % 2];
      record(chain, links[1 - i % 2], i % lap == 0 ? start : last);
    }
    chain.launch();
    context.wait();
    return median_seconds(context, launches, [&] { chain.launch(); }) / length;
  };
  // A chain stays short enough that its values, which keep their size only roughly, stay in range.
  constexpr int longest_chain = 64;
  const int count = static_cast<int>(std::clamp(repeat_seconds / time_chain(2, 1), 4.0, 4096.0));
  const int length = std::min(count, longest_chain);
  return time_chain(length, count / length);
}

void print_timing(const Context& context, const Common& common, Timing timing) {
  auto& [report, text, seconds, error, bound, link_bytes, traffic] = timing;

  const double rate = static_cast<double>(traffic) * context.size() / seconds;
  report["microseconds"] = seconds * 1e6;
  report["error"] = error;
  report["gb_per_second"] = rate / 1e9;
  text += "\n" + rounded(seconds * 1e6) + " us an application, error " + rounded(error) + "\n" +
          rounded(rate / 1e9) + " GB/s";
  if (common.context.trace.empty()) { // which the probe would swamp
    const double ceiling = read_bandwidth(context, link_bytes);
    report["read_gb_per_second"] = ceiling / 1e9;
    report["share_of_read_bandwidth"] = rate / ceiling;
    text += ", which is " + rounded(100 * rate / ceiling) + "% of the " + rounded(ceiling / 1e9) +
            " GB/s measured for a plain read";
  }
  print(context, common, report, text);
  require_right(error, bound);
}

double error_bound(const CoarseOptions& options) {
  constexpr std::array bounds{1e-13, 1e-5, 5e-4, 3e-2};
  return bounds[static_cast<int>(std::max(options.links.value_or(options.precision),
                                          options.halo.value_or(options.precision)))];
}

std::array<double, 2> fingerprint(const Vector& values) {
  const auto each =
      dots(random_vector(values.lattice(), values.shape(), values.shape().sources, 4), values);
  const std::vector<double> sizes = norms(values);
  const std::complex<double> product =
      std::reduce(each.begin(), each.end()) /
      std::sqrt(std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), 0.0));
  return {product.real(), product.imag()};
}

void require_right(double error, double bound) {
  if (!(error <= bound)) {
    throw Error("the result is wrong: its error should be under " + rounded(bound));
  }
}

Vector random_vector(const Lattice& lattice, VectorShape shape, int sources, int seed) {
  shape.sources = sources;
  Vector vector(lattice, shape);
  std::vector<Source> noise;
  while (std::ssize(noise) < sources) {
    noise.push_back(Source::random(seed_of(seed, static_cast<int>(noise.size()))));
  }
  fill(vector, noise);
  return vector;
}

double sampled_error(const Vector& values,
                     const std::function<reference::Values(int source, const Extents& site)>& exact,
                     int effort) {
  constexpr std::int64_t affordable = 1 << 20; // entries of one matrix a site
  const Context& context = values.lattice().context();
  const Box box = values.lattice().local_box();
  const std::int64_t n = values.shape().n;
  const int sources = values.shape().sources;
  const std::int64_t sites = volume(box.extents);
  const std::int64_t samples =
      std::min(sites, std::max<std::int64_t>(affordable / (n * n * sources * effort), 8));
  // A step with no factor in common with the volume runs through every coordinate of every axis.
  std::int64_t step = sites / samples;
  while (std::gcd(step, sites) != 1) {
    ++step;
  }
  const reference::Values local = local_values(values);
  double worst = 0;
  for (int source = 0; source < sources; ++source) {
    double difference = 0;
    double size = 0;
    for (std::int64_t i = 0; i < samples; ++i) {
      const std::int64_t index = (sites - 1 + source + i * step) % sites;
      const reference::Values expected =
          exact(source, reference::site_in_box(box.origin, box.extents, index));
      for (std::int64_t j = 0; j < n; ++j) {
        difference += std::norm(local[(source * sites + index) * n + j] - expected[j]);
        size += std::norm(expected[j]);
      }
    }
    difference = over_ranks(context, difference, MPI_SUM);
    worst = worse(worst, std::sqrt(difference / over_ranks(context, size, MPI_SUM)));
  }
  return worst;
}

reference::Operator make_random(CoarseOperator& m, bool symmetric, double hop, double clover) {
  const auto source = symmetric ? Source::random_symmetric : Source::random;
  m.set_links(source(1, hop), source(2, clover));
  reference::Operator plain{.lattice = m.lattice().extents(),
                            .n = m.options().n,
                            .links = reference::random_field(1, hop),
                            .clover = reference::random_field(2, clover),
                            .twisted_mass = m.options().twisted_mass};
  if (symmetric) {
    plain.links = reference::symmetric_links(plain.links, plain.n);
    plain.clover = reference::symmetric_clover(plain.clover, plain.n);
  }
  return plain;
}

reference::Operator make_hard(CoarseOperator& m, bool symmetric, double reach) {
  // A sum of k random entries of amplitude a has the variance 2 k a^2 / 3. X is a twisted mass of 1
  // and noise of radius 0.2, which makes |X^-1|^2 about 1 / 0.96.
  const int n = m.options().n;
  m.set_twisted_mass(1);
  return make_random(m, symmetric, std::sqrt(reach * 0.96 * 3 / (16 * n)),
                     0.2 * std::sqrt(3.0 / (2 * n)));
}

} // namespace halograph::cli
