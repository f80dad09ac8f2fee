#include "operators/dslash/device_factors.hpp"

#include "fields/geometry/domains.hpp"

namespace halograph::detail {

DeviceFactors::DeviceFactors(const Lattice& lattice) {
  lattice.context().collectively([&] {
    for (std::size_t i = 0; i < domains_of(lattice).size(); ++i) {
      const bool shares = i > 0 && gpu_of(lattice, i) == gpu_of(lattice, i - 1);
      buffers_.push_back(shares ? buffers_.back() : buffer_for(lattice, i, sizeof(DslashFactors)));
    }
  });
}

void DeviceFactors::publish(const DslashFactors& steps, double kappa,
                            const Diagonal& diagonal) const {
  publish({.hop = -kappa * steps.hop,
           .clover = steps.clover,
           .has_diagonal = diagonal != Diagonal{},
           .diagonal = diagonal});
}

void DeviceFactors::publish(const DslashFactors& factors) const {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (i == 0 || buffers_[i] != buffers_[i - 1]) {
      buffers_[i].write(std::span(&factors, 1));
    }
  }
}

} // namespace halograph::detail
