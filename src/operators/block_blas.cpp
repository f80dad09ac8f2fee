#include "operators/block_blas.hpp"

#include "codelets/reduce.hpp"
#include "fields/lattice_state.hpp"
#include "graph/program_state.hpp"
#include "graph/transport.hpp"

namespace halograph::detail {
namespace {

Arrays arrays_of(const VectorBlock& block, std::size_t domain) {
  return {block.buffers()[domain], block.shape().precision, block.count()};
}

std::size_t scalars(std::int64_t count) {
  return static_cast<std::size_t>(count) * scalar_bytes;
}

/// Records one domain's share of the dots.
void record_domain_dots(Program& program, const Buffer& sums, const std::vector<Dots>& groups,
                        std::size_t domain) {
  const Vector& any = groups.front().y;
  const auto count = static_cast<int>(sums.size() / scalar_bytes);
  const int terms = parts_of(length_of(arrays_of(any, domain))).count();
  const Buffer parts = Internals::of(any.lattice())
                           .scratch(concat("parts ", domain), scalars(std::int64_t{count} * terms));
  std::size_t offset = 0;
  for (const auto& [x, y] : groups) {
    const std::size_t bytes = scalars(std::int64_t{x.count()} * terms);
    program.add(partial_dots_codelet(parts.slice(offset, bytes), arrays_of(x, domain),
                                     y.buffers()[domain]));
    offset += bytes;
  }
  program.add(sum_codelet(sums, parts,
                          {.sums = count, .terms = terms, .sum_stride = terms, .term_stride = 1}));
}

} // namespace

void record_combine(Program& program, const Vector& out, const std::optional<Vector>& base,
                    const Weights& weights, const VectorBlock& x) {
  VectorShape shape = out.shape();
  if (base) {
    require_shape("base", *base, out.lattice(), shape);
  }
  shape.precision = x.shape().precision;
  require_shape("x", x, out.lattice(), shape);
  for (std::size_t i = 0; i < out.buffers().size(); ++i) {
    program.add(combine_codelet(arrays_of(out, i), base ? base->buffers()[i] : Buffer(), weights,
                                arrays_of(x, i)));
  }
}

void record_dots(Program& program, const Buffer& results, const std::vector<Dots>& groups) {
  const Vector& any = groups.front().y;
  int count = 0;
  for (const auto& [x, y] : groups) {
    require_shape("x", x, any.lattice(), any.shape());
    require_shape("y", y, any.lattice(), any.shape());
    count += x.count();
  }
  const Buffer sums = results.slice(0, scalars(count));
  LatticeState& lattice = Internals::of(any.lattice());
  const auto domains = static_cast<int>(volume(any.lattice().grid()));
  if (domains == 1) {
    record_domain_dots(program, sums, groups, 0);
    return;
  }
  // Every rank adds every domain's sums in the grid's order, so all get the same bits.
  const Buffer mine = lattice.scratch("sums", sums.size() * lattice.domains().size());
  for (std::size_t i = 0; i < lattice.domains().size(); ++i) {
    record_domain_dots(program, mine.slice(i * sums.size(), sums.size()), groups, i);
  }
  Buffer all = mine;
  if (lattice.context().size() > 1) {
    all = lattice.scratch("all sums", scalars(std::int64_t{count} * domains));
    record_gather(program, all, mine,
                  lattice.scratch("gather", mine.size() + all.size(), Memory::host));
  }
  program.add(sum_codelet(sums, all,
                          {.sums = count, .terms = domains, .sum_stride = 1, .term_stride = count},
                          lattice.domain_order()));
}

double largest_part(const Vector& x) {
  const Context& context = x.lattice().context();
  const Buffer magnitude = Internals::of(x.lattice()).scratch("largest", sizeof(Magnitude));
  double largest = 0;
  magnitude.write(std::span(&largest, 1));
  run_once(context, [&](Program& program) {
    for (std::size_t i = 0; i < x.buffers().size(); ++i) {
      program.add(measure_vector_codelet(magnitude, arrays_of(x, i)));
    }
  });
  magnitude.read(std::span(&largest, 1));
  for (const double other : Internals::of(context).communicator().gather(largest)) {
    largest = max_magnitude(largest, other);
  }
  return largest;
}

void scaled_copy(const Vector& to, double factor, const Vector& from) {
  run_once(to.lattice().context(), [&](Program& program) {
    record_combine(program, to, std::nullopt, {.factor = {factor, 0}}, from);
  });
}

} // namespace halograph::detail
