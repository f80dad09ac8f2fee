#include "session.hpp"

namespace halograph::cli {

ExitStatus run(const Apply& command) {
  const Context context = open_context(command.common);
  const OperatorFiles files =
      open_everywhere(context, [&] { return open_operator(command.folder); });
  const Lattice lattice(context, files.extents, command.common.lattice);
  CoarseOperator m(lattice, operator_options(command.common, files.n, command.masses));
  const Vector out(lattice, {files.n, command.common.precision, command.parity});
  check_writable(lattice, command.out);
  const Vector in_a = load_vector(lattice, m.shape(), command.in_a);
  const Vector in_b = command.in_b ? load_vector(lattice, m.shape(), *command.in_b) : in_a;
  m.set_links(files.links, files.clover);

  m.apply(out, in_a, in_b, command.options);
  save_npy(out, command.out);

  Json report = describe(m, command.parity);
  report["out"] = command.out.string();
  print(context, command.common, report,
        "wrote " + command.out.string() + ": " + summary(m, command.parity));
  return success;
}

} // namespace halograph::cli
