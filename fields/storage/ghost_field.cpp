#include "fields/storage/ghost_field.hpp"

#include "fields/layout/formats.hpp"
#include "graph/program/recorder.hpp"
#include "graph/util/text.hpp"

namespace halograph::detail {
namespace {

std::vector<int> directions_in(Dimensions which) {
  std::vector<int> all;
  for (int d = 0; d < directions; ++d) {
    if (which.has(dimension_of(d))) {
      all.push_back(d);
    }
  }
  return all;
}

HaloFaces faces_of(const Lattice& lattice, const GhostShape& shape) {
  HaloFaces faces;
  const std::vector<Domain>& domains = domains_of(lattice);
  for (std::size_t i = 0; i < domains.size(); ++i) {
    for (const int d : directions_in(shape.which)) {
      const auto [n, depth, slices] = shape.layout;
      const int places = depth * domains[i].geometry.face_places(dimension_of(d), shape.parity);
      add_shift(faces, lattice, i, d,
                ghost_site_bytes(n, shape.precision) * places * shape.sources * slices);
    }
  }
  return faces;
}

} // namespace

void add_shift(HaloFaces& faces, const Lattice& lattice, std::size_t domain, int direction,
               std::size_t bytes) {
  static_assert(Decomposition::max_rank_domains * directions <= max_tag + 1);
  const auto between = [&](int peer, int sender, int receiver) -> HaloFace {
    return {.peer = peer,
            .tag = receiver * directions + direction,
            .bytes = bytes,
            .from_gpu = gpu_of(lattice, static_cast<std::size_t>(sender)),
            .to_gpu = gpu_of(lattice, static_cast<std::size_t>(receiver))};
  };
  const Owner ahead = domains_of(lattice)[domain].neighbours[direction];
  const Owner behind = domains_of(lattice)[domain].neighbours[reversed(direction)];
  faces.sends.push_back(between(ahead.rank, static_cast<int>(domain), ahead.index));
  faces.receives.push_back(between(behind.rank, behind.index, static_cast<int>(domain)));
}

void require_depth(const Lattice& lattice, int depth) {
  const Extents& domain = domains_of(lattice).front().box.extents;
  for (int mu = 0; mu < dimensions; ++mu) {
    require(!cut_of(lattice).has(mu) || domain[mu] >= depth, "a domain's extent in ",
            to_string(Dimensions().with(mu)), " is ", domain[mu],
            ", which is thinner than the halo of ", depth, " sites: ",
            lattice.grid()[mu] > 1 ? "change the grid " + join(lattice.grid(), ",")
                                   : std::string("do without self-halo"));
  }
}

GhostField::GhostField(const Lattice& lattice, const GhostShape& shape, HaloPolicy policy)
    : shape_(shape), domains_(domains_of(lattice).size()), directions_(directions_in(shape.which)),
      exchange_(lattice.context(), faces_of(lattice, shape), policy) {}

void GhostField::record_send(Program& program, const Pack& pack) const {
  for (std::size_t domain = 0; domain < domains_; ++domain) {
    FaceBuffers faces;
    for (std::size_t i = 0; i < directions_.size(); ++i) {
      faces[directions_[i]] = exchange_.outgoing(domain * directions_.size() + i);
    }
    Codelet codelet = pack(domain, faces);
    codelet.urgent = true;
    recorder_of(program).add_harmless(std::move(codelet));
  }
  exchange_.record_send(program);
}

FaceBuffers GhostField::ghosts(std::size_t domain) const {
  FaceBuffers buffers;
  for (std::size_t i = 0; i < directions_.size(); ++i) {
    buffers[reversed(directions_[i])] = exchange_.incoming(domain * directions_.size() + i);
  }
  return buffers;
}

} // namespace halograph::detail
