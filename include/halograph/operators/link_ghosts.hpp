#pragma once

#include <halograph/fields/array.hpp>
#include <halograph/fields/lattice.hpp>

#include <span>

namespace halograph {

/// Fills the ghost zones of the caller's own links, as `MilcLinks` reads them. An operator needs
/// none of this: it keeps its own.
///
/// `links` are in `Order::milc` or `Order::qdp`. `ghosts[d]` gets Y[d] of the backward rank's last
/// slice in dimension d mod 4, in the same precision, unless it is null. Each may be on the host or
/// on a GPU. In fixed point, all ranks must have the same scale.
void exchange_link_ghosts(const Lattice& lattice, int n, const void* links,
                          const ArrayFormat& format, std::span<void* const, 8> ghosts);

} // namespace halograph
