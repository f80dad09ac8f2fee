#include "codelets/reduce/plane_squares.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/context/parts.hpp"
#include "graph/mpi/communicator.hpp"
#include "graph/program/run_once.hpp"

#include <halograph/operators/reductions.hpp>

namespace halograph {
namespace {

/// Of one domain, by plane and then by source.
std::vector<double> plane_squares(const Vector& x, std::size_t domain) {
  const detail::Geometry& geometry = detail::domains_of(x.lattice())[domain].geometry;
  const detail::VectorPart part = detail::part_in(x, domain);
  const int items = geometry.extent(2) * geometry.extent(3) * x.shape().sources;
  std::vector<double> sums(static_cast<std::size_t>(items));
  const Buffer found = detail::buffer_for(x.lattice(), domain, std::span(sums).size_bytes());
  const detail::Workload work{items, static_cast<std::int64_t>(part.buffer.size()) / items};
  detail::run_once(x.lattice().context(), [&](Program& program) {
    detail::with_real(x.shape().precision, [&]<class Real>(Real) {
      program.add(team_codelet(
          "norm", {{part.buffer, Mode::read}, {found, Mode::write}}, work, [=](const Operands& at) {
            return detail::PlaneSquares<Real>{geometry,
                                              detail::bound<const detail::Complex<Real>>(part, at),
                                              at.get<double>(found)};
          }));
    });
  });
  found.read(std::span(sums));
  return sums;
}

} // namespace

std::vector<double> time_slice_squares(const Vector& x) {
  const Context& context = x.lattice().context();
  const std::int64_t slices = x.lattice().extents()[3];
  const int sources = x.shape().sources;
  std::vector<double> mine(static_cast<std::size_t>(slices * sources));
  context.collectively([&] {
    for (std::size_t domain = 0; const Box& box : x.lattice().local_domains()) {
      for (int item = 0; const double sum : plane_squares(x, domain++)) {
        mine[item % sources * slices + box.origin[3] + item / sources / box.extents[2]] += sum;
        ++item;
      }
    }
  });
  std::vector<double> all(mine.size() * static_cast<std::size_t>(context.size()));
  detail::communicator_of(context).gather(std::as_bytes(std::span(mine)),
                                          std::as_writable_bytes(std::span(all)));
  std::vector<double> totals(mine.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    totals[i % totals.size()] += all[i];
  }
  return totals;
}

} // namespace halograph
