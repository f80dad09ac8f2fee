#include "common/session.hpp"

namespace halograph::cli {

ExitStatus run(const Apply& command) {
  const Context context = open_context(command.common);
  const OperatorFiles files =
      open_everywhere(context, [&] { return open_operator(command.folder); });
  const Lattice lattice(context, files.extents, command.common.lattice);
  CoarseOperator m(lattice, operator_options(command.common, files.n, command.masses));
  check_writable(lattice, command.out);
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
  save_npy(out, command.out, stacked);

  Json report = describe(m, out.shape());
  report["out"] = command.out.string();
  print(context, command.common, report,
        "wrote " + command.out.string() + ": " + summary(m, out.shape()));
  return success;
}

} // namespace halograph::cli
