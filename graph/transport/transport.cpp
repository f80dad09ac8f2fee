#include "graph/transport/transport.hpp"

#include <algorithm>
#include <tuple>

namespace halograph::detail {
namespace {

constexpr std::size_t padded(std::size_t bytes) {
  return (bytes + 15) / 16 * 16;
}

} // namespace

void FaceBundle::place_in(const Buffer& whole) const {
  std::size_t offset = 0;
  for (HaloFace* face : faces) {
    face->buffer = whole.slice(offset, face->bytes);
    offset += padded(face->bytes);
  }
}

std::vector<FaceBundle> bundles_of(std::vector<HaloFace*> faces, std::size_t enough) {
  const auto ends = [](const HaloFace* face) {
    return std::tuple(face->peer, face->from_gpu, face->to_gpu);
  };
  std::ranges::sort(faces, {},
                    [&](const HaloFace* face) { return std::pair(ends(face), face->tag); });
  std::vector<FaceBundle> bundles;
  for (HaloFace* face : faces) {
    if (bundles.empty() || ends(bundles.back().faces[0]) != ends(face) ||
        bundles.back().bytes >= enough) {
      bundles.emplace_back();
    }
    bundles.back().faces.push_back(face);
    bundles.back().bytes += padded(face->bytes);
  }
  return bundles;
}

} // namespace halograph::detail
