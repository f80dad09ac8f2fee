// Records a codelet of the driver's own, the product with G = gamma_5, in one program with the
// library's operator, BLAS and reduction. The program tests that G M G is the adjoint of M.

#include "gamma5.hpp"

#include <halograph/halograph.hpp>

#include <iostream>

namespace {

namespace hg = halograph;

#ifdef WITH_CUDA
constexpr hg::Backend backend = hg::Backend::automatic;
#else
constexpr hg::Backend backend = hg::Backend::cpu;
#endif

/// One codelet for each of the rank's domains. Its edges follow from the accesses that it declares.
void record_gamma5(hg::Program& program, const hg::Vector& out, const hg::Vector& in) {
  const int n = in.shape().n;
  for (std::size_t domain = 0; domain < in.buffers().size(); ++domain) {
    const hg::Buffer to = out.buffers()[domain];
    const hg::Buffer from = in.buffers()[domain];
    const auto sites = static_cast<std::int64_t>(to.size() / sizeof(std::complex<double>)) / n;
    const auto bind = [=](const hg::Operands& at) {
      return Gamma5{at.get<double>(to), at.get<double>(from), sites, n};
    };
    hg::Codelet codelet{.name = "gamma5",
                        .accesses = {{to, hg::Mode::write}, {from, hg::Mode::read}},
                        .items = sites,
                        .tile = 64};
    codelet.cpu = [bind](const hg::Operands& at, hg::Range tile) {
      const Gamma5 g = bind(at);
      for (std::int64_t i = tile.begin * 2 * g.n; i < tile.end * 2 * g.n; ++i) {
        g.out[i] = i % (2 * g.n) < g.n ? g.in[i] : -g.in[i];
      }
    };
#ifdef WITH_CUDA
    codelet.cuda = [bind](const hg::Operands& at, hg::CudaQueue& queue) {
      launch(bind(at), queue);
    };
#endif
    program.add(std::move(codelet));
  }
}

bool run() {
  const hg::Context context({.backend = backend});
  const hg::Lattice lattice(context, {4, 4, 4, 4 * context.size()});
  hg::CoarseOperator m(lattice, {.n = 12, .kappa = 0.25, .symmetry = hg::Symmetry::refuse});

  const hg::Vector in = hg::Vector::slot(lattice, m.shape());
  const hg::Vector a(lattice, m.shape());
  const hg::Vector b(lattice, m.shape());
  const hg::Vector adjoint(lattice, m.shape());
  const hg::Buffer square(context, sizeof(std::complex<double>));
  hg::Program program(context);
  record_gamma5(program, a, in);
  m.record(program, b, a);
  record_gamma5(program, a, b);
  m.record_adjoint(program, adjoint, in); // which overlaps the three above
  record_axpy(program, -1, adjoint, a);
  record_dot(program, square, a, a);

  // Each run takes another vector, and the links of the moment, with no new recording.
  const auto gap = [&](std::uint32_t seed) {
    const hg::Vector v(lattice, m.shape());
    fill(v, hg::Source::random(seed));
    program.launch({in.bind(v)});
    std::complex<double> value;
    square.read(std::span(&value, 1));
    return std::sqrt(value.real()) / norm(adjoint);
  };
  m.set_links(hg::Source::random(1), hg::Source::random(2));
  const double without = gap(3);
  const hg::Counters before = context.counters();
  m.set_links(hg::Source::random_symmetric(1), hg::Source::random_symmetric(2));
  const double with = gap(4);
  const std::int64_t graphs = context.counters().graph_launches - before.graph_launches;

  const bool is_one_graph = context.executor() == hg::Executor::captured && context.size() == 1;
  const bool passed = with < 1e-14 && without > 0.5 && (!is_one_graph || graphs == 1) &&
                      context.counters().captures == before.captures;
  if (context.rank() == 0) {
    std::cout << "|G M G v - M^+ v| / |M^+ v| is " << with << " for symmetric links, and "
              << without << " for others\n"
              << "a run on " << context.device_name() << " launched " << graphs << " CUDA graphs\n"
              << (passed ? "passed" : "FAILED") << '\n';
  }
  return passed;
}

} // namespace

int main() {
  try {
    return run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
