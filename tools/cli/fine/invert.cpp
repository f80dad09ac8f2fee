#include "common/names.hpp"
#include "fine/propagate.hpp"

namespace halograph::cli {
namespace {

void check_sources(const Invert& command, const VectorFile& file, const Fermion& d) {
  const Extents extents = d.fine().lattice().extents();
  const int n = quark_numbers(d.action());
  if (file.extents != extents || file.n != n) {
    const auto shape = [](Extents sites, int numbers) {
      std::ranges::reverse(sites);
      return "(" + to_text(sites) + "," + std::to_string(numbers) + ")";
    };
    throw InvalidArgument(command.source.string() + ": a source has the shape " +
                          shape(file.extents, file.n) + ", but must have " + shape(extents, n));
  }
}

bool touches_boundary(const Fermion& d, const Vector& b) {
  if (!d.vanishes_on(0)) {
    return false;
  }
  const int slices = b.lattice().extents()[3];
  return std::ranges::any_of(time_slice_squares(b), [&, i = 0](double sum) mutable {
    return d.vanishes_on(i++ % slices) && sum > 0;
  });
}

} // namespace

ExitStatus run(const Invert& command) {
  check(command);
  const Context context = open_context(command.common);
  ProgressLine progress(context, command.common);
  const VectorFile file = open_everywhere(context, [&] { return open_vectors(command.source); });
  const Fermion d = load_fermion(context, command, progress);
  const Lattice lattice = d.fine().lattice();
  check_sources(command, file, d);
  check_outputs(lattice, command, command.source, command.out);

  const auto count = static_cast<int>(file.vectors.size());
  VectorWriter writer(lattice, {file.n, command.common.precision}, command.out,
                      file.stacked ? std::optional(count) : std::nullopt);
  bool has_warned = false;
  const auto read = [&](const Vector& b, int first) {
    const int last = std::min(first + b.shape().sources, count);
    progress.stage("sources " + std::to_string(first + 1) + " to " + std::to_string(last) + " of " +
                   std::to_string(count));
    std::vector batch(file.vectors.begin() + first, file.vectors.begin() + last);
    batch.resize(static_cast<std::size_t>(b.shape().sources), Source::random(0, 0));
    fill(b, batch);
    if (!has_warned && touches_boundary(d, b)) {
      has_warned = true;
      progress.warn(command.source.string() +
                    ": it is not zero on the open boundary, where quarks vanish; that part stays "
                    "there, and has no effect on the other slices");
    }
  };
  const auto write = [&](const Vector& x, int /*first*/) { writer.append(x); };
  const Outcome outcome = propagate(d, command.how, command.multigrid, command.common, progress,
                                    {count, read, write, "the solutions"})
                              .outcome;
  print(context, command.common, outcome.report,
        outcome.text + (outcome.has_iterate
                            ? "\n" + counted(count, "solution") + " in " + command.out.string()
                            : ""));
  return outcome.status;
}

} // namespace halograph::cli
