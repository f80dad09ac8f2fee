#include "support/fields.hpp"

#include <algorithm>
#include <cmath>

namespace halograph::test {
namespace {

std::int64_t global_site(const Extents& lattice, const Box& box, std::int64_t index) {
  return reference::site_index(lattice, reference::site_in_box(box.origin, box.extents, index));
}

std::array<reference::Field, 2> shifted_fields(int n, double diagonal) {
  const double amplitude = 1 / std::sqrt(6.0 * n);
  const auto noise = reference::random_field(clover_seed, amplitude);
  return {reference::random_field(links_seed, amplitude),
          [=](std::int64_t i) { return noise(i) + (i % n == i / n % n ? diagonal : 0.0); }};
}

} // namespace

Values part_of(const reference::Field& field, const Extents& lattice, const Box& box,
               std::int64_t per_site) {
  return reference::box_values(field, lattice, box.origin, box.extents, per_site);
}

Source source_of(const reference::Field& field, const Extents& lattice) {
  return Source::function("the test field", [=](const Box& box, std::span<reference::Complex> out) {
    std::ranges::copy(part_of(field, lattice, box, std::ssize(out) / volume(box.extents)),
                      out.begin());
  });
}

Vector vector_of(const Lattice& lattice, const VectorShape& shape, const reference::Field& field) {
  Vector vector(lattice, shape);
  fill(vector, source_of(field, lattice.extents()));
  return vector;
}

std::vector<Vector> random_vectors(const Lattice& lattice, const VectorShape& shape, int count,
                                   std::uint32_t first_seed) {
  std::vector<Vector> vectors;
  for (int i = 0; i < count; ++i) {
    fill(vectors.emplace_back(lattice, shape), Source::random(first_seed + i));
  }
  return vectors;
}

Values gathered(const Vector& vector) {
  const Lattice& lattice = vector.lattice();
  const int n = vector.shape().n;
  const Values local = local_values(vector);
  Values whole(static_cast<std::size_t>(volume(lattice.extents()) * n));
  for (std::int64_t i = 0; i < volume(lattice.local_box().extents); ++i) {
    std::copy_n(local.begin() + i * n, n,
                whole.begin() + global_site(lattice.extents(), lattice.local_box(), i) * n);
  }
  if (lattice.context().size() > 1) {
    MPI_Allreduce(MPI_IN_PLACE, whole.data(), 2 * static_cast<int>(whole.size()), MPI_DOUBLE,
                  MPI_SUM, MPI_COMM_WORLD);
  }
  return whole;
}

Twins twins_of(const Lattice& lattice, const CoarseOptions& options, const reference::Field& links,
               const reference::Field& clover) {
  Twins m{CoarseOperator(lattice, options),
          {lattice.extents(), options.n, links, clover, options.kappa, options.twisted_mass}};
  m.ours.set_links(source_of(links, lattice.extents()), source_of(clover, lattice.extents()));
  return m;
}

Twins random_twins(const Lattice& lattice, const CoarseOptions& options, double amplitude) {
  Twins m{CoarseOperator(lattice, options),
          {lattice.extents(), options.n, reference::random_field(links_seed, amplitude),
           reference::random_field(clover_seed, amplitude), options.kappa, options.twisted_mass}};
  m.ours.set_links(Source::random(links_seed, amplitude), Source::random(clover_seed, amplitude));
  return m;
}

Twins shifted_twins(const Lattice& lattice, const CoarseOptions& options, double diagonal) {
  const auto [links, clover] = shifted_fields(options.n, diagonal);
  return twins_of(lattice, options, links, clover);
}

Twins symmetric_twins(const Lattice& lattice, const CoarseOptions& options, double diagonal) {
  const auto [links, clover] = shifted_fields(options.n, diagonal);
  return twins_of(lattice, options, reference::symmetric_links(links, options.n),
                  reference::symmetric_clover(clover, options.n));
}

reference::Field rough_gauge(const Lattice& lattice, std::uint32_t seed) {
  return reference::field_of(
      reference::values_of(reference::random_gauge(seed, 0.3), volume(lattice.extents()) * 36));
}

WilsonTwins wilson_twins(const Lattice& lattice, const WilsonOptions& options, std::uint32_t seed) {
  const reference::Field links = rough_gauge(lattice, seed);
  WilsonTwins twins{WilsonOperator(lattice, options),
                    {lattice.extents(), links, options.mass, options.csw,
                     sign_of(options.time_boundary), options.theta, options.twisted_mass,
                     options.twist_shifts, options.space_hop, options.space_csw,
                     options.time_boundary == TimeBoundary::open, options.cf}};
  twins.ours.set_links(source_of(links, lattice.extents()));
  return twins;
}

Vector stack_of(const Lattice& lattice, VectorShape shape,
                std::span<const reference::Field> fields) {
  std::vector<Source> sources;
  for (const reference::Field& field : fields) {
    sources.push_back(source_of(field, lattice.extents()));
  }
  shape.sources = static_cast<int>(fields.size());
  Vector stack(lattice, shape);
  fill(stack, sources);
  return stack;
}

Vector source_in(const Vector& stack, int source) {
  VectorShape shape = stack.shape();
  shape.sources = 1;
  Vector one(stack.lattice(), shape);
  copy_source(one, 0, stack, source);
  return one;
}

std::vector<reference::Field> uneven_fields(int count, std::uint32_t first_seed) {
  std::vector<reference::Field> fields(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) {
    fields[i] =
        reference::random_field(first_seed + i, std::array{1e12, 0.0, 1e-12, 1.0, 3e4}[i % 5]);
  }
  return fields;
}

double tolerance_of(const CoarseOptions& options) {
  switch (std::max(options.links.value_or(options.precision),
                   options.halo.value_or(options.precision))) {
  case Precision::f64: return 1e-14;
  case Precision::f32: return 2e-6;
  case Precision::i16: return 1e-4;
  default: return 2e-2;
  }
}

std::vector<CoarseOptions> offered_precisions(int n) {
  std::vector<CoarseOptions> all{{.n = n}};
  for (const Precision links : {Precision::f32, Precision::i16, Precision::i8}) {
    for (const Precision halo : {Precision::f32, Precision::i16, Precision::i8}) {
      all.push_back({.n = n, .precision = Precision::f32, .links = links, .halo = halo});
    }
  }
  return all;
}

reference::Flags flags_of(const Lattice& lattice, const ApplyOptions& options, Parity parity) {
  reference::Flags flags{.hop = options.terms != Terms::clover,
                         .clover = options.terms != Terms::hop,
                         .dagger = options.dagger};
  if (parity != Parity::both) {
    flags.parity = parity == Parity::even ? 0 : 1;
  }
  for (int mu = 0; mu < 4; ++mu) {
    flags.walls[mu] = options.comm_dim[mu] ? 1 : lattice.grid()[mu];
  }
  return flags;
}

double application_error(const Twins& m, const ApplyOptions& options, Parity parity) {
  const Lattice& lattice = m.ours.lattice();
  const Vector a(lattice, m.ours.shape());
  const Vector b(lattice, m.ours.shape());
  const Vector out(lattice, {m.plain.n, a.shape().precision, parity});
  fill(a, Source::random(a_seed));
  fill(b, Source::random(b_seed));
  fill(out, Source::random(99, 1e6)); // so that a value that is not written shows
  m.ours.apply(out, a, b, options);
  return reference::relative_error(gathered(out),
                                   reference::apply(m.plain, reference::random_field(a_seed),
                                                    reference::random_field(b_seed),
                                                    flags_of(lattice, options, parity)));
}

} // namespace halograph::test
