#pragma once

#include "fields/io/file.hpp"

#include <halograph/graph/context.hpp>

namespace halograph::detail {

/// Throws on all ranks if each has opened a file under one path, and their contents differ, as on
/// the nodes' own disks. Only copies are read for that, and not one file that all see. Collective.
void require_same_file(const Context& context, const File* file);

} // namespace halograph::detail
