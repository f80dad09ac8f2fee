#pragma once

#include "fields/geometry/domains.hpp"
#include "fields/layout/link_layout.hpp"

#include <vector>

namespace halograph::detail {

/// The eight links, or four of a symmetric operator, and the clover term of every site, with their
/// ghost zones.
class LinkField {
public:
  /// All zero.
  LinkField(const Lattice& lattice, int n, Precision precision, bool symmetric);

  [[nodiscard]] bool is_symmetric() const { return backward_.empty(); }

  /// Drops the backward links, or adds them as zeros. Collective.
  void set_symmetric(bool symmetric);

  [[nodiscard]] const Lattice& lattice() const { return lattice_; }
  [[nodiscard]] int n() const { return n_; }
  [[nodiscard]] Precision precision() const { return precision_; }

  /// The same for every domain.
  [[nodiscard]] const LinkLayout& layout() const { return layout_; }
  [[nodiscard]] std::size_t matrix_bytes() const;

  /// What a stored 1 stands for, among matrices whose largest real or imaginary part is `largest`.
  [[nodiscard]] double step(double largest) const {
    return is_fixed(precision_) ? largest / full_scale(precision_) : 1.0;
  }

  /// What one domain's matrices take, without ghost zones.
  [[nodiscard]] std::int64_t domain_bytes() const;

  [[nodiscard]] LinkBuffers buffers(std::size_t domain) const;

  /// Empty for a slot that is not kept.
  [[nodiscard]] Buffer ghost_zone(std::size_t domain, int slot) const;

private:
  [[nodiscard]] std::vector<Buffer> allocate(int slot) const;

  Lattice lattice_;
  int n_;
  Precision precision_;
  LinkLayout layout_;
  std::vector<Buffer> forward_;
  std::vector<Buffer> backward_;
};

} // namespace halograph::detail
