#include "common/session.hpp"

#include <cmath>

namespace halograph::cli {
namespace {

/// Throws if a source of `out` has overflowed or underflowed. It may change the inputs.
void require_in_range(const CoarseOperator& m, const Vector& out, const Vector& in_a,
                      const Vector& in_b, const Apply& command) {
  const Precision precision = out.shape().precision;
  const auto refuse = [&](bool wrong, const std::string& how) {
    if (wrong) {
      throw InvalidArgument("the result is " + how + " " + std::string(to_string(precision)));
    }
  };
  const auto is_tiny = [&](double size) { return size != 0 && size < least_normal(precision); };
  const std::vector<double> sizes = maximum(out, Scope::global);
  refuse(!std::ranges::all_of(sizes, [](double size) { return std::isfinite(size); }),
         "not finite in");
  refuse(std::ranges::any_of(sizes, is_tiny) ||
             (command.options.terms == Terms::hop && is_tiny(std::abs(command.masses.kappa))),
         "too small for");
  if (std::ranges::min(sizes) > 0) {
    return;
  }
  // A true zero stays one for a larger input.
  const double largest = std::max(std::ranges::max(maximum(in_a, Scope::global)),
                                  std::ranges::max(maximum(in_b, Scope::global)));
  const double range = 1 / least_normal(precision);
  const double factor = std::min(range, std::sqrt(range) / largest);
  scale(factor, in_a);
  if (command.in_b) {
    scale(factor, in_b);
  }
  const Vector again(out.lattice(), out.shape());
  m.apply(again, in_a, in_b, command.options);
  for (std::size_t i = 0; const double size : maximum(again, Scope::global)) {
    refuse(sizes[i++] == 0 && size > 0 && size / factor < least_normal(precision), "too small for");
  }
}

} // namespace

ExitStatus run(const Apply& command) {
  const Context context = open_context(command.common);
  const OperatorFiles files =
      open_everywhere(context, [&] { return open_operator(command.folder); });
  const Lattice lattice(context, files.extents, command.common.lattice);
  CoarseOperator m(lattice, operator_options(command.common, files.n, command.masses));
  check_output(lattice, command.out, command.folder);
  const auto [in_a, stacked] = load_vector(lattice, m.shape(), command.in_a);
  const Vector in_b = command.in_b ? load_vector(lattice, m.shape(), *command.in_b).vector : in_a;
  const int sources = in_a.shape().sources;
  if (command.in_b && in_b.shape().sources != sources) {
    throw InvalidArgument(command.in_b->string() + ": it holds " +
                          counted(in_b.shape().sources, "vector") + ", but " +
                          command.in_a.string() + " holds " + std::to_string(sources));
  }
  const Vector out(lattice, {files.n, command.common.precision, command.parity, sources});
  m.set_links(files.links, files.clover);

  m.apply(out, in_a, in_b, command.options);
  require_in_range(m, out, in_a, in_b, command);
  save_npy(out, command.out, stacked);

  Json report = describe(m, out.shape());
  report["out"] = command.out.string();
  print(context, command.common, report,
        "wrote " + command.out.string() + ": " + summary(m, out.shape()));
  return success;
}

} // namespace halograph::cli
