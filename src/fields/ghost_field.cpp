#include "fields/ghost_field.hpp"

#include "fields/formats.hpp"

namespace halograph::detail {
namespace {

FaceBuffers only(const FaceBuffers& all, Dimensions which) {
  FaceBuffers some;
  for (int d = 0; d < directions; ++d) {
    if (which.has(dimension_of(d))) {
      some[d] = all[d];
    }
  }
  return some;
}

} // namespace

GhostField::GhostField(const Lattice& lattice, int n, Precision precision, Parity parity)
    : lattice_(lattice) {
  const auto allocate = [&](const Geometry& geometry) {
    FaceBuffers buffers;
    for (int d = 0; d < directions; ++d) {
      if (const int mu = dimension_of(d); Internals::of(lattice).cut().has(mu)) {
        const auto places = static_cast<std::size_t>(geometry.face_places(mu, parity));
        buffers[d] = Buffer(lattice.context(), places * ghost_site_bytes(n, precision));
      }
    }
    return buffers;
  };
  lattice.context().collectively([&] {
    for (const Domain& domain : domains_of(lattice)) {
      faces_.push_back(allocate(domain.geometry));
      ghosts_.push_back(allocate(domain.geometry));
    }
  });
}

FaceBuffers GhostField::faces(std::size_t domain, Dimensions which) const {
  return only(faces_[domain], which);
}

FaceBuffers GhostField::ghosts(std::size_t domain, Dimensions which) const {
  return only(ghosts_[domain], which);
}

Messages GhostField::messages(int mu) const {
  Messages messages;
  for (std::size_t i = 0; i < faces_.size(); ++i) {
    for (const int d : {mu, reversed(mu)}) {
      Internals::of(lattice_).add_shift(messages, i, d, faces_[i][d], ghosts_[i][reversed(d)]);
    }
  }
  return messages;
}

} // namespace halograph::detail
