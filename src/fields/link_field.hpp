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
