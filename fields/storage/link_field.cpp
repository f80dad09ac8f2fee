#include "fields/storage/link_field.hpp"

namespace halograph::detail {

LinkField::LinkField(const Lattice& lattice, int n, Precision precision, bool symmetric)
    : lattice_(lattice), n_(n), precision_(precision),
      layout_(domains_of(lattice).front().geometry, cut_of(lattice)),
      forward_(allocate(dimensions)) {
  set_symmetric(symmetric);
}

std::vector<Buffer> LinkField::allocate(int slot) const {
  return buffers_for(lattice_, static_cast<std::size_t>(layout_.matrices(slot)) * matrix_bytes());
}

void LinkField::set_symmetric(bool symmetric) {
  if (symmetric != is_symmetric()) {
    backward_ = symmetric ? std::vector<Buffer>() : allocate(0);
  }
}

std::size_t LinkField::matrix_bytes() const {
  const auto n = static_cast<std::size_t>(n_);
  return n * n * static_cast<std::size_t>(complex_bytes(precision_));
}

std::int64_t LinkField::domain_bytes() const {
  return static_cast<std::int64_t>(matrix_bytes()) * domains_of(lattice_).front().geometry.sites() *
         (LinkLayout::slots - (is_symmetric() ? dimensions : 0));
}

LinkBuffers LinkField::buffers(std::size_t domain) const {
  return {layout_, n_, precision_, forward_[domain], is_symmetric() ? Buffer() : backward_[domain]};
}

Buffer LinkField::ghost_zone(std::size_t domain, int slot) const {
  if (is_symmetric() && !is_forward(slot)) {
    return {};
  }
  return (is_forward(slot) ? forward_ : backward_)[domain].slice(
      static_cast<std::size_t>(layout_.ghost_matrix(0, slot)) * matrix_bytes(),
      static_cast<std::size_t>(layout_.zone_size(dimension_of(slot))) * matrix_bytes());
}

} // namespace halograph::detail
