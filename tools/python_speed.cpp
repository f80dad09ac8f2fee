// The C++ side of python_speed.py: times solves for random sources, which it saves for Python.
//
//     halograph_python_speed GAUGE KAPPA CSW multigrid|bicgstab SOURCES REPEATS B.npy

#include <halograph/halograph.hpp>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
  namespace hg = halograph;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const hg::Context context;
  const hg::GaugeFile file = open_gauge(context, words.at(0));
  hg::WilsonOperator d(hg::Lattice(context, file.extents),
                       {.mass = 0.5 / std::stod(words.at(1)) - 4, .csw = std::stod(words.at(2))});
  d.set_links(file.links);
  const int sources = std::stoi(words.at(4));
  const hg::Solver solver = words.at(3) == "multigrid"
                                ? hg::Multigrid(d).solver({.sources = sources})
                                : hg::Solver(d, hg::SchurOperator(d.in_f32()),
                                             {.method = hg::Method::bicgstab, .sources = sources});
  const hg::Vector x(d.lattice(), solver.shape());
  const hg::Vector b(d.lattice(), solver.shape());
  std::vector<hg::Source> noise;
  noise.reserve(sources);
  for (int i = 0; i < sources; ++i) {
    noise.push_back(hg::Source::random(i));
  }
  fill(b, noise);
  save_npy(b, words.at(6), true);

  std::vector<std::chrono::duration<double>> times(std::stoul(words.at(5)));
  solver.solve(x, b); // which captures the graph
  for (auto& time : times) {
    const auto start = std::chrono::steady_clock::now();
    if (solver.solve(x, b).status != hg::SolveStatus::converged) {
      throw hg::Error("the solve has not converged");
    }
    time = std::chrono::steady_clock::now() - start;
  }
  std::ranges::sort(times);
  std::cout << times.at(times.size() / 2).count() << ' '
            << std::ranges::max(solver.reports(), {}, &hg::SolveReport::iterations).iterations
            << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
