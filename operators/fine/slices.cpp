#include "codelets/fine/slices.hpp"

#include "fields/geometry/domains.hpp"
#include "fields/storage/vector_block.hpp"
#include "graph/program/run_once.hpp"
#include "graph/util/text.hpp"

#include <halograph/operators/domain_wall_operator.hpp>

namespace halograph {
namespace {

void record_slices(Program& program, const Vector& five, const Vector& four, Embedding how,
                   bool inwards) {
  const VectorShape& shape = five.shape();
  const bool walls = how == Embedding::walls;
  detail::require(shape.n % (2 * detail::spinor_numbers) == 0, "five has n = ", shape.n,
                  ", which is not 12 times an even number of slices");
  const int sources = shape.sources * (walls ? 1 : shape.n / detail::spinor_numbers);
  detail::require_shape("four", four, five.lattice(),
                        {detail::spinor_numbers, shape.precision, shape.parity, sources});
  for (std::size_t i = 0; const detail::Domain& domain : detail::domains_of(five.lattice())) {
    program.add(move_slices_codelet(domain.geometry, detail::part_in(five, i),
                                    detail::part_in(four, i), inwards, walls));
    ++i;
  }
}

} // namespace

void record_embed(Program& program, const Vector& five, const Vector& four, Embedding how) {
  record_slices(program, five, four, how, true);
}

void record_extract(Program& program, const Vector& four, const Vector& five, Embedding how) {
  record_slices(program, five, four, how, false);
}

void embed(const Vector& five, const Vector& four, Embedding how) {
  detail::start_once(five.lattice().context(),
                     [&](Program& program) { record_embed(program, five, four, how); });
}

void extract(const Vector& four, const Vector& five, Embedding how) {
  detail::start_once(five.lattice().context(),
                     [&](Program& program) { record_extract(program, four, five, how); });
}

} // namespace halograph
