#include "operators/even_odd/clover_inverse.hpp"

#include "fields/geometry/boxes.hpp"
#include "fields/geometry/domains.hpp"
#include "graph/context/parts.hpp"
#include "graph/mpi/communicator.hpp"
#include "graph/program/run_once.hpp"

#include <halograph/operators/schur_operator.hpp>

namespace halograph::detail {

SingularSites::SingularSites(const Lattice& lattice, std::size_t domain,
                             const std::array<std::uint64_t, 2>& complements) {
  std::ranges::transform(complements, first_.begin(), [&](std::uint64_t complement) {
    const auto site = static_cast<std::int64_t>(~complement);
    return complement == 0 ? nowhere
                           : index_in({.extents = lattice.extents()},
                                      coordinates_in(domains_of(lattice)[domain].box, site));
  });
}

void SingularSites::merge(const SingularSites& other) {
  std::ranges::transform(first_, other.first_, first_.begin(), std::ranges::min);
}

std::optional<std::int64_t> SingularSites::first(Parity parity) const {
  const std::int64_t index =
      parity == Parity::both ? std::ranges::min(first_) : first_[static_cast<std::size_t>(parity)];
  return index != nowhere ? std::optional(index) : std::nullopt;
}

SingularSites find_singular_sites(
    const Lattice& lattice,
    const std::function<void(Program&, std::size_t domain, const Buffer&)>& record) {
  const Context& context = lattice.context();
  SingularSites found;
  context.collectively([&] {
    for (std::size_t i = 0; i < domains_of(lattice).size(); ++i) {
      std::array<std::uint64_t, 2> complements{};
      const Buffer buffer = buffer_for(lattice, i, sizeof complements);
      run_once(context, [&](Program& program) { record(program, i, buffer); });
      buffer.read(std::span(complements));
      found.merge(SingularSites(lattice, i, complements));
    }
  });
  for (const SingularSites& other : communicator_of(context).gather(found)) {
    found.merge(other);
  }
  return found;
}

Precondition CloverInverseStatus::precondition(Parity parity) const {
  return std::make_shared<const std::function<void()>>([state = state_, parity] {
    if (!state->complete) {
      throw Error(
          "the operator's even-odd links are unfinished, after an error in its last update");
    }
    if (const std::optional<std::int64_t> index = state->found.first(parity)) {
      throw SingularClover(coordinates_in({.extents = state->extents}, *index));
    }
  });
}

} // namespace halograph::detail
