#include "operators/halo.hpp"

#include "codelets/pack.hpp"

namespace halograph::detail {

Halo::Halo(const Lattice& lattice, int n, Precision precision, Parity parity)
    : precision_(precision), field_(lattice, n, precision, parity) {
  lattice.context().collectively([&] {
    for (int mu = 0; mu < dimensions; ++mu) {
      if (Internals::of(lattice).cut().has(mu)) {
        exchanges_[mu] = Exchange(lattice.context(), field_.messages(mu));
      }
    }
  });
}

void Halo::record(Program& program, const Vector& vector, Dimensions which) const {
  const auto& domains = domains_of(vector.lattice());
  for (std::size_t i = 0; i < domains.size(); ++i) {
    program.add(pack_codelet(domains[i].geometry, which, vector.buffers()[i], vector.shape(),
                             field_.faces(i, which), precision_));
  }
  Exchange all;
  for (int mu = 0; mu < dimensions; ++mu) {
    if (which.has(mu)) {
      all.include(exchanges_[mu]);
    }
  }
  all.record(program);
}

} // namespace halograph::detail
