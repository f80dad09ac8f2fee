#pragma once

#include <halograph/fields/precision.hpp>

#include <cstdint>
#include <string_view>

namespace halograph {

/// Where an array keeps the numbers of a rank's sites. The offsets count complex numbers. A site
/// has the lexicographic index s in `Lattice::local_box`, the parity p and c = s / 2, H is half the
/// sites, and G is 8 for links, 4 for a gauge field and 1 for clover terms.
///
/// All but the first are QUDA's, and need even local extents.
enum class Order {
  lexicographic,     ///< u[((s G + d) N + row) N + column], or v[s N + i]
  milc,              ///< u[(((p H + c) G + d) N + row) N + column]
  qdp,               ///< u[d][((p H + c) N + row) N + column]; the G pointers are on the host
  space_spin_colour, ///< v[(p H + c) N + i], with i = chirality Nvec + vector
  /// That of its GPU fields, FLOAT2: u[p offset + ((d N + row) N + column) stride + c], or
  /// v[p offset + i stride + c]
  native
};

/// With hyphens.
std::string_view to_string(Order order);

/// How an array of the caller's holds a field. A complex number is its real and imaginary part.
/// Whether the array is on the host or on a GPU is found from its address.
struct ArrayFormat {
  Order order = Order::lexicographic;
  Precision precision = Precision::f64;
  /// In fixed point, what 32767 or 127 stands for. For an array that is written, 0 takes the
  /// field's largest real or imaginary part on any rank.
  double largest = 0;
  /// Of `Order::native`, in complex numbers; 0 leaves no gaps. They are QUDA's `Stride()`, and half
  /// of its `Bytes()` over a number's size. Gaps are neither read nor written.
  std::int64_t stride = 0;
  std::int64_t parity_offset = 0;
  bool column_major = false; ///< for matrices: row and column change places
  /// For a coarse operator's links: G is 4, and d = mu holds Y[4+mu]. When it is read, Y[mu] is
  /// what `Symmetry` makes it.
  bool forward_only = false;
};

} // namespace halograph
