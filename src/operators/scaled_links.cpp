#include "operators/scaled_links.hpp"

namespace halograph::detail {

ScaledLinks::ScaledLinks(const Lattice& lattice, const CoarseOptions& options, bool symmetric)
    : field_(lattice, options.n, options.links.value_or(options.precision), symmetric) {
  lattice.context().collectively([&] {
    for (int gpu = 0; gpu < Internals::of(lattice).gpus(); ++gpu) {
      factors_.push_back(buffer_on(lattice.context(), gpu, sizeof(StencilFactors)));
    }
  });
}

void ScaledLinks::publish(double kappa, double twist) const {
  const StencilFactors factors{.hop = -kappa * steps_.hop, .clover = steps_.clover, .twist = twist};
  for (const Buffer& buffer : factors_) {
    buffer.write(std::span(&factors, 1));
  }
}

} // namespace halograph::detail
