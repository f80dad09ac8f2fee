#pragma once

#include "codelets/transfer/transfer.hpp"

#include <halograph/graph/program.hpp>

namespace halograph::detail {

/// These throw for what makes no transfer from vectors of `n` numbers a site.
void validate_block(const Extents& domain, const Extents& block);
void validate_vectors(int n, const Extents& block, int vectors);

/// What a `Transfer` refers to.
class TransferState {
public:
  TransferState(const Vector& vectors, const Extents& block);

  [[nodiscard]] const Vector& basis() const { return basis_; }
  [[nodiscard]] const Extents& block() const { return block_; }
  [[nodiscard]] const Lattice& coarse_lattice() const { return coarse_; }

  [[nodiscard]] VectorShape coarse_shape(int sources = 1) const {
    return {2 * basis_.shape().sources, basis_.shape().precision, Parity::both, sources};
  }

  void set_vectors(const Vector& vectors);

  /// How often that has been done.
  [[nodiscard]] std::int64_t changes() const { return changes_; }

  /// From now on keeps the even part of an f32 basis in 16 bits too, for the next two. Collective.
  void keep_halves();

  /// As the two below, but for even sites with the basis in 16 bits, if that is kept.
  void record_rough_restrict(Program& program, const Vector& coarse, const Vector& fine) const;
  void record_rough_prolong(Program& program, const Vector& fine, const Vector& coarse) const;

  /// `face` is as in codelets/transfer/transfer.hpp.
  void record_restrict(Program& program, const Vector& coarse, const Vector& fine,
                       int face = whole_block) const;
  void record_prolong(Program& program, const Vector& fine, const Vector& coarse) const;

private:
  void check(const Vector& fine, const Vector& coarse) const;

  [[nodiscard]] TransferParts parts(const Vector& basis, const Vector& fine, const Vector& coarse,
                                    std::size_t domain) const;

  [[nodiscard]] TransferParts rough_parts(const Vector& fine, const Vector& coarse,
                                          std::size_t domain) const;

  void update_halves() const;

  /// For a round of CholeskyQR in each block. Gives a coarse site where `from` is far from
  /// orthonormal.
  [[nodiscard]] std::optional<Extents> find_weights(const Vector& weights,
                                                    const Vector& from) const;

  Extents block_;
  Lattice coarse_;
  Vector basis_;
  std::vector<Buffer> halves_; ///< by domain, or none
  std::int64_t changes_ = 0;
};

} // namespace halograph::detail
