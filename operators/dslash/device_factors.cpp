#include "operators/dslash/device_factors.hpp"

namespace halograph::detail {

DeviceFactors::DeviceFactors(const Lattice& lattice) {
  const LatticeState& state = Internals::of(lattice);
  lattice.context().collectively([&] {
    for (std::size_t i = 0; i < state.domains().size(); ++i) {
      const bool shares = i > 0 && state.gpu_of(i) == state.gpu_of(i - 1);
      buffers_.push_back(shares ? buffers_.back() : state.buffer_for(i, sizeof(DslashFactors)));
    }
  });
}

void DeviceFactors::publish(const DslashFactors& steps, double kappa, double twist) const {
  publish({.hop = -kappa * steps.hop, .clover = steps.clover, .twist = twist});
}

void DeviceFactors::publish(const DslashFactors& factors) const {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (i == 0 || buffers_[i] != buffers_[i - 1]) {
      buffers_[i].write(std::span(&factors, 1));
    }
  }
}

} // namespace halograph::detail
