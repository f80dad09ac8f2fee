#pragma once

// The coarse dslash's pack kernel, QUDA's `GenericPackGhost`.

#include "codelets/launch/team.hpp"
#include "codelets/launch/vector_part.hpp"
#include "fields/layout/formats.hpp"
#include "fields/layout/ghost_layout.hpp"

namespace halograph::detail {

/// Lays out `n` numbers as `ghost_site_bytes` says.
template <class Stored, class Real, class Team>
constexpr void write_ghost_site(void* record, int n, const Complex<Real>* from, Team team) {
  auto* to = static_cast<Complex<Stored>*>(record);
  Real largest = 0;
  if constexpr (std::is_integral_v<Stored>) {
    team.for_each(divide_up(n, 2), [&](int i) { // two loads in flight
      for (const Complex<Real> number : {from[i], from[n - 1 - i]}) {
        largest = max_magnitude(max_magnitude(largest, number.re), number.im);
      }
    });
    largest = team.max(largest);
    if (team.leads()) {
      void* step = static_cast<std::byte*>(record) + ghost_step_offset(n, sizeof(Complex<Stored>));
      *static_cast<float*>(step) = largest / std::numeric_limits<Stored>::max();
    }
  }
  team.for_each(n, [&](int i) { to[i] = encode<Stored>(from[i], largest); });
}

inline std::vector<Access> pack_accesses(const Buffer& vector, const FaceBuffers& faces) {
  std::vector<Access> accesses{{vector, Mode::read}};
  for (const Buffer& face : faces) {
    accesses.push_back({face, Mode::write});
  }
  return accesses;
}

inline std::array<std::byte*, directions> bound(const FaceBuffers& faces, const Operands& at) {
  std::array<std::byte*, directions> addresses{};
  std::ranges::transform(faces, addresses.begin(),
                         [&](const Buffer& face) { return at.get<std::byte>(face); });
  return addresses;
}

/// Copies the sites on some faces of a vector into face buffers. An item is one source at one
/// place.
template <class Stored>
struct HaloPack {
  using Real = RealFor<Stored>;
  static constexpr bool takes_over = true; // finding a site takes as long as packing it

  Geometry geometry;
  Faces faces;
  int depth;
  Divisor sources;
  std::size_t site_bytes;
  VectorSites<const Complex<Real>> vector;
  std::array<std::byte*, directions> buffers;

  template <class Team>
  constexpr void operator()(int item, Team team) const {
    const auto [direction, place] = faces[item / sources];
    const int source = item % sources;
    const int site = geometry.face_site(place, direction, vector.held, depth);
    if (site == no_site) {
      team.take_over();
      return;
    }
    const Complex<Real>* from = vector.find(geometry, site, geometry.parity(site), source);
    void* record = buffers[direction] +
                   static_cast<std::size_t>(place * sources.value() + source) * site_bytes;
    team.take_over();
    write_ghost_site<Stored>(record, vector.per_site, from, team);
  }
};

/// Packs both faces of the dimensions `ghosts.which`.
Codelet halo_pack_codelet(const Geometry& geometry, const VectorPart& vector,
                          const GhostShape& ghosts, const FaceBuffers& faces);

} // namespace halograph::detail
