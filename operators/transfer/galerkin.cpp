// P^+ D P is found by applying D to columns of P, so it needs no kernel for each pair of operators,
// and its halos are the operator's own.
//
// The forward hops across a block's face mu give -Y[4+mu], and those of the adjoint -Y[mu]. With H
// the forward hops within a block plus half of the clover term, and H' the same of the adjoint, X
// is H + H'^+. Where the adjoint is G D G, its results follow from the others, and are exactly
// symmetric.

#include "operators/transfer/galerkin.hpp"

#include "codelets/transfer/galerkin.hpp"
#include "fields/geometry/domains.hpp"
#include "fields/storage/vector_block.hpp"
#include "graph/program/run_once.hpp"
#include "graph/util/text.hpp"
#include "operators/io/chunk_stream.hpp"

#include <halograph/operators/blas.hpp>

namespace halograph::detail {
namespace {

class GalerkinProduct {
public:
  GalerkinProduct(Dirac& fine, const TransferState& transfer, Twist twist)
      : fine_(&fine), transfer_(&transfer),
        kappa_(twist == Twist::left_out ? fine.untwisted() : nullptr),
        mirrors_(fine.is_gamma5_hermitian() && (twist == Twist::left_out || !fine.untwisted())),
        batch_(largest_divisor(transfer.coarse_shape().n, 12)),
        fines_(fine.lattice(), {fine.shape().n, fine.shape().precision, Parity::both, batch_}, 3),
        coarses_(lattice(), transfer.coarse_shape(batch_), 2),
        links_(new_matrices(lattice(), coarses_.shape(), directions)),
        clover_(new_matrices(lattice(), coarses_.shape(), 1)) {}

  void set_links_of(CoarseOperator& coarse) const {
    for (int first = 0; first < transfer_->coarse_shape().n; first += batch_) {
      run_once(lattice().context(), [&](Program& program) {
        for (std::size_t i = 0; i < links_.buffers.size(); ++i) {
          program.add(unit_columns_codelet(geometry(i), first, part_in(coarses_[0], i)));
        }
        transfer_->record_prolong(program, fines_[0], coarses_[0]);
        record_axpby(program, 0.5, fines_[0], 0, fines_[1]);
        record_columns(program, first, false);
        if (!mirrors_) {
          record_columns(program, first, true);
        }
      });
    }
    coarse.set_links(make_source({"the coarsened links", links_}),
                     make_source({"the coarsened clover term", clover_}));
  }

private:
  [[nodiscard]] const Lattice& lattice() const { return transfer_->coarse_lattice(); }

  [[nodiscard]] const Geometry& geometry(std::size_t domain) const {
    return domains_of(lattice())[domain].geometry;
  }

  void record_columns(Program& program, int first, bool dagger) const {
    const Vector columns = fines_[0];
    const Vector image = fines_[2];
    const Vector within = coarses_[0];
    const Vector across = coarses_[1];
    // Calls `place` for this pass, and for the adjoint's if that follows from it.
    const auto add = [&](const Vector& from, const DomainArrays& to, auto place) {
      for (std::size_t i = 0; i < to.buffers.size(); ++i) {
        program.add(add_columns_codelet(geometry(i), place(dagger, false), part_in(from, i),
                                        to.buffers[i]));
        if (mirrors_) {
          program.add(
              add_columns_codelet(geometry(i), place(true, true), part_in(from, i), to.buffers[i]));
        }
      }
    };
    fine_->record(program, {.out = image,
                            .in_a = columns,
                            .in_b = fines_[1],
                            .dagger = dagger,
                            .kappa = kappa_,
                            .hops = forward_directions});
    transfer_->record_restrict(program, within, image);
    for (int d = dimensions; d < directions; ++d) {
      fine_->record(program, {.out = image, .in_a = columns, .dagger = dagger, .hops = 1U << d});
      transfer_->record_restrict(program, across, image, d);
      record_axpy(program, -1, across, within);
      add(across, links_, [&](bool of_adjoint, bool mirrored) {
        return ColumnPlace{first, directions, of_adjoint ? reversed(d) : d, -1, mirrored, false};
      });
    }
    add(within, clover_, [&](bool of_adjoint, bool mirrored) {
      return ColumnPlace{first, 1, 0, 1, mirrored, of_adjoint};
    });
  }

  Dirac* fine_;
  const TransferState* transfer_;
  std::shared_ptr<const OwnKappa> kappa_;
  bool mirrors_;      ///< whether the adjoint is G D G
  int batch_;         ///< columns at a time
  VectorBlock fines_; ///< the columns of P, half of them, and an image
  VectorBlock coarses_;
  DomainArrays links_;
  DomainArrays clover_;
};

} // namespace

void set_galerkin_links(CoarseOperator& coarse, Dirac& fine, const TransferState& transfer,
                        Twist twist) {
  const Vector& basis = transfer.basis();
  require(fine.lattice() == basis.lattice() && fine.shape().n == basis.shape().n &&
              fine.shape().precision == basis.shape().precision,
          "fine must have the lattice, n and precision of the transfer's vectors");
  require(coarse.lattice() == transfer.coarse_lattice() &&
              coarse.shape().n == transfer.coarse_shape().n,
          "coarse must be on the transfer's coarse lattice, with n = ", transfer.coarse_shape().n);
  GalerkinProduct(fine, transfer, twist).set_links_of(coarse);
}

} // namespace halograph::detail
