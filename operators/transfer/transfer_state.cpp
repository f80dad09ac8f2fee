#include "operators/transfer/transfer_state.hpp"

#include "fields/geometry/boxes.hpp"
#include "fields/geometry/domains.hpp"
#include "fields/storage/vector_block.hpp"
#include "graph/program/run_once.hpp"
#include "graph/util/text.hpp"
#include "operators/even_odd/clover_inverse.hpp"

namespace halograph::detail {
namespace {

Lattice coarsened(const Vector& vectors, const Extents& block) {
  const Lattice& fine = vectors.lattice();
  fine.context().require_same("blocks", join(block, ","));
  validate_block(domains_of(fine)[0].box.extents, block);
  validate_vectors(vectors.shape().n, block, vectors.shape().sources);
  require(vectors.shape().parity == Parity::both, "vectors must hold both parities");
  Extents extents{};
  std::ranges::transform(fine.extents(), block, extents.begin(), std::divides{});
  return lattice_like(fine, extents);
}

/// Kernels count their threads in an int.
void require_size(const Vector& fine) {
  const VectorShape& shape = fine.shape();
  require(std::int64_t{domains_of(fine.lattice())[0].geometry.sites()} * shape.n *
                  divide_up(shape.sources, transfer_tile) <=
              1 << 30,
          "too large: a transfer is limited to 2^30 numbers in a domain, for each six sources");
}

} // namespace

void validate_block(const Extents& domain, const Extents& block) {
  for (int mu = 0; mu < dimensions; ++mu) {
    require(block[mu] >= 1 && domain[mu] % block[mu] == 0, "the block ", join(block, ","),
            " does not divide a domain's extents ", join(domain, ","));
  }
}

void validate_vectors(int n, const Extents& block, int vectors) {
  require(n % 4 == 0 && n <= max_n, "a transfer needs n to be a multiple of 4, up to ", max_n,
          ", and it is ", n);
  require(is_valid_n(std::int64_t{2} * vectors) && vectors % 2 == 0, "there are ", vectors,
          " vectors, but there must be an even number from 2 to ", max_n / 2);
  require(vectors <= volume(block) * n / 2, "there are ", vectors, " vectors, but the block ",
          join(block, ","), " has only ", volume(block) * n / 2, " numbers of a chirality");
}

TransferState::TransferState(const Vector& vectors, const Extents& block)
    : block_(block), coarse_(coarsened(vectors, block)),
      basis_(vectors.lattice(), vectors.shape()) {
  set_vectors(vectors);
}

TransferParts TransferState::parts(const Vector& basis, const Vector& fine, const Vector& coarse,
                                   std::size_t domain) const {
  return {Aggregates(domains_of(fine.lattice())[domain].box, block_), part_in(basis, domain),
          part_in(fine, domain), part_in(coarse, domain)};
}

std::optional<Extents> TransferState::find_weights(const Vector& weights,
                                                   const Vector& from) const {
  const double epsilon = from.shape().precision == Precision::f64 ? 0x1p-52 : 0x1p-23;
  const double shift = 8 * epsilon * from.shape().sources;
  const Vector gram(coarse_, weights.shape());
  const auto record = [&](Program& program, std::size_t i, const Buffer& flawed) {
    program.add(restrict_codelet(parts(from, from, gram, i)));
    program.add(invert_gram_codelet(domains_of(coarse_)[i].geometry, shift, part_in(gram, i),
                                    part_in(weights, i), flawed));
  };
  const std::optional<std::int64_t> first =
      find_singular_sites(coarse_, record).first(Parity::both);
  return first ? std::optional(coordinates_in({.extents = coarse_.extents()}, *first))
               : std::nullopt;
}

void TransferState::set_vectors(const Vector& vectors) {
  require_shape("vectors", vectors, basis_.lattice(), basis_.shape());
  require_size(vectors);
  // With a shift, a round cannot break down, and lowers the condition number by about the shift's
  // root. Once the vectors are nearly orthonormal, one without makes them so to rounding error.
  constexpr int most_rounds = 6;
  const Vector weights(coarse_, coarse_shape(vectors.shape().sources));
  Vector from = vectors;
  std::optional<Extents> flawed;
  for (int round = 0; round < most_rounds; ++round) {
    flawed = find_weights(weights, from);
    const Vector to = flawed ? Vector(from.lattice(), from.shape()) : basis_;
    run_once(coarse_.context(), [&](Program& program) {
      for (std::size_t i = 0; i < to.buffers().size(); ++i) {
        program.add(prolong_codelet(parts(from, to, weights, i)));
      }
    });
    if (!flawed) {
      ++changes_;
      update_halves();
      return;
    }
    from = to;
  }
  throw InvalidArgument(
      "the vectors are not finite, or not independent, in the block of the coarse site x,y,z,t = " +
      join(flawed.value_or(Extents{}), ","));
}

void TransferState::keep_halves() {
  if (!halves_.empty()) {
    return;
  }
  const Lattice& fine = basis_.lattice();
  halves_ =
      buffers_for(fine, halved_basis_bytes({domains_of(fine)[0].box, block_}, basis_.shape()));
  update_halves();
}

TransferParts TransferState::rough_parts(const Vector& fine, const Vector& coarse,
                                         std::size_t domain) const {
  TransferParts found = parts(basis_, fine, coarse, domain);
  found.halves =
      !halves_.empty() && fine.shape().parity == Parity::even ? halves_[domain] : Buffer();
  return found;
}

void TransferState::update_halves() const {
  run_once(coarse_.context(), [&](Program& program) {
    for (std::size_t i = 0; i < halves_.size(); ++i) {
      program.add(halve_basis_codelet({.aggregates = {domains_of(basis_.lattice())[i].box, block_},
                                       .basis = part_in(basis_, i),
                                       .fine = part_in(basis_.view(Parity::even), i),
                                       .coarse = {},
                                       .halves = halves_[i]}));
    }
  });
}

void TransferState::record_rough_restrict(Program& program, const Vector& coarse,
                                          const Vector& fine) const {
  check(fine, coarse);
  for (std::size_t i = 0; i < fine.buffers().size(); ++i) {
    program.add(restrict_codelet(rough_parts(fine, coarse, i)));
  }
}

void TransferState::record_rough_prolong(Program& program, const Vector& fine,
                                         const Vector& coarse) const {
  check(fine, coarse);
  for (std::size_t i = 0; i < fine.buffers().size(); ++i) {
    program.add(prolong_codelet(rough_parts(fine, coarse, i)));
  }
}

void TransferState::check(const Vector& fine, const Vector& coarse) const {
  const VectorShape& has = fine.shape();
  require_shape("fine", fine, basis_.lattice(),
                {basis_.shape().n, basis_.shape().precision, has.parity, has.sources});
  require_shape("coarse", coarse, coarse_, coarse_shape(has.sources));
  require_size(fine);
}

void TransferState::record_restrict(Program& program, const Vector& coarse, const Vector& fine,
                                    int face) const {
  check(fine, coarse);
  for (std::size_t i = 0; i < fine.buffers().size(); ++i) {
    program.add(restrict_codelet(parts(basis_, fine, coarse, i), face));
  }
}

void TransferState::record_prolong(Program& program, const Vector& fine,
                                   const Vector& coarse) const {
  check(fine, coarse);
  for (std::size_t i = 0; i < fine.buffers().size(); ++i) {
    program.add(prolong_codelet(parts(basis_, fine, coarse, i)));
  }
}

} // namespace halograph::detail
