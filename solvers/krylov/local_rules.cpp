#include "solvers/krylov/local_rules.hpp"

namespace halograph::detail {

using krylov::LocalSums;
using krylov::Refinement;

LocalRules::LocalRules(const SolverOptions& options, Vector x, Vector r)
    : tolerances_{options.slice_tolerance, options.heavy_quark_tolerance}, x_(std::move(x)),
      r_(std::move(r)) {
  const Lattice& lattice = x_.lattice();
  const Extents domain = lattice.local_domains()[0].extents;
  const auto count = static_cast<std::size_t>(sources());
  of_planes_ = buffers_for(lattice, count * domain[2] * domain[3] * sizeof(LocalSums));
  lattice.context().collectively([&] {
    of_slices_ = Buffer(lattice.context(), count * slices() * sizeof(LocalSums));
    refinements_ = Buffer(lattice.context(), count * sizeof(Refinement));
    residuals_ = Buffer(lattice.context(), count * (slices() + 1) * sizeof(double), Memory::host);
  });
}

void LocalRules::record(Program& program, const KrylovScalars& scalars) const {
  scalars.repeat_while(program, offsetof(KrylovState, pending), [&] { // at most once
    record_measure(program, scalars);
    record_judge(program, scalars);
    record_mask(program);
  });
}

void LocalRules::complete(SolveReport& report, int source) const {
  std::vector<double> found(static_cast<std::size_t>(slices()) + 1);
  const std::size_t bytes = std::span(found).size_bytes();
  residuals_.slice(source * bytes, bytes).read(std::span(found));
  report.heavy_quark_residual = found.back();
  found.pop_back();
  report.slice_residuals = std::move(found);
}

template <class Make>
Codelet LocalRules::on_planes(const char* name, std::size_t domain, Mode of_r,
                              const std::vector<Access>& others, const Make& make) const {
  const Geometry& geometry = domains_of(x_.lattice())[domain].geometry;
  const VectorPart x = part_in(x_, domain);
  const VectorPart r = part_in(r_, domain);
  const int items = geometry.extent(2) * geometry.extent(3) * sources();
  std::vector<Access> accesses{{r.buffer, of_r}, {x.buffer, Mode::read}};
  std::ranges::copy(others, std::back_inserter(accesses));
  return with_real(x.shape.precision, [&]<class Real>(Real) {
    return team_codelet(name, accesses,
                        {items, 2 * static_cast<std::int64_t>(x.buffer.size()) / items},
                        [=](const Operands& at) {
                          return make(krylov::Planes<Real>{geometry, bound<Complex<Real>>(r, at),
                                                           bound<const Complex<Real>>(x, at)},
                                      at);
                        });
  });
}

void LocalRules::record_measure(Program& program, const KrylovScalars& scalars) const {
  const auto record_domain = [&](std::size_t i, const ReductionBuffers& reduction) {
    const ScalarBuffers states{.state = scalars.state(i), .outbox = {}};
    const Buffer& of_planes = of_planes_[i];
    program.add(on_planes(
        "norm", i, Mode::read,
        {{of_planes, Mode::read_write}, {states.state, Mode::read}, {refinements_, Mode::read}},
        [=, tolerances = tolerances_, refinements = refinements_]<class Real>(
            const krylov::Planes<Real>& planes, const Operands& at) {
          return krylov::MeasurePlanes<Real>{
              planes, tolerances, bound(states, planes.x.sources, at),
              at.get<Refinement>(refinements), at.get<LocalSums>(of_planes)};
        }));
    program.add(team_codelet(
        "reduce", {{of_planes, Mode::read}, {reduction.totals, Mode::write}}, {.items = sources()},
        [=, box = x_.lattice().local_domains()[i], slices = slices(), sources = sources(),
         totals = reduction.totals](const Operands& at) {
          return krylov::SumPlanes{box, slices, sources, at.get<LocalSums>(of_planes),
                                   at.get<LocalSums>(totals)};
        }));
  };
  record_reduction(program, x_.lattice(), slices() * int{sizeof(LocalSums) / sizeof(Scalar)},
                   sources(), {.totals = of_slices_}, record_domain);
}

void LocalRules::record_judge(Program& program, const KrylovScalars& scalars) const {
  const ScalarBuffers& set = scalars.set(0);
  const double sites = static_cast<double>(volume(x_.lattice().extents())) /
                       (x_.shape().parity == Parity::both ? 1 : 2);
  program.add(team_codelet(
      "reduce",
      {{set.state, Mode::read_write},
       {set.outbox, Mode::read_write},
       {of_slices_, Mode::read},
       {refinements_, Mode::read_write},
       {residuals_, Mode::read_write}},
      {.items = sources()},
      [=, tolerances = tolerances_, slices = slices(), sources = sources(), sums = of_slices_,
       refinements = refinements_, residuals = residuals_](const Operands& at) {
        return krylov::JudgeLocally{.tolerances = tolerances,
                                    .slices = slices,
                                    .sites = sites,
                                    .sums = at.get<LocalSums>(sums),
                                    .scalars = bound(set, sources, at),
                                    .refinements = at.get<Refinement>(refinements),
                                    .residuals = at.get<double>(residuals)};
      }));
}

void LocalRules::record_mask(Program& program) const {
  for (std::size_t i = 0; const Box& box : x_.lattice().local_domains()) {
    program.add(on_planes(
        "axpy", i++, Mode::read_write, {{of_slices_, Mode::read}, {refinements_, Mode::read}},
        [first = box.origin[3], slices = slices(), sums = of_slices_,
         refinements = refinements_]<class Real>(const krylov::Planes<Real>& planes,
                                                 const Operands& at) {
          return krylov::MaskPlanes<Real>{planes, first, slices, at.get<LocalSums>(sums),
                                          at.get<Refinement>(refinements)};
        }));
  }
}

} // namespace halograph::detail
