#pragma once

#include "fields/geometry/geometry.hpp"

#include <halograph/fields/precision.hpp>
#include <halograph/graph/buffer.hpp>

#include <array>

namespace halograph::detail {

/// One buffer a direction; empty where the direction is not in use.
using FaceBuffers = std::array<Buffer, directions>;

/// What a dslash needs of its neighbours' faces.
struct GhostLayout {
  int n;          ///< the numbers of a record
  int depth = 1;  ///< of a face: the longest hop
  int slices = 1; ///< of a fifth dimension, with a record each
};

struct GhostShape {
  GhostLayout layout;
  Precision precision;
  Parity parity; ///< with a single one, the field serves either
  Dimensions which;
  int sources = 1;
};

} // namespace halograph::detail
