#include "common/names.hpp"
#include "common/session.hpp"

#include <cmath>

namespace halograph::cli {

ExitStatus run(const Dot& command) {
  const Context context = open_context(command.common);
  const VectorFile xs = open_everywhere(context, [&] { return open_vectors(command.x); });
  const VectorFile ys = open_everywhere(context, [&] { return open_vectors(command.y); });
  if (ys.extents != xs.extents || ys.n != xs.n) {
    const auto shape = [](const VectorFile& file) {
      return "the lattice " + to_text(file.extents) + " and N = " + std::to_string(file.n);
    };
    throw InvalidArgument(command.y.string() + ": its shape has " + shape(ys) + ", but " +
                          command.x.string() + " has " + shape(xs));
  }
  const Lattice lattice(context, xs.extents, command.common.lattice);
  check_writable(lattice, command.out);
  const VectorShape shape{xs.n, command.common.precision};
  const auto load = [&](const VectorFile& file) {
    std::vector<Vector> vectors;
    for (const Source& source : file.vectors) {
      fill(vectors.emplace_back(lattice, shape), source);
    }
    return vectors;
  };
  const bool same = command.x == command.y;
  const std::vector<Vector> x = load(xs);
  const std::vector<Vector> y = same ? x : load(ys);

  const auto dots = block_dot(x, y, {.hermitian = same, .reproducible = command.reproducible});
  const auto finite = [](auto z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); };
  if (!std::ranges::all_of(dots, finite)) {
    throw InvalidArgument(command.x.string() + " and " + command.y.string() +
                          ": their values are too large, and a dot is not finite");
  }
  const auto least_size = [](const std::vector<Vector>& vectors) {
    double least = HUGE_VAL;
    for (const Vector& vector : vectors) {
      const double size = maximum(vector);
      least = size > 0 ? std::min(least, size) : least;
    }
    return least;
  };
  const double least = least_normal(Precision::f64);
  if (std::ranges::any_of(dots, [&](auto z) { return std::abs(z) < least; }) &&
      least_size(x) * least_size(y) < least) {
    throw InvalidArgument(command.x.string() + " and " + command.y.string() +
                          ": their values are too small, and a dot underflows");
  }
  save_npy(context, dots, y.size(), command.out);

  Json report = describe(lattice, shape);
  report["block"] = {x.size(), y.size()};
  report["out"] = command.out.string();
  print(context, command.common, report,
        "wrote " + command.out.string() + ": " +
            summary(lattice, shape.n,
                    std::to_string(x.size()) + " x " + std::to_string(y.size()) + " dots"));
  return success;
}

} // namespace halograph::cli
