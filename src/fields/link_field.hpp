#pragma once

#include "fields/formats.hpp"
#include "fields/lattice_state.hpp"

#include <vector>

namespace halograph::detail {

/// The eight links and the clover term of every site, with their ghost zones.
class LinkField {
public:
  /// All zero.
  LinkField(const Lattice& lattice, int n, Precision precision);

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

  [[nodiscard]] const Buffer& buffer(std::size_t domain) const { return buffers_[domain]; }
  [[nodiscard]] Buffer ghost_zone(std::size_t domain, int mu) const;

private:
  Lattice lattice_;
  int n_;
  Precision precision_;
  LinkLayout layout_;
  std::vector<Buffer> buffers_;
};

} // namespace halograph::detail
