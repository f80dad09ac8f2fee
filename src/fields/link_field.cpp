#include "fields/link_field.hpp"

namespace halograph::detail {

LinkField::LinkField(const Lattice& lattice, int n, Precision precision)
    : lattice_(lattice), n_(n), precision_(precision),
      layout_(domains_of(lattice).front().geometry, Internals::of(lattice).cut()) {
  lattice.context().collectively([&] {
    while (buffers_.size() < domains_of(lattice).size()) {
      buffers_.push_back(Internals::of(lattice).buffer_for(
          buffers_.size(), static_cast<std::size_t>(layout_.matrices()) * matrix_bytes()));
    }
  });
}

std::size_t LinkField::matrix_bytes() const {
  const auto n = static_cast<std::size_t>(n_);
  return n * n * static_cast<std::size_t>(complex_bytes(precision_));
}

Buffer LinkField::ghost_zone(std::size_t domain, int mu) const {
  return buffers_[domain].slice(static_cast<std::size_t>(layout_.zone_begin(mu)) * matrix_bytes(),
                                static_cast<std::size_t>(layout_.zone_size(mu)) * matrix_bytes());
}

} // namespace halograph::detail
