// Solves (m^2 - Laplacian) x = b by the library's CG, with a stencil of the driver's own. The
// library packs and sends its halo while the interior runs. On a GPU the whole solve is one graph,
// whose loop is unrolled as it is for the library's operators.

#include "laplace.hpp"

#include <halograph/halograph.hpp>

#include <iostream>
#include <numbers>

namespace {

namespace hg = halograph;

#ifdef WITH_CUDA
constexpr hg::Backend backend = hg::Backend::automatic;
#else
constexpr hg::Backend backend = hg::Backend::cpu;
#endif

constexpr double mass_squared = 0.01;
constexpr int n = Laplace::reals / 2;

class LaplaceOperator final : public hg::LinearOperator {
public:
  explicit LaplaceOperator(const hg::Lattice& lattice)
      : lattice_(lattice), halo_(lattice, {.n = n}) {}

  [[nodiscard]] const hg::Lattice& lattice() const override { return lattice_; }
  [[nodiscard]] hg::VectorShape shape() const override { return {.n = n}; }

  void record(hg::Program& program, const hg::Vector& out, const hg::Vector& in) const override {
    halo_.record(program, in, [&] { record_part(program, out, in, false); });
    record_part(program, out, in, true);
    was_unrolled_ = was_unrolled_ || program.guard();
  }

  [[nodiscard]] bool was_unrolled() const { return was_unrolled_; }

private:
  void record_part(hg::Program& program, const hg::Vector& out, const hg::Vector& in,
                   bool is_exterior) const {
    const std::vector<hg::Box> domains = lattice_.local_domains();
    for (std::size_t d = 0; d < domains.size(); ++d) {
      const hg::Buffer to = out.buffers()[d];
      const hg::Buffer from = in.buffers()[d];
      const hg::Buffer guard = program.guard();
      const std::array<hg::Buffer, 8> ghosts = halo_.ghosts(d);
      const hg::Extents extents = domains[d].extents;
      hg::Codelet codelet{.name = is_exterior ? "laplace_exterior" : "laplace_interior",
                          .accesses = {{to, is_exterior ? hg::Mode::read_write : hg::Mode::write},
                                       {from, hg::Mode::read},
                                       {guard, hg::Mode::read}},
                          .items = hg::volume(extents),
                          .tile = 4096};
      for (std::size_t i = 0; i < 8 && is_exterior; ++i) {
        codelet.accesses.push_back({ghosts[i], hg::Mode::read});
      }
      const auto bind = [=](const hg::Operands& at) {
        Laplace laplace{.out = at.get<double>(to),
                        .in = at.get<double>(from),
                        .ghosts = {},
                        .guard = at.get<std::int32_t>(guard),
                        .extents = {},
                        .is_cut = {},
                        .sites = static_cast<int>(hg::volume(extents)),
                        .mass_squared = mass_squared,
                        .is_exterior = is_exterior};
        for (std::size_t i = 0; i < 8; ++i) {
          laplace.ghosts[i] = is_exterior ? at.get<double>(ghosts[i]) : nullptr;
          laplace.extents[i % 4] = extents[i % 4];
          laplace.is_cut[i % 4] = static_cast<bool>(ghosts[i]);
        }
        return laplace;
      };
      codelet.cpu = [bind](const hg::Operands& at, hg::Range tile) {
        const Laplace laplace = bind(at);
        for (std::int64_t site = tile.begin; site < tile.end; ++site) {
          laplace(static_cast<int>(site));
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

  hg::Lattice lattice_;
  hg::Halo halo_;
  mutable bool was_unrolled_ = false;
};

/// A sum of plane waves, each times that power of its eigenvalue.
hg::Vector waves(const hg::Lattice& lattice, int power) {
  const auto [origin, extents] = lattice.local_box();
  std::vector<std::complex<double>> values(hg::volume(extents) * n);
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (int wave = static_cast<int>(i % n); wave < 80; wave += n) {
      double phase = 0;
      double eigenvalue = mass_squared;
      for (int mu = 0, site = static_cast<int>(i / n); mu < 4; site /= extents[mu++]) {
        const double p = 2 * std::numbers::pi * (wave >> mu) / lattice.extents()[mu];
        phase += p * (origin[mu] + site % extents[mu]);
        eigenvalue += 2 - 2 * std::cos(p);
      }
      values[i] += std::polar(std::pow(eigenvalue, power), phase);
    }
  }
  const hg::Vector vector(lattice, {.n = n});
  fill(vector, hg::Source::array(values.data(), {}));
  return vector;
}

bool run() {
  const hg::Context context({.backend = backend});
  const hg::Lattice lattice(context, {8, 8, 8, 8 * context.size()},
                            {.grid = hg::Extents{1, 1, 1, context.size()}, .self_halo = true});
  const LaplaceOperator laplace(lattice);
  const hg::Solver cg(laplace, {.method = hg::Method::cg, .tolerance = 1e-12});
  const hg::Vector b = waves(lattice, 1);
  const hg::Vector x(lattice, b.shape());

  const hg::Counters before = context.counters();
  const hg::SolveReport report = cg.solve(x, b);
  const std::int64_t graphs = context.counters().graph_launches - before.graph_launches;

  const hg::Vector exact = waves(lattice, 0);
  axpy(-1, exact, x);
  const double error = norm(x) / norm(exact);
  const bool is_one_graph = context.executor() == hg::Executor::captured && context.size() == 1;
  const bool is_unrolled = graphs == 1 && laplace.was_unrolled();
  const bool passed =
      report.status == hg::SolveStatus::converged && error < 1e-9 && (!is_one_graph || is_unrolled);
  if (context.rank() == 0) {
    std::cout << "CG took " << report.iterations << " steps, and its error is " << error << '\n'
              << "on " << context.device_name() << " it launched " << graphs << " CUDA graphs"
              << (is_unrolled ? ", with its loop unrolled\n" : "\n")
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
